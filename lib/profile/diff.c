#include "profile/diff.h"

#include <math.h>

/* How often a table may show a change of time where there is none. */
static const double false_alarms = 0.01;

static double per_run(const Diff *diff, Version side, double figure)
{
    return diff->per_run ? figure / diff->views[side]->profile->runs : figure;
}

static void set_side(const Diff *diff, Change *change, Version side, const Totals *totals)
{
    const uint64_t work[COUNTERS] = {totals->executed, totals->work.allocated_bytes,
                                     totals->work.moved_bytes};
    for (Counter counter = 0; counter < diff->counters; counter++)
        change->work[counter][side] = per_run(diff, side, (double)work[counter]);
    change->self_ns[side] = per_run(diff, side, spent_ns(totals->self));
}

/* By what part the counted work moved in the direction of the time. */
static double explained_part(const Change *change)
{
    double sums[VERSIONS] = {0};
    for (Counter counter = 0; counter < COUNTERS; counter++)
        for (Version side = 0; side < VERSIONS; side++)
            sums[side] += change->work[counter][side];
    bool is_slower = change->self_ns[VERSION_NEW] > change->self_ns[VERSION_OLD];
    return sums[is_slower] > sums[!is_slower] ? 1 - sums[!is_slower] / sums[is_slower] : 0;
}

/*
 * `tests` is the number of times that are judged together. Without repeats, the host's speed may
 * explain any difference, so a time counts as changed only where the exact work bears it out.
 */
static TimeVerdict judge_time(const Diff *diff, const Change *change,
                              const NoisyTime times[VERSIONS], double tests)
{
    const NoisyTime *old = &times[VERSION_OLD], *new = &times[VERSION_NEW];
    double level = false_alarms / tests;
    if (diff->has_repeats)
        return noise_chance_by_runs(old, new) < level ? TIME_DIFFERS : TIME_WITHIN_NOISE;
    if (noise_chance_by_samples(old, new, explained_part(change)) < level)
        return TIME_DIFFERS;
    bool stands_out =
        noise_chance_by_samples(old, new, 1) < level && noise_chance_of_shares(old, new) < level;
    return stands_out || change == &diff->whole ? TIME_UNSURE : TIME_WITHIN_NOISE;
}

static double distance(const double figures[VERSIONS])
{
    return fabs(figures[VERSION_NEW] - figures[VERSION_OLD]);
}

static int compare_changes(const void *left, const void *right)
{
    const Change *a = left;
    const Change *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    if (distance(a->self_ns) != distance(b->self_ns))
        return distance(a->self_ns) > distance(b->self_ns) ? -1 : 1;
    for (Version side = 0; side < VERSIONS; side++)
        if (a->index[side] != b->index[side])
            return a->index[side] < b->index[side] ? -1 : 1;
    return 0;
}

/* Gives whether -m and --function chose it on either side. */
static bool measure(const Diff *diff, RowKind kind, const Pair *pair, Change *change,
                    NoisyTime times[VERSIONS])
{
    *change = (Change){.index = {pair->old, pair->new}, .edited = pair->edited};
    bool chosen = false;
    for (Version side = 0; side < VERSIONS; side++) {
        const View *view = diff->views[side];
        const Profile *profile = view->profile;
        uint32_t index = change->index[side];
        times[side] = (NoisyTime){.profile = profile};
        if (index == NO_INDEX)
            continue;
        Row row = view_row(view, kind, index);
        set_side(diff, change, side, &row.totals);
        change->count[side] = per_run(diff, side, (double)row.count);
        times[side] = (NoisyTime){profile, spent_ns(row.totals.self), row.totals.self_variance,
                                  kind == ROW_LINE ? profile->lines.at[index].run_scatter
                                                   : profile->functions.at[index].run_scatter};
        chosen |= kind == ROW_LINE ? view_chooses_line(view, &(SourceLine){.measured = index})
                                   : view->chosen_functions[index];
    }
    return chosen;
}

