/* The instruments' tables, on fixed numbers. */
#include "probe/owners.h"
#include "probe/timing.h"
#include "record/host_wait.h"
#include "record/stack_tree.h"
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

TEST(a_cold_first_execution_stands_for_itself)
{
    Timing timing = {0};
    timing_add(&timing, STRATUM_SINGULAR, 5000, 1);
    for (int i = 0; i < 3; i++)
        timing_add(&timing, STRATUM_EARLY, 10, 1);
    Stats whole = timing_whole(&timing, 1000, NULL);
    assert_within(whole.mean, (5000 + 999 * 10) / 1000.0, 1e-9);
    assert_within(timing_usual(&timing), 10, 1e-9);
    assert_int_equal(whole.count, 4);
    timing_free(&timing);
}

TEST(one_stall_in_a_hundred_million_has_a_weight_of_one)
{
    Timing timing = {0};
    timing_add(&timing, STRATUM_SINGULAR, 100000010, 1);
    for (int i = 0; i < 50; i++)
        timing_add(&timing, STRATUM_RANDOM, 10, 12345);
    Histogram histogram = {0};
    Stats whole = timing_whole(&timing, 100000000, &histogram);
    assert_within(whole.max, 100000010, 0);
    assert_within(whole.mean, 11, 1e-6);
    assert_within(stats_stddev(&whole), 1e4, 1);
    assert_within(histogram_weight(&histogram), 1e8, 1e-3);
    assert_within(histogram_quantile(&histogram, 0.99), 10, 0.5);
    histogram_free(&histogram);
    timing_free(&timing);
}

TEST(random_draws_describe_the_later_executions)
{
    Timing timing = {0};
    for (int i = 0; i < 2000; i++)
        timing_add(&timing, STRATUM_EARLY, 10, 1);
    /* The slow ones were drawn nine times as eagerly. */
    for (int i = 0; i < 900; i++)
        timing_add(&timing, STRATUM_RANDOM, 300, 1);
    for (int i = 0; i < 100; i++)
        timing_add(&timing, STRATUM_RANDOM, 100, 9);
    assert_within(timing_whole(&timing, 1002000, NULL).mean, (2000 * 10 + 1e6 * 200) / 1002000,
                  0.2);
    timing_free(&timing);
}

TEST(the_floor_is_a_mean_without_interrupts)
{
    Floor floor = {0};
    double readings[40];
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        readings[i] = i % 4 ? 20 : 30;
    floor_add(&floor, readings, COUNT_OF(readings));
    floor_add(&floor, (double[]){20, 20, 9000, 20, 30}, 5);
    assert_within(floor.ticks, 22.5, 1e-9);
}

TEST(being_preempted_is_not_sleeping)
{
    HostWait wait = {0};
    assert_int_equal(host_wait_claim(&wait, (HostReading){1000, 100, 0}, 1000), 0);
    assert_int_equal(host_wait_claim(&wait, (HostReading){2000, 300, 1}, 1000), 800);
    /* A sample takes no more than it stands for, and leaves the rest to the next. */
    assert_int_equal(host_wait_claim(&wait, (HostReading){3000, 300, 2}, 600), 600);
    assert_int_equal(host_wait_claim(&wait, (HostReading){4000, 1200, 3}, 600), 500);
    assert_int_equal(host_wait_claim(&wait, (HostReading){5000, 2200, 3}, 600), 0);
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
        cmocka_unit_test(a_cold_first_execution_stands_for_itself),
        cmocka_unit_test(one_stall_in_a_hundred_million_has_a_weight_of_one),
        cmocka_unit_test(random_draws_describe_the_later_executions),
        cmocka_unit_test(the_floor_is_a_mean_without_interrupts),
        cmocka_unit_test(being_preempted_is_not_sleeping),
        cmocka_unit_test(only_an_overdue_tick_finds_the_thread_absent),
        cmocka_unit_test(owners_are_kept_apart),
        cmocka_unit_test(folding_keeps_every_site_and_only_true_neighbours),
        cmocka_unit_test(endless_recursion_takes_a_few_nodes),
        cmocka_unit_test(thinning_keeps_self_times_and_nearly_the_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
