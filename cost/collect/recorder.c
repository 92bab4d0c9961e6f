#include "cost/collect/recorder.h"

#include <math.h>

/* A simple instruction that reads longer than this met an interrupt, or the like. */
#define BLIP_NS 2e3

enum { SUSPENDED_PLACES = 1 << 13, OUTLIER_RATIO = 20 };

/*
 * A line or a call that waits for its thread to come back to it. The table forgets on a collision,
 * which loses one timing. An old entry that is taken up by a later execution joins the halves of
 * two executions of a line, which is as good a draw as any.
 */
typedef struct Suspended {
    Resumption where;
    uint32_t callee; /* or NO_INDEX, if the call is not being timed */
    double call_start;
    OpenLine line;
} Suspended;

/* The state of going through one burst. */
typedef struct Pass {
    Recorder *recorder;
    Ledger *ledger;
    const Burst *burst;
    double floor;
    OpenLine line;
    NodeId node; /* of the last step */
    const Interlude *interlude, *interludes_end;
} Pass;

void recorder_init(Recorder *recorder, Walker *walker, Clock *clock, bool raw)
{
    *recorder = (Recorder){.ledger = walker->ledger,
                           .walker = walker,
                           .raw = raw,
                           .stall = clock_from_ns(clock, STALL_NS),
                           .blip = clock_from_ns(clock, BLIP_NS),
                           .suspended = NEW_ARRAY(Suspended, SUSPENDED_PLACES)};
}

void recorder_forget(Recorder *recorder)
{
    for (size_t i = 0; i < SUSPENDED_PLACES; i++)
        if (recorder->suspended[i].where.address)
            recorder->suspended[i].where.address = 0;
}

void recorder_free(Recorder *recorder)
{
    VEC_FREE(&recorder->interludes);
    free(recorder->suspended);
}

static Suspended *suspended_at(const Recorder *recorder, Resumption where)
{
    uint32_t hash = map_hash(map_pair(where.thread, where.address)) + where.depth;
    return &recorder->suspended[hash % SUSPENDED_PLACES];
}

static Suspended *suspend(const Recorder *recorder, Resumption where, OpenLine line)
{
    Suspended *entry = suspended_at(recorder, where);
    *entry = (Suspended){.where = where, .callee = NO_INDEX, .line = line};
    return entry;
}

static Resumption resumption(const Pass *pass, CodeAddress address)
{
    return (Resumption){pass->burst->thread, (uint32_t)pass->recorder->walker->levels.count,
                        address};
}

/* What a timing holds is a reading: the time, and one floor. */
static uint64_t to_reading(double net_ticks, double floor)
{
    return net_ticks + floor > 0 ? (uint64_t)(int64_t)(net_ticks + floor + 0.5) : 0;
}

static void end_call(Pass *pass, const Suspended *call)
{
    Ledger *ledger = pass->ledger;
    double net_ticks = pass->recorder->program_ticks - call->call_start;
    Timing *timing = ledger_timing(&ledger->functions.at[call->callee]);
    bool first = timing->strata[STRATUM_SINGULAR].stats.count == 0;
    timing_add(timing, first ? STRATUM_SINGULAR : STRATUM_EARLY, to_reading(net_ticks, pass->floor),
               1);
    Tally *site = &ledger->tallies.at[call->where.address - 1];
    site->call_ticks += net_ticks;
    site->calls_timed++;
}

static void resume(Pass *pass, CodeAddress address)
{
    Resumption where = resumption(pass, address);
    Suspended *entry = suspended_at(pass->recorder, where);
    pass->line.state = LINE_UNSEEN;
    if (entry->where.address != address || entry->where.thread != where.thread ||
        entry->where.depth != where.depth)
        return;
    pass->line = entry->line;
    /* Outside the census a return can pass unseen, and this one may be of another call. */
    if (entry->callee != NO_INDEX && pass->ledger->tallies.at[address].in_census)
        end_call(pass, entry);
    entry->where.address = 0;
}

/*
 * A recursive call is part of the outermost one, and only that is timed. The callers' node
 * remembers the answer in its lowest bit, and the function above that.
 */
static bool is_running(const Pass *pass, uint32_t function)
{
    StackNode *nodes = pass->ledger->tree.nodes.at;
    const Site *sites = pass->ledger->atlas->sites.at;
    NodeId id = VEC_LAST(&pass->recorder->walker->levels).callers;
    uint32_t *memo = &nodes[id].memo;
    if (*memo >> 1 != function + 1) {
        while (id != NO_NODE && sites[nodes[id].address].function != function)
            id = nodes[id].parent;
        *memo = (function + 1) << 1 | (id != NO_NODE);
    }
    return *memo & 1;
}

static void begin_call(Pass *pass, CodeAddress address, CodeAddress entry, Draw draw)
{
    Ledger *ledger = pass->ledger;
    uint32_t callee = ledger->atlas->sites.at[entry].function;
    Suspended *call = suspend(pass->recorder, resumption(pass, address + 1), pass->line);
    walker_call(pass->recorder->walker, address);
    pass->line.state = LINE_BEGINS;
    if (ledger->tallies.at[address].in_census && !is_running(pass, callee)) {
        call->callee = callee;
        call->call_start = pass->recorder->program_ticks;
    }
    if (ledger->atlas->sites.at[address].op == OP_MCALL)
        ledger_add_sighting(ledger, address, callee, fmaxf(draw.weight, 1));
}

