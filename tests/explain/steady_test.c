/* The steady state of a run, and its figures, on fixed numbers. */
#include "bench/sweep/timeline.h"

#include "base/random.h"
#include "tests/unit.h"

#include <math.h>

enum { REQUESTS = 10000, USUAL_NS = 1000, GAP_NS = 300, MEGABYTE = 1 << 20 };

typedef struct Server {
    ServiceLog timeline;
    double now_ns;
    HeapReading heap;
} Server;

/* A pause, if there is one, falls in the middle of the request. */
static void serve(Server *server, double pause_ns, double away_ns)
{
    ObservedSpan observation = {.start_ns = server->now_ns + GAP_NS,
                                .ns = USUAL_NS + pause_ns + away_ns,
                                .away_ns = away_ns};
    PauseSpan pause = {observation.start_ns + USUAL_NS / 2.0, pause_ns + away_ns};
    server->heap.held_bytes = server->heap.bytes;
    timeline_add(&server->timeline, observation, &pause, pause_ns > 0, server->heap);
    server->now_ns = observation.start_ns + observation.ns;
}

static SteadyState all_of(const Server *server)
{
    return (SteadyState){0, server->timeline.requests.count, HEAP_STEADY};
}

TEST(a_long_pause_counts_against_all_whom_it_delays)
{
    Server server = {0};
    for (int i = 0; i < REQUESTS; i++)
        serve(&server, i == 5000 ? 1e6 : 0, i % 2500 == 0 ? 4e6 : 0);
    /* At one arrival in 2 us the queue shrinks by 1 us for each, so 1,000 requests wait. */
    Latency latency = steady_latency(&server.timeline, all_of(&server), 5e5);
    assert_int_equal(latency.median, USUAL_NS);
    assert_int_equal(latency.max, 1e6 + USUAL_NS);
    assert_in_range(latency.p99, 900000, 902000);
    assert_int_equal(steady_latency(&server.timeline, all_of(&server), 100).p99, USUAL_NS);
    assert_int_equal(steady_capacity(&server.timeline, all_of(&server)), 1e9 / 1100);
    timeline_free(&server.timeline);
}

TEST(a_pause_between_requests_delays_the_next_but_one_in_the_set_up_does_not)
{
    ServiceLog timeline = {0};
    timeline_add(&timeline, (ObservedSpan){.start_ns = 9000, .ns = 100}, &(PauseSpan){0, 8000}, 1,
                 (HeapReading){0});
    timeline_add(&timeline, (ObservedSpan){.start_ns = 9900, .ns = 100}, &(PauseSpan){9200, 500}, 1,
                 (HeapReading){0});
    /* This one began first, and overlaps both. */
    timeline_add(&timeline, (ObservedSpan){.start_ns = 8500, .ns = 1700}, NULL, 0,
                 (HeapReading){0});
    static const ServedRequest expected[] = {{100, 100}, {600, 600}, {1700, 200}};
    assert_memory_equal(timeline.requests.at, expected, sizeof expected);
    timeline_free(&timeline);
}

/* Against the plain way: every window, to the microsecond. */
TEST(utilisation_is_the_least_of_all_windows)
{
    enum { SPAN_US = 3000 };
    Random random = {7};
    for (int trial = 0; trial < 20; trial++) {
        ServiceLog timeline = {0};
        VEC(PauseSpan) pauses = {0};
        int paused_before[SPAN_US + 1] = {0};
        for (int at = 0; at < SPAN_US;) {
            int length = 1 + (int)random_below(&random, 30),
                is_pause = random_below(&random, 3) == 0;
            length = at + length > SPAN_US ? SPAN_US - at : length;
            if (is_pause)
                VEC_PUSH(&pauses, (PauseSpan){1e3 * at, 1e3 * length});
            for (; length-- > 0; at++)
                paused_before[at + 1] = paused_before[at] + is_pause;
        }
        timeline_add(&timeline, (ObservedSpan){.ns = 1e3 * SPAN_US}, pauses.at, pauses.count,
                     (HeapReading){0});
        float least[UTILISATION_WINDOWS];
        steady_utilisation(&timeline, (SteadyState){.end = 1}, least);
        for (size_t i = 0; i < UTILISATION_WINDOWS; i++) {
            int window = (int)lround(utilisation_window_ns(i) / 1e3), most = 0;
            for (int at = 0; at + window <= SPAN_US; at++)
                most = (int)fmax(most, paused_before[at + window] - paused_before[at]);
            assert_true(window > SPAN_US ? isnan(least[i])
                                         : fabs(least[i] - (1 - (double)most / window)) < 1e-6);
        }
        VEC_FREE(&pauses);
        timeline_free(&timeline);
    }
}

