#include "bench/run/plan.h"

#include "base/vec.h"

#include <math.h>

enum {
    MOST_N = 1 << 30,
    SHORTEST_CALL_NS = 1000000,
    LONG_CALL_NS = 100000000,
    FIXED_PARTS = 100, /* a call is made so many times as long as its fixed part, if it can be */
    SHORTEST_WINDOW_NS = 20000000,
    LONG_WINDOW_NS = 500000000,
    FEWEST_CALLS = 8,
};

/* The first run. */
typedef struct Pilot {
    Caller *caller;
    Error *error;
    VEC(CallCost) calls;
    double ns;
} Pilot;

static bool call(Pilot *pilot, uint32_t n)
{
    CallCost cost = {.n = n};
    if (!pilot->caller->call(pilot->caller, &cost, pilot->error))
        return false;
    VEC_PUSH(&pilot->calls, cost);
    pilot->ns += cost.of[COST_NS];
    return true;
}

static double least_cost(const Pilot *pilot, uint32_t n, CostKind kind)
{
    double least = INFINITY;
    VEC_EACH (each, &pilot->calls)
        if (each->n == n)
            least = fmin(least, each->of[kind]);
    return least;
}

/* Two calls of one operation cost one fixed part more than a call of two. */
static bool find_fixed_part(Pilot *pilot, CallCost *fixed)
{
    for (int trial = 0; trial < 2 || (trial < 4 && pilot->ns < LONG_CALL_NS); trial++)
        if (!call(pilot, 1) || !call(pilot, 2))
            return false;
    for (CostKind kind = 0; kind < COST_KINDS; kind++) {
        double one = least_cost(pilot, 1, kind), two = least_cost(pilot, 2, kind);
        fixed->of[kind] = fmax(0, fmin(one, 2 * one - two));
    }
    return true;
}

static bool ignores_n(Error *error)
{
    return error_set(error, "it does no more work for a larger n; it must repeat its operation n "
                            "times");
}

/* n only grows, so it follows a benchmark that gets faster. */
static bool watch(Pilot *pilot, Plan *plan, double until_ns, double latest_ns)
{
    double shortest =
        fmax(SHORTEST_CALL_NS, fmin(FIXED_PARTS * plan->fixed.of[COST_NS], LONG_CALL_NS));
    for (size_t calls = 0;
         pilot->ns < until_ns || (calls < FEWEST_CALLS && pilot->ns < latest_ns) || calls == 0;) {
        if (!call(pilot, plan->n))
            return false;
        const CallCost *last = &VEC_LAST(&pilot->calls);
        bool is_short = last->of[COST_NS] < shortest;
        if (is_short && plan->n == MOST_N && last->of[COST_NS] < SHORTEST_CALL_NS)
            return ignores_n(pilot->error);
        is_short &= plan->n < MOST_N;
        calls = is_short ? 0 : calls + 1;
        plan->n <<= is_short;
    }
    return true;
}

/* In instructions, roughly. It shows which calls do rare work, with none of the clock's noise. */
static double work_of(const CallCost *call, const CallCost *fixed)
{
    double work = 0;
    for (CostKind kind = COST_INSTRUCTIONS; kind < COST_KINDS; kind++)
        work += (call->of[kind] - fixed->of[kind]) / (kind == COST_BYTES ? 8 : 1);
    return work;
}

/* So many operations from the first on, or any more, do the same mean work as all of them. */
static uint64_t operations_for_true_mean(const CallCost *calls, size_t count, const CallCost *fixed)
{
    double all_work = 0, all_operations = 0, work = 0;
    for (size_t i = 0; i < count; i++) {
        all_work += work_of(&calls[i], fixed);
        all_operations += calls[i].n;
    }
    uint64_t operations = 0, needed = 0;
    bool was_off = false;
    for (size_t i = 0; i < count; i++) {
        work += work_of(&calls[i], fixed);
        operations += calls[i].n;
        needed = was_off ? operations : needed;
        was_off = calls[i].n >= calls[count - 1].n &&
                  fabs(work / (double)operations - all_work / all_operations) >
                      0.02 * all_work / all_operations;
    }
    return needed;
}

