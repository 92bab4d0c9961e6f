/* All that has been measured, in clock ticks. Instruments write it; profiles come of it. */
#pragma once

#include "cost/collect/atlas.h"
#include "probe/timing.h"
#include "record/stack_tree.h"

/* What is known of one instruction. */
typedef struct Tally {
    Timing *timing; /* or NULL */
    uint64_t steps; /* its executions in the timed loop */
    double collector_ticks;
    uint64_t blocks;       /* how many of those steps blocked */
    double blocking_ticks; /* and ran for, up to that */
    double call_ticks;     /* of its callees, over `calls_timed` calls */
    uint32_t calls_timed;
    bool in_census;   /* every execution so far was timed, and the next will be */
    bool had_outlier; /* among its random draws */
    const char *builtin;
} Tally;

/* An mcall or mspawn was seen to reach this function, for about `weight` executions. */
typedef struct Sighting {
    CodeAddress site;
    uint32_t callee;
    double weight;
} Sighting;

/* An owner in the stack tree. */
typedef struct ThreadRow {
    uint32_t id;
    CodeAddress entry;
    uint64_t threads;
} ThreadRow;

typedef VEC(Timing *) Timings;
typedef VEC(Memory) Memories;

typedef struct Ledger {
    const Atlas *atlas;
    VEC(Tally) tallies;  /* by address */
    VEC(int64_t) counts; /* by address; right only while no measuring goes on */
    VEC(int64_t) taken;  /* likewise: how often a branch or a jump went to its target */
    VEC(int64_t) picked; /* likewise: how often a table led here */
    Timings lines, functions;
    StackTree tree;
    size_t thinned_size;
    VEC(Sighting) sightings;
    Map sighting_index;
    VEC(ThreadRow) threads;
    Map thread_index;

    Floor floor;
    uint64_t samples;
    double elapsed_ticks;
    double probe_ticks;         /* in the instruments' own code, and in clock reads */
    double loop_ticks;          /* open to the sampler: not idle, in the timed loop or in a probe */
    double unsampled_ticks;     /* the part of that which was measured in another way */
    double collector_in_window; /* and the part in collector steps */
    double machine_sampled;     /* the sampler's time in the scheduler */
    double machine_waiting;
    Timing collector_steps; /* those that no instruction began */

    /* Empty without --memory. Of a line, a function or a module only live and peak are kept. */
    Memories site_memory, line_memory, function_memory, module_memory;
    Memory memory;
} Ledger;

/* Makes room for what the atlas has gained. */
void ledger_grow(Ledger *ledger);
/* Leaves it empty, with its atlas and its floor. */
void ledger_clear(Ledger *ledger);

static inline Timing *ledger_timing(Timing **place)
{
    if (UNLIKELY(!*place))
        *place = NEW(Timing);
    return *place;
}

/* The node for an instruction under these callers. */
static inline NodeTime *ledger_time_at(Ledger *ledger, NodeId callers, CodeAddress address)
{
    NodeId id = stack_tree_child(&ledger->tree, callers, address);
    return &ledger->tree.nodes.at[id].time;
}

/* Records an execution that stands for itself alone, which the timed loop did not see. */
void ledger_add_singular(Ledger *ledger, CodeAddress address, double net_ticks);
void ledger_add_sighting(Ledger *ledger, CodeAddress site, uint32_t callee, double weight);
/* An index into `threads`. */
uint32_t ledger_thread_row(Ledger *ledger, uint32_t id, CodeAddress entry);

enum { TREE_SLACK = 8 }; /* while the run goes on */

/* Thins the tree if it has more than `slack` times its due size. Every NodeId may change. */
bool ledger_thin(Ledger *ledger, size_t slack);