static Draw choose_draw(const Pass *pass, const Tally *tally)
{
    if (!tally->in_census)
        return pass->burst->draw;
    return (Draw){tally->steps == 0 ? STRATUM_SINGULAR : STRATUM_EARLY, 1};
}

static inline void add_execution(Ledger *ledger, CodeAddress address, Draw draw, uint64_t reading,
                                 OpenLine *line, double net_ticks)
{
    if (draw.stratum != STRATUM_COUNT)
        timing_add(ledger_timing(&ledger->tallies.at[address].timing), draw.stratum, reading,
                   draw.weight);
    line->net_ticks += net_ticks;
    if (LIKELY(draw.stratum != STRATUM_SINGULAR))
        return;
    /* If the line's start was not seen, what is seen of it is still a least time. */
    if (line->state != LINE_TIMED)
        *line = (OpenLine){.state = LINE_TIMED, .net_ticks = net_ticks};
    line->draw = draw;
}

static inline void end_line(Ledger *ledger, const Site *site, OpenLine *line)
{
    if (line->state == LINE_TIMED && site->line != NO_INDEX)
        timing_add(ledger_timing(&ledger->lines.at[site->line]), line->draw.stratum,
                   to_reading(line->net_ticks, ledger->floor.ticks), line->draw.weight);
    line->state = LINE_BEGINS;
}

/* Moves what was not running out of the node's running time. True if a collector step ran. */
static bool take_interludes(Pass *pass, uint64_t end, Tally *tally, NodeTime *time)
{
    bool collected = false;
    for (; pass->interlude < pass->interludes_end && pass->interlude->at <= end;
         pass->interlude++) {
        double collector = (double)pass->interlude->collector;
        double waiting = (double)pass->interlude->waiting;
        tally->collector_ticks += collector;
        time->collector += collector;
        time->waiting += waiting;
        time->measured -= collector + waiting;
        collected |= collector > 0;
    }
    return collected;
}

static void follow(Pass *pass, const Site *site, CodeAddress address, CodeAddress next, Draw draw)
{
    bool calls =
        site->flow == FLOW_CALL && next != address + 1 && next != 0 &&
        pass->ledger->atlas->functions.at[pass->ledger->atlas->sites.at[next].function].entry ==
            next;
    if (!site_continues(site, address, calls ? address + 1 : next))
        end_line(pass->ledger, site, &pass->line);
    if (calls) {
        begin_call(pass, address, next, draw);
    } else if (site->op == OP_RET && next != 0) {
        walker_return(pass->recorder->walker);
        resume(pass, next);
    }
}

/*
 * A random draw stands for thousands of executions, so one that met an interrupt would swamp the
 * mean. A simple instruction cannot be slow by itself; another is believed the second time.
 */
static bool stands_alone(const Recorder *recorder, const Site *site, Tally *tally, Draw draw,
                         uint64_t reading)
{
    if (reading >= recorder->stall || site->is_simple)
        return true;
    if (draw.stratum != STRATUM_RANDOM || tally->had_outlier || !tally->timing)
        return false;
    tally->had_outlier = (double)reading > OUTLIER_RATIO * timing_usual(tally->timing);
    return tally->had_outlier;
}

static void add_step(Pass *pass, const Stamp *stamp, CodeAddress next, BlockedStep *blocked)
{
    Recorder *recorder = pass->recorder;
    Ledger *ledger = pass->ledger;
    CodeAddress address = stamp->address;
    const Site *site = &ledger->atlas->sites.at[address];
    Tally *tally = &ledger->tallies.at[address];
    uint64_t reading = clock_elapsed(stamp[0].began, stamp[1].ticks);
    /* A builtin's end is watched, with one more read of the clock. */
    if (site->op == OP_MCALL && next == address + 1)
        reading = to_reading((double)reading, -pass->floor);
    double net_ticks = (double)reading - pass->floor;
    Draw draw = choose_draw(pass, tally);
    tally->steps++;
    recorder->program_ticks += net_ticks;

    NodeId callers = VEC_LAST(&recorder->walker->levels).callers;
    pass->node = stack_tree_follow(&ledger->tree, pass->node, callers, address);
    NodeTime *time = &ledger->tree.nodes.at[pass->node].time;
    time->measured += recorder->raw ? (double)reading : net_ticks;
    time->visits += draw.weight;
    if (pass->line.state == LINE_BEGINS || site->begins_line)
        pass->line = (OpenLine){draw.stratum == STRATUM_COUNT ? LINE_UNSEEN : LINE_TIMED, draw, 0};
    if (UNLIKELY(pass->interlude < pass->interludes_end) &&
        take_interludes(pass, stamp[1].ticks, tally, time))
        draw = (Draw){STRATUM_SINGULAR, 1};
    if (UNLIKELY(blocked)) {
        tally->blocks++;
        tally->blocking_ticks += net_ticks;
        *blocked = (BlockedStep){resumption(pass, address + 1), stamp->began,
                                 recorder->program_ticks - net_ticks, draw, pass->line};
        return;
    }
    if (UNLIKELY(reading >= recorder->blip) && stands_alone(recorder, site, tally, draw, reading))
        draw = (Draw){STRATUM_SINGULAR, 1};
    add_execution(ledger, address, draw, reading, &pass->line,
                  recorder->raw && pass->line.net_ticks > 0 ? (double)reading : net_ticks);
    if (site->flow != FLOW_NEXT || !site->falls_in_line || next != address + 1)
        follow(pass, site, address, next, draw);
}

