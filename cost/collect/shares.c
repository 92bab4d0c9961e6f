#include "cost/collect/shares.h"

#include <math.h>

/* A run shorter than so many periods is too short to sample. */
enum { LEAST_PERIODS = 50 };
/* No instruction is taken to cost less, however near the floor its readings lie. */
#define LEAST_INSTRUCTION_NS 0.3
/* Estimates from timed executions are stretched to fill the run, but by no more than this. */
#define MOST_STRETCH 2.0

/* An instruction's time, in ticks, and the sums over its nodes by which that is shared out. */
typedef struct Account {
    double measured, estimated, collector;
    NodeTime sums; /* of `measured`, only the positive parts */
    double nodes;
} Account;

typedef struct Division {
    Collection *collection;
    const Ledger *ledger;
    double ns_per_tick;
    StackTree tree;    /* a copy, since the run may go on */
    Account *accounts; /* by address */
    double machine;
} Division;

static double usual_ticks(const Division *division, CodeAddress address)
{
    const Tally *tally = &division->ledger->tallies.at[address];
    double net = tally->timing ? timing_usual(tally->timing) - division->ledger->floor.ticks : 0;
    /* The timings of one that blocks are mostly the time of other threads. */
    if (tally->blocks > 0)
        net = tally->blocking_ticks / (double)tally->blocks;
    return fmax(net, LEAST_INSTRUCTION_NS / division->ns_per_tick);
}

static void copy_tree(StackTree *copy, const StackTree *tree)
{
    VEC_EACH (node, &tree->nodes) {
        NodeId id = node->parent == NO_NODE ? stack_tree_root(copy, node->owner)
                                            : stack_tree_child(copy, node->parent, node->address);
        copy->nodes.at[id].time = node->time;
        copy->nodes.at[id].time.sampled = 0;
    }
}

/* The sampler sees a fused group as its first instruction. */
static void split_group(Division *division, const StackNode *node, double ticks)
{
    const Vm *vm = division->collection->vm;
    const Code *code = vm_code_at(vm, node->address);
    const int64_t *counts = &division->ledger->counts.at[code->first];
    uint32_t members[GROUP_MAX];
    uint32_t length = code_group(code, node->address - code->first, members);
    double weights[GROUP_MAX];
    double sum = 0;
    for (uint32_t i = 0; i < length; i++) {
        double reached =
            i == 0 ? 1 : fmin((double)counts[members[i]] / fmax((double)counts[members[0]], 1), 1);
        sum += weights[i] = reached * usual_ticks(division, code->first + members[i]);
    }
    for (uint32_t i = 0; i < length; i++) {
        if (weights[i] <= 0)
            continue;
        NodeId id = stack_tree_child(&division->tree, node->parent, code->first + members[i]);
        division->tree.nodes.at[id].time.sampled += ticks * weights[i] / sum;
    }
}

static void divide_by_samples(Division *division, double ticks, double sampled)
{
    double scale = ticks / sampled;
    division->machine = division->ledger->machine_sampled * scale;
    VEC_EACH (node, &division->ledger->tree.nodes)
        if (node->time.sampled > 0)
            split_group(division, node, node->time.sampled * scale);
}

static void divide_by_timings(Division *division, double ticks)
{
    const Ledger *ledger = division->ledger;
    double sum = 0;
    for (CodeAddress at = 0; at < ledger->tallies.count; at++) {
        const Tally *tally = &ledger->tallies.at[at];
        double untimed = (double)ledger->counts.at[at] - (double)tally->steps;
        if (untimed > 0 && tally->steps > 0)
            sum += division->accounts[at].estimated = untimed * usual_ticks(division, at);
    }
    double scale = sum > 0 ? fmin(ticks / sum, MOST_STRETCH) : 0;
    for (CodeAddress at = 0; at < ledger->tallies.count; at++)
        division->accounts[at].estimated *= scale;
    division->machine = fmax(ticks - sum * scale, 0);
}

static ShareSource divide_window(Division *division)
{
    const Ledger *ledger = division->ledger;
    double sampled = ledger->machine_sampled;
    double running = ledger->loop_ticks;
    VEC_EACH (node, &ledger->tree.nodes) {
        sampled += node->time.sampled;
        running += node->time.measured;
    }
    double ticks =
        fmax(ledger->loop_ticks - ledger->unsampled_ticks - ledger->collector_in_window, 0);
    double least = LEAST_PERIODS * (double)division->collection->sampler.period;
    if (sampled > 0 && running >= least) {
        divide_by_samples(division, ticks, sampled);
        return SHARES_SAMPLED;
    }
    divide_by_timings(division, ticks);
    return SHARES_TIMED;
}

