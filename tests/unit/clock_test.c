#include "base/clock.h"
#include "report_fixture.h"

TEST(a_script_gives_its_ticks_then_steps)
{
    ClockScript script = {.ticks = (const uint64_t[]){100, 90}, .count = 2, .step = 5};
    Clock clock;
    clock_open_script(&clock, &script);
    assert_string_equal(clock_name(&clock), "script");
    assert_near(clock_resolution_ns(&clock), 1);
    assert_near(clock_to_ns(&clock, 7), 7);
    assert_int_equal(clock_ticks(&clock), 100);
    assert_int_equal(clock_ticks_ordered(&clock), 90);
    assert_int_equal(clock_ticks_isolated(&clock), 95);
}

TEST(a_step_back_is_no_time)
{
    assert_int_equal(clock_elapsed(100, 130), 30);
    assert_int_equal(clock_elapsed(100, 99), 0);
    assert_int_equal(clock_elapsed(UINT64_C(1) << 60, 5), 0);
    assert_int_equal(clock_elapsed(UINT64_MAX - 1, 3), 5);
}

TEST(the_environment_forces_the_fallback)
{
    Clock clock;
    setenv("DEVBENCH_CLOCK", "monotonic", 1);
    clock_open(&clock);
    unsetenv("DEVBENCH_CLOCK");
    assert_string_equal(clock_name(&clock), "monotonic");
    uint64_t before = clock_monotonic_ns(), ticks = clock_ticks(&clock);
    assert_in_range(clock_to_monotonic_ns(&clock, ticks), before, clock_monotonic_ns());
    assert_true(clock_resolution_ns(&clock) >= 1);
}

TEST(the_rate_stays_until_asked_again)
{
    Clock clock;
    clock_open(&clock);
    double rate = clock_ns_per_tick(&clock);
    assert_true(rate > 0 && clock_resolution_ns(&clock) >= rate);
    assert_true(clock_ns_per_tick(&clock) == rate);
    assert_int_equal(clock_from_ns(&clock, clock_to_ns(&clock, 12345)), 12345);
}

TEST(a_counter_that_was_reset_is_calibrated_afresh)
{
    Clock clock;
    clock_open_source(&clock, SOURCE_COUNTER);
    clock.opened.ticks += UINT64_C(1) << 60;
    double rate = clock_ns_per_tick(&clock);
    assert_true(rate > 0 && isfinite(rate));
}

static double step_seen(double step, size_t levels)
{
    double differences[600];
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        differences[i] = floor((double)(2 + i % levels) * step + (double)(i / levels % 10) / 10);
    differences[0] = 1e6;
    return clock_step_of(differences, COUNT_OF(differences));
}

TEST(steps_show_through_rounding_and_interrupts)
{
    assert_true(fabs(step_seen(24.45, 6) - 24.45) < 0.2);
    assert_near(step_seen(1000, 2), 1000);
    assert_near(step_seen(1, 50), 1);
    assert_near(step_seen(2, 50), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_gives_its_ticks_then_steps),
        cmocka_unit_test(a_step_back_is_no_time),
        cmocka_unit_test(the_environment_forces_the_fallback),
        cmocka_unit_test(the_rate_stays_until_asked_again),
        cmocka_unit_test(a_counter_that_was_reset_is_calibrated_afresh),
        cmocka_unit_test(steps_show_through_rounding_and_interrupts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