static void find_changes(const Diff *diff, RowKind kind, const Pairs *pairs, Changes *changes)
{
    Change change;
    NoisyTime times[VERSIONS];
    double tests = 0;
    VEC_EACH (pair, pairs)
        tests += measure(diff, kind, pair, &change, times) && times[0].ns + times[1].ns > 0;
    VEC_EACH (pair, pairs) {
        if (!measure(diff, kind, pair, &change, times))
            continue;
        change.time = judge_time(diff, &change, times, fmax(tests, 1));
        for (Counter counter = 0; counter < COUNTERS; counter++) {
            const double *whole = diff->whole.work[counter];
            change.weight =
                fmax(change.weight, distance(change.work[counter]) / fmax(whole[0] + whole[1], 1));
        }
        if (change.weight > 0 || distance(change.count) > 0 || change.time != TIME_WITHIN_NOISE)
            VEC_PUSH(changes, change);
    }
    if (changes->count > 0)
        qsort(changes->at, changes->count, sizeof(Change), compare_changes);
}

static void find_native_changes(const Diff *diff, const NativeParts *old, const NativeParts *new,
                                Changes *changes)
{
    const NativeParts *sides[VERSIONS] = {old, new};
    NativeParts names = {0};
    Map known = {0};
    for (Version side = 0; side < VERSIONS; side++) {
        VEC_EACH (part, sides[side]) {
            uint32_t row = native_part(&names, &known, part->name, part->library);
            if (row == changes->count)
                VEC_PUSH(changes, (Change){.index = {NO_INDEX, NO_INDEX}, .part = part});
            changes->at[row].index[side] = (uint32_t)(part - sides[side]->at);
            changes->at[row].self_ns[side] = per_run(diff, side, part->self.ns);
        }
    }
    changes->count = 0;
    for (Change *change = changes->at; change && change < changes->at + names.count; change++) {
        NoisyTime times[VERSIONS];
        for (Version side = 0; side < VERSIONS; side++) {
            NativePart part = change->index[side] == NO_INDEX
                                  ? (NativePart){0}
                                  : sides[side]->at[change->index[side]];
            times[side] = (NoisyTime){diff->views[side]->profile, part.self.ns, part.self.squares,
                                      part.run_scatter};
        }
        change->time = judge_time(diff, change, times, (double)names.count);
        if (change->time != TIME_WITHIN_NOISE)
            changes->at[changes->count++] = *change;
    }
    if (changes->count > 0)
        qsort(changes->at, changes->count, sizeof(Change), compare_changes);
    map_free(&known);
    VEC_FREE(&names);
}

static NoisyTime sum_chosen(Diff *diff, Version side)
{
    const View *view = diff->views[side];
    const Profile *profile = view->profile;
    Totals sum = {0};
    /* Functions may all be slow in the same runs, so their deviations are taken to add up. */
    double deviation = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const ProfileFunction *function = &profile->functions.at[i];
        if (!view->chosen_functions[i])
            continue;
        sum.executed += function->totals.executed;
        sum.work.allocated_bytes += function->totals.work.allocated_bytes;
        sum.work.moved_bytes += function->totals.work.moved_bytes;
        sum.self_variance += function->totals.self_variance;
        spent_add(&sum.self, function->totals.self);
        deviation += sqrt(function->run_scatter);
    }
    bool is_all = !view_is_filtered(view);
    if (is_all)
        sum.self = profile->spent;
    set_side(diff, &diff->whole, side, &sum);
    return (NoisyTime){profile, spent_ns(sum.self), sum.self_variance,
                       is_all ? profile->run_scatter : deviation * deviation};
}

static uint32_t function_at(const Profile *profile, uint32_t instruction)
{
    return instruction == NO_INDEX ? NO_INDEX : profile->instructions.at[instruction].function;
}

