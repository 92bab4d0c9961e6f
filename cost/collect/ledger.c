#include "cost/collect/ledger.h"

#include <math.h>

enum { THREADS_WITH_OWN_ROW = 32, LEAST_TREE_NODES = 1000, TREE_NODES_PER_INSTRUCTION = 2 };

static void grow_timings(Timings *timings, size_t count)
{
    while (timings->count < count)
        VEC_PUSH(timings, NULL);
}

void ledger_grow(Ledger *ledger)
{
    const Atlas *atlas = ledger->atlas;
    while (ledger->tallies.count < atlas->sites.count) {
        VEC_PUSH(&ledger->tallies, (Tally){.in_census = true});
        VEC_PUSH(&ledger->counts, 0);
        VEC_PUSH(&ledger->taken, 0);
        VEC_PUSH(&ledger->picked, 0);
    }
    grow_timings(&ledger->lines, atlas->lines.count);
    grow_timings(&ledger->functions, atlas->functions.count);
}

static void free_timing(Timing *timing)
{
    if (timing)
        timing_free(timing);
    free(timing);
}

static void free_timings(Timings *timings)
{
    VEC_EACH (timing, timings)
        free_timing(*timing);
    VEC_FREE(timings);
}

void ledger_clear(Ledger *ledger)
{
    VEC_EACH (tally, &ledger->tallies)
        free_timing(tally->timing);
    VEC_FREE(&ledger->tallies);
    VEC_FREE(&ledger->counts);
    VEC_FREE(&ledger->taken);
    VEC_FREE(&ledger->picked);
    free_timings(&ledger->lines);
    free_timings(&ledger->functions);
    stack_tree_free(&ledger->tree);
    VEC_FREE(&ledger->sightings);
    map_free(&ledger->sighting_index);
    VEC_FREE(&ledger->threads);
    map_free(&ledger->thread_index);
    timing_free(&ledger->collector_steps);
    VEC_FREE(&ledger->site_memory);
    VEC_FREE(&ledger->line_memory);
    VEC_FREE(&ledger->function_memory);
    VEC_FREE(&ledger->module_memory);
    *ledger = (Ledger){.atlas = ledger->atlas, .floor = ledger->floor};
}

/* Timings hold readings, floor and all. The line took at least as long as its instruction. */
void ledger_add_singular(Ledger *ledger, CodeAddress address, double net_ticks)
{
    uint64_t reading = (uint64_t)llround(net_ticks + ledger->floor.ticks);
    timing_add(ledger_timing(&ledger->tallies.at[address].timing), STRATUM_SINGULAR, reading, 1);
    uint32_t line = ledger->atlas->sites.at[address].line;
    if (line != NO_INDEX)
        timing_add(ledger_timing(&ledger->lines.at[line]), STRATUM_SINGULAR, reading, 1);
}

void ledger_add_sighting(Ledger *ledger, CodeAddress site, uint32_t callee, double weight)
{
    uint32_t index = map_get(&ledger->sighting_index, map_pair(site, callee));
    if (index == MAP_ABSENT) {
        index = (uint32_t)ledger->sightings.count;
        VEC_PUSH(&ledger->sightings, (Sighting){site, callee, 0});
        map_put(&ledger->sighting_index, map_pair(site, callee), index);
    }
    ledger->sightings.at[index].weight += weight;
}

uint32_t ledger_thread_row(Ledger *ledger, uint32_t id, CodeAddress entry)
{
    uint64_t key = id <= THREADS_WITH_OWN_ROW ? map_pair(id, 0) : map_pair(0, entry);
    uint32_t row = map_get(&ledger->thread_index, key);
    if (row == MAP_ABSENT) {
        row = (uint32_t)ledger->threads.count;
        VEC_PUSH(&ledger->threads, (ThreadRow){id, entry, 0});
        map_put(&ledger->thread_index, key, row);
    }
    return row;
}

bool ledger_thin(Ledger *ledger, size_t slack)
{
    size_t due = LEAST_TREE_NODES + TREE_NODES_PER_INSTRUCTION * ledger->tallies.count;
    /* If the last thinning fell short, another would be wasted until the tree has grown. */
    size_t reachable = ledger->thinned_size > due ? ledger->thinned_size : due;
    if (ledger->tree.nodes.count <= slack * reachable)
        return false;
    stack_tree_thin(&ledger->tree, due);
    ledger->thinned_size = ledger->tree.nodes.count;
    return true;
}