static void choose_window(const Pilot *pilot, WarmUp warm_up, Plan *plan)
{
    const CallCost *calls = pilot->calls.at;
    size_t count = pilot->calls.count, first = warm_up.settled ? warm_up.calls : 0;
    for (size_t i = 0; i < first; i++) {
        plan->warm_up_operations += calls[i].n;
        plan->warm_up_ns += calls[i].of[COST_NS];
    }
    /* The longer a process takes to get ready, the more it should measure. */
    double window_ns =
        fmax(SHORTEST_WINDOW_NS,
             fmin((pilot->caller->set_up_ns + plan->warm_up_ns) / 2, LONG_WINDOW_NS));
    double ns = 0, operations = 0;
    for (size_t i = first; i < count && (warm_up.settled || ns < window_ns); i++) {
        ns += calls[i].of[COST_NS];
        operations += calls[i].n;
    }
    plan->operation_ns = ns / operations;
    plan->operations = (uint64_t)ceil(window_ns / plan->operation_ns);
    if (warm_up.settled)
        plan->operations = (uint64_t)fmax(
            (double)plan->operations,
            (double)operations_for_true_mean(calls + first, count - first, &plan->fixed));
    plan->settled = warm_up.settled;
    plan->watched_ns = pilot->ns;
}

/* Calls of n, n / 2, n and n / 2 operations tell that from work that merely varies. */
static bool find_dependence(Pilot *pilot, Plan *plan)
{
    double works[4];
    for (size_t i = 0; i < COUNT_OF(works); i++) {
        if (!call(pilot, plan->n >> i % 2))
            return false;
        const CallCost *last = &VEC_LAST(&pilot->calls);
        works[i] = cost_per_operation(last, &plan->fixed, COST_INSTRUCTIONS) +
                   cost_per_operation(last, &plan->fixed, COST_BYTES) / 8;
    }
    double noise = fabs(works[0] - works[2]) + fabs(works[1] - works[3]);
    plan->depends_on_n = fabs(works[0] - works[1]) > 0.05 * works[0] + 20 * noise;
    return true;
}

static bool fly(Pilot *pilot, double horizon_ns, Plan *plan)
{
    if (!find_fixed_part(pilot, &plan->fixed))
        return false;
    WarmUp warm_up = {0};
    for (unsigned stretch = 1; stretch <= 4 && !warm_up.settled; stretch *= 2) {
        if (!watch(pilot, plan, stretch * horizon_ns, 4 * horizon_ns))
            return false;
        warm_up = warm_up_find(pilot->calls.at, pilot->calls.count, &plan->fixed);
    }
    const CallCost *last = &VEC_LAST(&pilot->calls);
    if (last->of[COST_INSTRUCTIONS] <= plan->fixed.of[COST_INSTRUCTIONS] &&
        last->of[COST_NS] < 2 * plan->fixed.of[COST_NS])
        return ignores_n(pilot->error);
    choose_window(pilot, warm_up, plan);
    return plan->n < 4 || find_dependence(pilot, plan);
}

bool plan_make(Caller *caller, double horizon_ns, Plan *plan, Error *error)
{
    Pilot pilot = {.caller = caller, .error = error};
    *plan = (Plan){.n = 1};
    bool made = fly(&pilot, horizon_ns, plan);
    VEC_FREE(&pilot.calls);
    return made;
}

void plan_match(Plan *a, Plan *b)
{
    enum { MOST_RATIO = 8 };
    if (fmax(a->operation_ns, b->operation_ns) >
        MOST_RATIO * fmin(a->operation_ns, b->operation_ns))
        return;
    a->n = b->n = a->n > b->n ? a->n : b->n;
    a->operations = b->operations = a->operations > b->operations ? a->operations : b->operations;
}

static bool call_until(const Plan *plan, Caller *caller, uint64_t operations, double ns,
                       double costs[COST_KINDS], Error *error)
{
    double sums[COST_KINDS] = {0};
    uint64_t done = 0;
    do {
        CallCost cost = {.n = plan->n};
        if (!caller->call(caller, &cost, error))
            return false;
        done += plan->n;
        /* The fixed part's time is an estimate, whose error would be the same in every run. */
        for (CostKind kind = 0; kind < COST_KINDS; kind++)
            sums[kind] += cost.of[kind] - (kind == COST_NS ? 0 : plan->fixed.of[kind]);
    } while (done < operations || sums[COST_NS] < ns);
    for (CostKind kind = 0; kind < COST_KINDS; kind++)
        costs[kind] = fmax(sums[kind], 0) / (double)done;
    return true;
}

/* Warm-up may end after so many operations or after so much time, so it waits for both. */
bool plan_follow(const Plan *plan, Caller *caller, double costs[COST_KINDS], Error *error)
{
    uint64_t warm_up = plan->warm_up_operations + plan->warm_up_operations / 8;
    bool needs_warm_up = warm_up > 0 || plan->n * plan->operation_ns < LONG_CALL_NS;
    return (!needs_warm_up || call_until(plan, caller, warm_up, plan->warm_up_ns, costs, error)) &&
           call_until(plan, caller, plan->operations, 0, costs, error);
}