/* Threads are known by the function that they began in. All that have no match count as one. */
static void find_deaths(Diff *diff, const Pairs *functions)
{
    const View *view = diff->views[VERSION_NEW];
    Map pairs[VERSIONS] = {0};
    VEC_EACH (pair, functions) {
        if (pair->old != NO_INDEX && pair->new != NO_INDEX) {
            map_put(&pairs[VERSION_OLD], pair->old, (uint32_t)(pair - functions->at));
            map_put(&pairs[VERSION_NEW], pair->new, (uint32_t)(pair - functions->at));
        }
    }
    double *more = NEW_ARRAY(double, functions->count + 1);
    for (Version side = 0; side < VERSIONS; side++) {
        const Profile *profile = diff->views[side]->profile;
        double other_runs = diff->views[!side]->profile->runs;
        VEC_EACH (dead, &profile->threading.dead) {
            uint32_t pair = map_get(&pairs[side], function_at(profile, dead->origin.entry));
            more[LEAST(pair, functions->count)] +=
                (side == VERSION_NEW ? 1 : -1) * (double)dead->threads * other_runs;
        }
    }
    VEC_EACH (dead, &view->profile->threading.dead) {
        uint32_t pair =
            map_get(&pairs[VERSION_NEW], function_at(view->profile, dead->origin.entry));
        if (more[LEAST(pair, functions->count)] > 0 &&
            (view_chooses_instruction(view, dead->origin.entry) ||
             view_chooses_instruction(view, dead->instruction)))
            VEC_PUSH(&diff->deaths, dead);
    }
    free(more);
    map_free(&pairs[VERSION_OLD]);
    map_free(&pairs[VERSION_NEW]);
}

void diff_init(Diff *diff, const View *old, const View *new)
{
    /* The first release counted neither bytes nor deaths. */
    bool knows_all = !old->profile->method.timed_means && !new->profile->method.timed_means;
    /* A dump, and what the first release of kprof saved, have only a native part. */
    bool has_code = old->profile->modules.count > 0 && new->profile->modules.count > 0;
    *diff =
        (Diff){.views = {old, new},
               .per_run = old->profile->runs != new->profile->runs,
               .has_repeats = noise_has_repeats(old->profile) || noise_has_repeats(new->profile),
               .counters = knows_all ? COUNTERS : COUNTER_EXECUTED + 1};
    diff->counters = has_code ? diff->counters : 0;
    NoisyTime times[VERSIONS] = {sum_chosen(diff, VERSION_OLD), sum_chosen(diff, VERSION_NEW)};
    diff->whole.time = judge_time(diff, &diff->whole, times, 1);
    diff->spread = fmax(noise_spread(&times[VERSION_OLD]), noise_spread(&times[VERSION_NEW]));
    matching_init(&diff->matching, old->profile, new->profile);
    if (has_code) {
        find_changes(diff, ROW_FUNCTION, &diff->matching.functions, &diff->functions);
        find_changes(diff, ROW_LINE, &diff->matching.lines, &diff->lines);
    }
    if (!old->profile->method.timed_means)
        find_deaths(diff, &diff->matching.functions);
    const ProfileNative *before = &old->profile->native, *after = &new->profile->native;
    if (before->text && after->text)
        find_native_changes(diff, &before->symbols, &after->symbols, &diff->symbols);
    if (before->phases.count > 0 && after->phases.count > 0)
        find_native_changes(diff, &before->phases, &after->phases, &diff->phases);
}

void diff_free(Diff *diff)
{
    matching_free(&diff->matching);
    VEC_FREE(&diff->functions);
    VEC_FREE(&diff->lines);
    VEC_FREE(&diff->symbols);
    VEC_FREE(&diff->phases);
    VEC_FREE(&diff->deaths);
}

double diff_growth(const double figures[VERSIONS])
{
    double old = figures[VERSION_OLD], new = figures[VERSION_NEW];
    if (old > 0)
        return 100 * (new - old) / old;
    return new > 0 ? INFINITY : 0;
}

const char *change_status(const Change *change)
{
    /* A symbol that got no sample may still be there. */
    if (change->part)
        return "";
    if (change->index[VERSION_OLD] == NO_INDEX)
        return "added";
    if (change->index[VERSION_NEW] == NO_INDEX)
        return "removed";
    return change->edited ? "edited" : "";
}