/* Beside 10 MB, each request leaks some bytes, and leaves garbage for a cycle that ends each
 * `period`. */
static SteadyState steady_of(int garbage, int period, int leak, bool is_paced)
{
    Server server = {0};
    for (int i = 1; i <= REQUESTS; i++) {
        server.heap.cycles = server.heap.steps = (uint64_t)(i / period);
        int bytes = 10 * MEGABYTE + i * leak + i % period * garbage;
        server.heap.bytes = (uint64_t)bytes;
        serve(&server, 0, 0);
    }
    SteadyState steady = steady_find(&server.timeline, is_paced);
    timeline_free(&server.timeline);
    return steady;
}

TEST(the_steady_state_spans_whole_cycles_after_the_warm_up)
{
    SteadyState steady = steady_of(1000, 3000, 0, true);
    assert_true(steady.first == 3000 && steady.end == 9000 && steady.trend == HEAP_STEADY);
    steady = steady_of(0, 2 * REQUESTS, 0, true);
    assert_in_range(steady.first, 900, 1100);
    assert_true(steady.end == REQUESTS && steady.trend == HEAP_STEADY);
}

TEST(a_heap_that_has_not_settled_is_noticed)
{
    assert_int_equal(steady_of(48, 2 * REQUESTS, 0, true).trend, HEAP_UNSETTLED);
    assert_int_equal(steady_of(48, 2 * REQUESTS, 0, false).trend, HEAP_GROWING);
    assert_int_equal(steady_of(1000, 7000, 0, true).trend, HEAP_UNSETTLED);
    assert_int_equal(steady_of(1000, 500, 100, true).trend, HEAP_GROWING);
    assert_int_equal(steady_of(1000, 500, 0, false).trend, HEAP_STEADY);
}

TEST(a_drift_is_measured_between_whole_cycles)
{
    Server server = {0};
    for (int i = 1; i <= REQUESTS; i++) {
        server.heap.cycles = (uint64_t)i / 1000;
        serve(&server, (i % 1000 == 900) * (i < 6000 ? 1e6 : 3e6), 0);
    }
    /* Cycles 2 to 5 take 2 ms each, and 7 to 10 take 4 ms. */
    assert_float_equal(steady_drift(&server.timeline, (SteadyState){1000, REQUESTS, HEAP_STEADY}),
                       -0.5, 1e-6);
    timeline_free(&server.timeline);
}

TEST(any_number_of_requests_has_a_steady_state)
{
    Server server = {0};
    for (int i = 0; i < 600; i++) {
        server.heap.steps += i % 7 == 0;
        server.heap.cycles += i % 90 == 1;
        serve(&server, 0, 0);
        SteadyState steady = steady_find(&server.timeline, true);
        assert_true(steady.first < steady.end && steady.end <= server.timeline.requests.count);
    }
    timeline_free(&server.timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_pause_counts_against_all_whom_it_delays),
        cmocka_unit_test(a_pause_between_requests_delays_the_next_but_one_in_the_set_up_does_not),
        cmocka_unit_test(utilisation_is_the_least_of_all_windows),
        cmocka_unit_test(the_steady_state_spans_whole_cycles_after_the_warm_up),
        cmocka_unit_test(a_heap_that_has_not_settled_is_noticed),
        cmocka_unit_test(a_drift_is_measured_between_whole_cycles),
        cmocka_unit_test(any_number_of_requests_has_a_steady_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
