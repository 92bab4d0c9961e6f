#include "profile/diff.h"

#include <math.h>

/*
 * Two runs of one program differ by their sampling error, and on a shared machine also by a part
 * of their length. A time differs if it is beyond both together, and matters if it is a part of
 * the run.
 */
static const double sampling_deviations = 3;
static const double timed_deviation_ns = 2e6;
static const double drift = 0.25;
static const double least_share = 0.01;

/* Timed executions have no sampling error, but one pre-emption may add some milliseconds. */
static double variance_of(const Profile *profile, double ns)
{
    if (profile->method.shares == SHARES_TIMED || profile->samples == 0)
        return timed_deviation_ns * timed_deviation_ns;
    double period_ns = spent_ns(profile->spent) / (double)profile->samples;
    return fmax(ns, period_ns) * period_ns;
}

static bool time_differs(const Diff *diff, const double ns[VERSIONS])
{
    double variance = 0;
    double whole_ns = 0;
    for (Version side = 0; side < VERSIONS; side++) {
        const Profile *profile = diff->views[side]->profile;
        variance += variance_of(profile, ns[side]);
        whole_ns = fmax(whole_ns, spent_ns(profile->spent));
    }
    double noise_ns = sampling_deviations * sqrt(variance) + drift * fmin(ns[0], ns[1]);
    return fabs(ns[1] - ns[0]) > fmax(noise_ns, least_share * whole_ns);
}

static double distance(const uint64_t counts[VERSIONS])
{
    return fabs((double)counts[1] - (double)counts[0]);
}

static int compare_changes(const void *left, const void *right)
{
    const Change *a = left;
    const Change *b = right;
    if (distance(a->executed) != distance(b->executed))
        return distance(a->executed) > distance(b->executed) ? -1 : 1;
    double a_ns = fabs(a->self_ns[1] - a->self_ns[0]);
    double b_ns = fabs(b->self_ns[1] - b->self_ns[0]);
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    for (Version side = 0; side < VERSIONS; side++)
        if (a->index[side] != b->index[side])
            return a->index[side] < b->index[side] ? -1 : 1;
    return 0;
}

static void find_changes(const Diff *diff, RowKind kind, const Pairs *pairs, Changes *changes)
{
    VEC_EACH (pair, pairs) {
        Change change = {.index = {pair->old, pair->new}, .edited = pair->edited};
        bool chosen = false;
        for (Version side = 0; side < VERSIONS; side++) {
            const View *view = diff->views[side];
            uint32_t index = change.index[side];
            if (index == NO_INDEX)
                continue;
            Row row = view_row(view, kind, index);
            change.count[side] = row.count;
            change.executed[side] = row.totals.executed;
            change.self_ns[side] = spent_ns(row.totals.self);
            chosen |=
                view->chosen_functions[kind == ROW_LINE ? view->profile->lines.at[index].function
                                                        : index];
        }
        change.time_differs = time_differs(diff, change.self_ns);
        bool counts_differ =
            change.executed[0] != change.executed[1] || change.count[0] != change.count[1];
        if (chosen && (counts_differ || change.time_differs))
            VEC_PUSH(changes, change);
    }
    if (changes->count > 0)
        qsort(changes->at, changes->count, sizeof(Change), compare_changes);
}

static void sum_chosen(const View *view, uint64_t *executed, double *ns)
{
    for (size_t i = 0; i < view->profile->functions.count; i++) {
        if (view->chosen_functions[i]) {
            *executed += view->profile->functions.at[i].totals.executed;
            *ns += spent_ns(view->profile->functions.at[i].totals.self);
        }
    }
    if (!view_is_filtered(view))
        *ns = view->whole_ns;
}

void diff_init(Diff *diff, const View *old, const View *new)
{
    *diff = (Diff){.views = {old, new}};
    for (Version side = 0; side < VERSIONS; side++)
        sum_chosen(diff->views[side], &diff->whole.executed[side], &diff->whole.self_ns[side]);
    diff->whole.time_differs = time_differs(diff, diff->whole.self_ns);
    Matching matching;
    matching_init(&matching, old->profile, new->profile);
    find_changes(diff, ROW_FUNCTION, &matching.functions, &diff->functions);
    find_changes(diff, ROW_LINE, &matching.lines, &diff->lines);
    matching_free(&matching);
}

void diff_free(Diff *diff)
{
    VEC_FREE(&diff->functions);
    VEC_FREE(&diff->lines);
}

double diff_growth(double old, double new)
{
    if (old > 0)
        return 100 * (new - old) / old;
    return new > 0 ? INFINITY : 0;
}

const char *change_status(const Change *change)
{
    if (change->index[VERSION_OLD] == NO_INDEX)
        return "added";
    if (change->index[VERSION_NEW] == NO_INDEX)
        return "removed";
    return change->edited ? "edited" : "";
}