/*
 * What add_step comes to for most steps of a long census, with its sums in registers. Returns the
 * first step that needs more.
 */
static const Stamp *add_plain_steps(Pass *pass, const Stamp *stamp, const Stamp *last)
{
    Ledger *ledger = pass->ledger;
    const Site *sites = ledger->atlas->sites.at;
    Tally *tallies = ledger->tallies.at;
    NodeId node = pass->node;
    const NodeId callers = VEC_LAST(&pass->recorder->walker->levels).callers;
    const double floor = pass->floor;
    const Draw early = {STRATUM_EARLY, 1};
    OpenLine line = pass->line;
    double program_ticks = 0;
    for (; stamp < last; stamp++) {
        const Site *site = &sites[stamp->address];
        Tally *tally = &tallies[stamp->address];
        uint64_t reading = stamp[1].ticks - stamp->began;
        if (reading >= BRIEF_TICKS || site->flow >= FLOW_CALL || !tally->in_census ||
            !tally->timing || !tally->timing->brief)
            break;
        double net_ticks = (double)(int32_t)reading - floor;
        timing_add(tally->timing, STRATUM_EARLY, reading, 1);
        tally->steps++;
        node = stack_tree_follow(&ledger->tree, node, callers, stamp->address);
        ledger->tree.nodes.at[node].time.measured += net_ticks;
        ledger->tree.nodes.at[node].time.visits++;
        program_ticks += net_ticks;
        if (line.state == LINE_BEGINS || site->begins_line)
            line = (OpenLine){LINE_TIMED, early, 0};
        line.net_ticks += net_ticks;
        if (!site_continues(site, stamp->address, stamp[1].address))
            end_line(ledger, site, &line);
    }
    pass->line = line;
    pass->node = node;
    pass->recorder->program_ticks += program_ticks;
    return stamp;
}

/* A function that only an mcall outside the timed loop has reached would have no caller. */
static void notice_caller(const Pass *pass, CodeAddress address)
{
    const Atlas *atlas = pass->ledger->atlas;
    uint32_t function = atlas->sites.at[address].function;
    CodeAddress site = VEC_LAST(&pass->recorder->walker->levels).site;
    if (atlas->functions.at[function].entry == address && atlas->sites.at[site].op == OP_MCALL)
        ledger_add_sighting(pass->ledger, site, function, 1);
}

double recorder_add_burst(Recorder *recorder, const Burst *burst)
{
    Pass pass = {.recorder = recorder,
                 .ledger = recorder->ledger,
                 .burst = burst,
                 .node = VEC_LAST(&recorder->walker->levels).callers,
                 .floor = recorder->ledger->floor.ticks,
                 .interlude = recorder->interludes.at,
                 .interludes_end = recorder->interludes.at};
    if (recorder->interludes.count > 0)
        pass.interludes_end += recorder->interludes.count;
    double start = recorder->program_ticks;
    const Stamp *last = &burst->stamps[burst->count - 1];
    notice_caller(&pass, burst->stamps->address);
    resume(&pass, burst->stamps->address);
    for (const Stamp *stamp = burst->stamps; stamp <= last; stamp++) {
        if (!recorder->raw && pass.interlude == pass.interludes_end)
            stamp = add_plain_steps(&pass, stamp, last);
        bool more = stamp < last;
        add_step(&pass, stamp, more ? stamp[1].address : burst->next, more ? NULL : burst->blocked);
    }
    if (!burst->blocked && burst->next != 0 && pass.line.state != LINE_UNSEEN)
        suspend(recorder, resumption(&pass, burst->next), pass.line);
    recorder->interludes.count = 0;
    return recorder->program_ticks - start;
}

void recorder_add_blocked(Recorder *recorder, const BlockedStep *step, double net_ticks)
{
    Ledger *ledger = recorder->ledger;
    CodeAddress address = step->next.address - 1;
    const Site *site = &ledger->atlas->sites.at[address];
    uint64_t reading = to_reading(net_ticks, ledger->floor.ticks);
    Draw draw = reading >= recorder->stall ? (Draw){STRATUM_SINGULAR, 1} : step->draw;
    OpenLine line = step->line;
    add_execution(ledger, address, draw, reading, &line, net_ticks);
    /* Without a thread it blocked outside the timed loop, which will not see the line go on. */
    if (!site->falls_in_line || step->next.thread == 0)
        end_line(ledger, site, &line);
    if (line.state != LINE_UNSEEN && step->next.thread != 0)
        suspend(recorder, step->next, line);
}
