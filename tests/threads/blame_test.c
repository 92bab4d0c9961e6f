/* The charging of idle time, against a count that follows every instant by itself. */
#include "base/random.h"
#include "record/blame.h"
#include "tests/unit.h"

enum { THREADS = 6, CAUSES = 5, INSTANTS = 30000 };

/* For each thread and instant, the cause that a plain copy at every wake gives. */
static uint8_t answers[THREADS][INSTANTS];

static uint64_t charged[CAUSES];

static void charge(Blame *blame, const BlameLink *wait, uint64_t time)
{
    (void)blame;
    assert_non_null(wait);
    charged[wait->cause] += time;
}

typedef struct World {
    Blame blame;
    uint64_t blocked_at[THREADS];
} World;

static void wake_by_host(World *world, uint32_t thread, uint32_t cause)
{
    uint64_t from = world->blocked_at[thread];
    memset(answers[thread] + from, (int)cause, world->blame.idle - from);
    blame_host_wait(&world->blame, thread, from, cause, 0);
    world->blocked_at[thread] = world->blame.idle;
}

static void wake_by_thread(World *world, uint32_t thread, uint32_t waker)
{
    uint64_t from = world->blocked_at[thread];
    memmove(answers[thread] + from, answers[waker] + from, world->blame.idle - from);
    blame_thread_wait(&world->blame, thread, from, waker);
    world->blocked_at[thread] = world->blame.idle;
}

/* Thread 0 leads, and wakes about once in `patience` turns, and at the end. */
static void check_run(uint64_t seed, uint32_t patience, size_t most_links)
{
    Random random = {seed};
    World world = {.blame = {charge, .most_links = most_links}};
    memset(charged, 0, sizeof charged);
    for (int i = 0; i < THREADS; i++)
        VEC_PUSH(&world.blame.trails, 0);
    uint64_t cell = 1;
    while (world.blame.idle < INSTANTS) {
        world.blame.idle += 1 + random_below(&random, 5);
        world.blame.idle = LEAST(world.blame.idle, INSTANTS);
        uint32_t running = 1 + random_below(&random, THREADS - 1);
        wake_by_host(&world, running, random_below(&random, running));
        while (random_below(&random, 2)) {
            uint32_t next = 1 + random_below(&random, THREADS - 1);
            /* Some waits take the place of earlier ones. */
            if (next == 1 && random_below(&random, 4) == 0 &&
                world.blocked_at[next] > world.blame.settled)
                world.blocked_at[next] -= LEAST(world.blocked_at[next] - world.blame.settled, 50);
            wake_by_thread(&world, next, running);
            running = next;
        }
        if (world.blame.idle == INSTANTS || random_below(&random, patience) == 0) {
            wake_by_thread(&world, 0, running);
            cell = world.blame.grain + 1;
            blame_settle(&world.blame, 0);
        }
        assert_true(!most_links || world.blame.links.count <= most_links + 8 * (size_t)THREADS);
    }
    assert_true(most_links ? cell > 1 && cell <= 256 : cell == 1);
    uint64_t counts[CAUSES] = {0};
    for (uint64_t i = 0; i < INSTANTS; i++)
        counts[answers[0][i - i % cell]]++;
    for (int cause = 0; cause < CAUSES; cause++)
        assert_int_equal(charged[cause], counts[cause]);
    blame_free(&world.blame);
}

TEST(every_instant_goes_to_the_wait_that_the_chain_of_wakers_ends_in)
{
    for (uint64_t seed = 1; seed <= 20; seed++)
        check_run(seed, seed % 2 ? 10 : INSTANTS, 0);
}

TEST(too_many_waits_are_sampled_in_bounded_room)
{
    for (uint64_t seed = 1; seed <= 20; seed++)
        check_run(seed, UINT32_MAX, 4000);
}

TEST(a_new_thread_answers_for_the_waits_of_its_parent)
{
    Blame blame = {charge, .idle = 70};
    memset(charged, 0, sizeof charged);
    VEC_PUSH(&blame.trails, 0);
    VEC_PUSH(&blame.trails, 0);
    blame_host_wait(&blame, 1, 0, 0, 0);
    VEC_PUSH(&blame.trails, blame.trails.at[1]);
    blame.idle = 100;
    blame_host_wait(&blame, 2, 70, 1, 0);
    blame_thread_wait(&blame, 0, 0, 2);
    blame_settle(&blame, 0);
    assert_int_equal(charged[0], 70);
    assert_int_equal(charged[1], 30);
    blame_free(&blame);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instant_goes_to_the_wait_that_the_chain_of_wakers_ends_in),
        cmocka_unit_test(too_many_waits_are_sampled_in_bounded_room),
        cmocka_unit_test(a_new_thread_answers_for_the_waits_of_its_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
