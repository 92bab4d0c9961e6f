/* Blocked time and threads' lives, where a scripted clock makes the truth known. */
#include "tests/instrument/script.h"

static const ProfileWait *wait_at(const Profile *profile, uint32_t number)
{
    const ProfileInstruction *instruction = instruction_at(profile, number, OP_RECV);
    VEC_EACH (wait, &profile->threading.waits)
        if (&profile->instructions.at[wait->instruction] == instruction)
            return wait;
    fail_msg("nothing waited at line %u", number);
    abort();
}

/* Three threads pass a token round, and each works while it has it: 1, 2 and 7 units. */
static Profile *run_ring(const char *unit, int turns, InstrumentOptions options)
{
    char *source = xsprintf(
        "main() { (a, b, c) := (chan[1] of int, chan[1] of int, chan[1] of int);"
        "spawn two(b, c); spawn seven(c, a); for(i := 0; i < %2$d; i++) { %1$s * 1); b <-= 0;\n"
        "<-a; } }\n"
        "two(b, c: chan of int) { for(i := 0; i < %2$d; i++) {\n"
        "<-b;\n"
        "%1$s * 2); c <-= 0; } }\n"
        "seven(c, a: chan of int) { for(i := 0; i < %2$d; i++) {\n"
        "<-c;\n"
        "%1$s * 7); a <-= 0; } }",
        unit, turns);
    Profile *profile = script_profile(source, options);
    free(source);
    return profile;
}

static void check_ring(const Profile *profile, double turn_ns, int turns, double tolerance)
{
    static const struct {
        uint32_t line, waker;
        double running;
    } threads[] = {{2, 8, 0.1}, {4, 1, 0.2}, {7, 5, 0.7}};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        const ProfileWait *wait = wait_at(profile, threads[i].line);
        /* The second finds its first token waiting, and so does the third. */
        assert_int_equal(wait->waited.count, turns - (i > 0));
        assert_within(wait->waited.ns / turns / turn_ns, 1 - threads[i].running, tolerance);
        /* No wait may get the length of a whole period. */
        assert_within(wait->waited.max_ns / turn_ns, 1 - threads[i].running, 30 * tolerance);
        const ProfileWaker *waker = &profile->threading.wakers.at[wait->wakers.first];
        assert_int_equal(profile->lines.at[profile->instructions.at[waker->waker].line].number,
                         threads[i].waker);
        const ProfileLives *lives = &profile->threading.lives.at[i];
        assert_within(lives->running_ns / turns / turn_ns, threads[i].running, tolerance);
        assert_within(lives->blocked_ns, wait->waited.ns, 1);
        assert_within(lives->ready_ns / turns / turn_ns, 0, tolerance);
    }
}

TEST(rare_waits_are_all_timed)
{
    for (int exact = 0; exact < 2; exact++) {
        Profile *profile =
            run_ring("t->work(100", 500, (InstrumentOptions){.recorder.exact = exact});
        check_ring(profile, 1 * MS, 500, 0.005);
        assert_int_equal(wait_at(profile, 2)->waited.timed, 500);
        script_end();
    }
}

TEST(frequent_waits_are_sampled_without_bias)
{
    enum { TURNS = 400000 };
    Profile *profile = run_ring("t->spin(500", TURNS, (InstrumentOptions){0});
    check_ring(profile, 5000, TURNS, 0.03);
    assert_in_range(wait_at(profile, 2)->waited.timed, 1000, TURNS / 3);
    script_end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rare_waits_are_all_timed),
        cmocka_unit_test(frequent_waits_are_sampled_without_bias),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
