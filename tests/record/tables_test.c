/* The instruments' tables, on fixed numbers. */
#include "instrument/owners.h"
#include "profile/times.h"
#include "record/host.h"
#include "record/stack_tree.h"
#include "record/timing.h"
#include "tests/unit.h"

#include <math.h>

TEST(map_agrees_with_an_array)
{
    enum { KEYS = 300 };
    uint32_t model[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        model[i] = MAP_ABSENT;
    Map map = {0};
    Random random = {1};
    for (uint32_t round = 0; round < 50000; round++) {
        uint32_t key = random_below(&random, KEYS);
        assert_int_equal(map_get(&map, map_pair(key % 7, key)), model[key]);
        model[key] = random_below(&random, 2) ? round : MAP_ABSENT;
        if (model[key] == MAP_ABSENT)
            map_remove(&map, map_pair(key % 7, key));
        else
            map_put(&map, map_pair(key % 7, key), round);
    }
    map_free(&map);
}

static Times describe(Timing *timing, uint64_t count, double total_ns, Arena *arena)
{
    Times times =
        timing_describe(timing, (Executions){.count = count, .total_ns = total_ns}, arena);
    timing_free(timing);
    return times;
}

TEST(one_stall_in_a_hundred_million_has_a_weight_of_one)
{
    Arena arena = {0};
    Timing timing = {0};
    timing_add_span(&timing, 1, &(Span){.spent.running_ns = 100000010, .cause = SLOW_FREE});
    for (int i = 0; i < 50; i++)
        timing_draw(&timing, 10, 12345);
    Times times = describe(&timing, 100000000, 11e8, &arena);
    assert_within(times.max_ns, 100000010, 1e-3);
    assert_int_equal(times.max_cause, SLOW_FREE);
    assert_within(times.mean_ns, 11, 1e-6);
    assert_within(times.stddev_ns, 1e4, 1);
    assert_within(times_percentile(&times, 0.99), 10, 1);
    arena_free(&arena);
}

TEST(spans_of_one_execution_add_up_and_the_longest_gives_the_cause)
{
    Arena arena = {0};
    Timing timing = {0};
    for (uint64_t execution = 1; execution <= 4; execution++) {
        timing_add_span(&timing, execution, &(Span){{.running_ns = 1e4}, SLOW_SIZE, 99});
        timing_add_span(&timing, execution, &(Span){{.collector_ns = 3e4}, SLOW_GC, 0});
    }
    Times times = describe(&timing, 4, 16e4, &arena);
    assert_within(times.min_ns, 4e4, 1e-6);
    assert_within(times.max_ns, 4e4, 1e-6);
    assert_int_equal(times.max_cause, SLOW_GC);
    arena_free(&arena);
}

TEST(draws_count_by_their_weights_and_shrink_to_the_true_mean)
{
    Arena arena = {0};
    Timing timing = {0};
    /* The slow ones were drawn nine times as eagerly, and timing them doubled them all. */
    for (int i = 0; i < 900; i++)
        timing_draw(&timing, 600, 1);
    for (int i = 0; i < 100; i++)
        timing_draw(&timing, 200, 9);
    Times times = describe(&timing, 1000000, 200e6, &arena);
    assert_within(times.stddev_ns, 100, 1e-6);
    assert_within(times.min_ns, 100, 1e-6);
    arena_free(&arena);
}

static HostReading next_reading;
static uint64_t next_delay_ns;

static HostReading read_scripted(HostMeter *meter)
{
    (void)meter;
    return next_reading;
}

static uint64_t read_scripted_delay(HostMeter *meter)
{
    (void)meter;
    return next_delay_ns;
}

TEST(being_preempted_is_not_sleeping)
{
    const struct {
        HostReading reading;
        uint64_t delay_ns;
        double away_ns, asleep_ns;
    } steps[] = {{{100000, 99000, 0, 0}, 0, 0, 0},
                 {{200000, 109000, 0, 0}, 90000, 90000, 0},
                 {{300000, 129000, 1, 0}, 90000, 0, 80000},
                 {{400000, 139000, 2, 0}, 120000, 30000, 60000}};
    HostMeter meter = {.read = read_scripted, .read_delay = read_scripted_delay};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        next_reading = steps[i].reading;
        next_delay_ns = steps[i].delay_ns;
        HostEvents events = host_meter_advance(&meter);
        assert_within(events.away_ns, steps[i].away_ns, 0);
        assert_within(events.asleep_ns, steps[i].asleep_ns, 0);
    }
}

TEST(only_an_overdue_tick_finds_the_thread_absent)
{
    uint64_t last_cpu_ns = 500;
    assert_int_equal(host_absence(&last_cpu_ns, 600, 2000, 1000), 0);
    assert_int_equal(host_absence(&last_cpu_ns, 1500, 5000, 1000), 4100);
    /* A coarse CPU clock may run ahead of the time that passed. */
    assert_int_equal(host_absence(&last_cpu_ns, 5500, 3000, 1000), 0);
    assert_int_equal(last_cpu_ns, 5500);
}