/* Readings near the floor scatter round zero, so they are added up first and clamped last. */
static void sum_nodes(Division *division)
{
    VEC_EACH (node, &division->tree.nodes) {
        if (node->address == 0)
            continue;
        Account *account = &division->accounts[node->address];
        NodeTime positive = node->time;
        positive.measured = fmax(positive.measured, 0);
        node_time_add(&account->sums, &positive);
        account->measured += node->time.measured;
        account->collector = division->ledger->tallies.at[node->address].collector_ticks;
        account->nodes++;
    }
    for (CodeAddress at = 0; at < division->ledger->tallies.count; at++) {
        double steps = (double)division->ledger->tallies.at[at].steps;
        Account *account = &division->accounts[at];
        account->measured =
            fmax(account->measured, steps * LEAST_INSTRUCTION_NS / division->ns_per_tick);
    }
}

static double part_of(double part, double whole, double otherwise)
{
    return whole > 0 ? fmax(part, 0) / whole : otherwise;
}

static Spent spent_in(const Division *division, const StackNode *node)
{
    if (node->address == 0)
        return (Spent){0};
    const Account *account = &division->accounts[node->address];
    const NodeTime *time = &node->time;
    double by_visits = part_of(time->visits, account->sums.visits, 1 / account->nodes);
    double by_measured = part_of(time->measured, account->sums.measured, by_visits);
    double by_collector = part_of(time->collector, account->sums.collector, by_visits);
    double running =
        time->sampled + account->measured * by_measured + account->estimated * by_visits;
    return (Spent){.running_ns = running * division->ns_per_tick,
                   .collector_ns = account->collector * by_collector * division->ns_per_tick,
                   .waiting_ns = time->waiting * division->ns_per_tick};
}

static void add_frames(Profile *profile, const Division *division)
{
    const StackNode *nodes = division->tree.nodes.at;
    size_t count = division->tree.nodes.count;
    const Site *sites = division->ledger->atlas->sites.at;
    bool *needed = NEW_ARRAY(bool, count);
    for (size_t i = count; i-- > 0;) {
        needed[i] = needed[i] || spent_ns(spent_in(division, &nodes[i])) > 0;
        if (needed[i] && nodes[i].parent != NO_NODE)
            needed[nodes[i].parent] = true;
    }
    uint32_t *frames = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        const StackNode *node = &nodes[i];
        frames[i] = NO_INDEX;
        if (!needed[i] || node->parent == NO_NODE)
            continue;
        ProfileFrame frame = {.parent = frames[node->parent],
                              .instruction = sites[node->address].instruction,
                              .thread = node->owner,
                              .self = spent_in(division, node)};
        if (node->address)
            spent_add(&profile->instructions.at[frame.instruction].self, frame.self);
        frames[i] = (uint32_t)profile->frames.count;
        VEC_PUSH(&profile->frames, frame);
    }
    free(frames);
    free(needed);
}

static void add_threads(Profile *profile, const Ledger *ledger)
{
    VEC_EACH (row, &ledger->threads) {
        bool known = atlas_has(ledger->atlas, row->entry);
        VEC_PUSH(&profile->threads,
                 (ProfileThread){.id = row->id,
                                 .function = known ? ledger->atlas->sites.at[row->entry].function
                                                   : NO_INDEX,
                                 .threads = row->threads ? row->threads : 1});
    }
}

void shares_fill(Profile *profile, Collection *collection, double ns_per_tick)
{
    Ledger *ledger = &collection->ledger;
    if (ledger_thin(ledger, 1))
        walker_forget(&collection->walker);
    Division division = {.collection = collection,
                         .ledger = ledger,
                         .ns_per_tick = ns_per_tick,
                         .accounts = NEW_ARRAY(Account, ledger->tallies.count)};
    copy_tree(&division.tree, &ledger->tree);
    profile->method.shares = divide_window(&division);
    sum_nodes(&division);
    add_frames(profile, &division);
    add_threads(profile, ledger);

    const Stats *steps = &ledger->collector_steps.strata[STRATUM_SINGULAR].stats;
    profile->collector.ns = steps->mean * steps->weight * division.ns_per_tick;
    profile->machine = (Spent){.running_ns = division.machine * division.ns_per_tick,
                               .waiting_ns = ledger->machine_waiting * division.ns_per_tick};
    free(division.accounts);
    stack_tree_free(&division.tree);
}