TEST(owners_are_kept_apart)
{
    Owners owners = {0};
    const uint32_t objects[] = {8, 16, 65528, 65536, UINT32_MAX - 7};
    for (uint32_t i = 0; i < COUNT_OF(objects); i++)
        *owners_at(&owners, objects[i]) += i + 1;
    for (uint32_t i = 0; i < COUNT_OF(objects); i++)
        assert_int_equal(*owners_at(&owners, objects[i]), i + 1);
    owners_free(&owners);
}

static uint32_t sites_above(const StackTree *tree, NodeId id)
{
    uint32_t sites = 0;
    for (; tree->nodes.at[id].parent != NO_NODE; id = tree->nodes.at[id].parent)
        sites |= 1U << tree->nodes.at[id].address;
    return sites;
}

TEST(folding_keeps_every_site_and_only_true_neighbours)
{
    enum { SITES = 9 };
    Random random = {2};
    for (int round = 0; round < 200; round++) {
        StackTree tree = {0};
        NodeId id = stack_tree_root(&tree, 0);
        uint32_t sites = 0;
        uint32_t followers[SITES + 1] = {0};
        for (uint32_t last = 0, depth = 0; depth < 500; depth++) {
            uint32_t site = 1 + (last + random_below(&random, 3)) % SITES;
            followers[last] |= 1U << site;
            sites |= 1U << (last = site);
            id = stack_tree_call(&tree, id, site);
            assert_int_equal(tree.nodes.at[id].address, site);
            assert_int_equal(sites_above(&tree, id), sites);
        }
        VEC_EACH (node, &tree.nodes)
            if (node->parent != NO_NODE)
                assert_true(followers[tree.nodes.at[node->parent].address] >> node->address & 1);
        stack_tree_free(&tree);
    }
}

TEST(endless_recursion_takes_a_few_nodes)
{
    StackTree tree = {0};
    NodeId id = stack_tree_root(&tree, 0);
    for (uint32_t depth = 0; depth < 100000; depth++)
        id = stack_tree_call(&tree, id, 1 + depth % 3);
    assert_true(tree.nodes.count <= 7);
    stack_tree_free(&tree);
}

TEST(thinning_keeps_self_times_and_nearly_the_totals)
{
    enum { PHASES = 3, LEAVES = 5, FIRST_LEAF = 20, SAMPLES = 30000 };
    StackTree tree = {0};
    Random random = {3};
    double self[LEAVES] = {0};
    double totals[PHASES] = {0};
    for (int sample = 0; sample < SAMPLES; sample++) {
        uint32_t phase = random_below(&random, PHASES) * random_below(&random, 2);
        uint32_t leaf = random_below(&random, LEAVES);
        NodeId id = stack_tree_call(&tree, stack_tree_root(&tree, 0), 1 + phase);
        for (uint32_t depth = random_below(&random, 8); depth > 0; depth--)
            id = stack_tree_call(&tree, id, 5 + random_below(&random, 10));
        id = stack_tree_child(&tree, id, FIRST_LEAF + leaf);
        tree.nodes.at[id].time.sampled++;
        self[leaf]++;
        totals[phase]++;
    }
    assert_true(tree.nodes.count > 30000);
    stack_tree_thin(&tree, 2000);
    assert_true(tree.nodes.count <= 2000);
    for (NodeId id = 0; id < tree.nodes.count; id++) {
        const StackNode *node = &tree.nodes.at[id];
        if (node->address < FIRST_LEAF)
            continue;
        self[node->address - FIRST_LEAF] -= node->time.sampled;
        totals[__builtin_ctz(sites_above(&tree, id)) - 1] -= node->time.sampled;
    }
    for (size_t i = 0; i < LEAVES; i++)
        assert_within(self[i], 0, 0);
    for (size_t i = 0; i < PHASES; i++)
        assert_within(totals[i], 0, SAMPLES * 0.005);
    stack_tree_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(one_stall_in_a_hundred_million_has_a_weight_of_one),
        cmocka_unit_test(spans_of_one_execution_add_up_and_the_longest_gives_the_cause),
        cmocka_unit_test(draws_count_by_their_weights_and_shrink_to_the_true_mean),
        cmocka_unit_test(being_preempted_is_not_sleeping),
        cmocka_unit_test(only_an_overdue_tick_finds_the_thread_absent),
        cmocka_unit_test(owners_are_kept_apart),
        cmocka_unit_test(folding_keeps_every_site_and_only_true_neighbours),
        cmocka_unit_test(endless_recursion_takes_a_few_nodes),
        cmocka_unit_test(thinning_keeps_self_times_and_nearly_the_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
