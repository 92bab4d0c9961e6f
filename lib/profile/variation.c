#include "profile/variation.h"

#include "profile/times.h"

#include <math.h>

/* Fewer calls have no usual length; and slow calls matter only if they are a part of the run. */
enum { LEAST_CALLS = 30, LEAST_RATIO = 20, LEAST_LONGEST_NS = 50000 };
static const double least_share = 0.02;

/* The calls of such a function differ by design, with their depth. */
static bool *find_recursive(const Profile *profile)
{
    bool *recursive = NEW_ARRAY(bool, profile->functions.count);
    VEC_EACH (call, &profile->calls)
        recursive[call->callee] |=
            profile->instructions.at[call->instruction].function == call->callee;
    return recursive;
}

/* How much time the calls beyond `limit_ns` took together. */
static double time_beyond(const Times *times, double limit_ns)
{
    double ns = 0;
    for (uint32_t i = 0; i < times->bucket_count; i++)
        if (times->buckets[i].low_ns >= limit_ns)
            ns += times->buckets[i].low_ns * times->buckets[i].weight;
    return ns;
}

/* Gives the time at stake, or 0 if the calls are steady. */
static double judge(const Profile *profile, Variation *variation)
{
    const ProfileFunction *function = &profile->functions.at[variation->function];
    const Times *calls = &function->times;
    variation->longest_ns = calls->max_ns;
    for (uint32_t i = 0; i < function->totals.instructions; i++) {
        const Times *own = &profile->instructions.at[function->first_instruction + i].times;
        variation->longest_ns = fmax(variation->longest_ns, own->max_ns);
    }
    variation->usual_ns = calls->bucket_count > 0
                              ? times_percentile(calls, 0.5)
                              : spent_ns(function->totals.total) / (double)function->calls;
    double limit_ns = LEAST_RATIO * fmax(variation->usual_ns, profile->method.resolution_ns);
    if (variation->longest_ns < fmax(limit_ns, LEAST_LONGEST_NS))
        return 0;
    if (profile_leaves_out_host(profile))
        return fmax(variation->longest_ns, time_beyond(calls, limit_ns));
    /* A busy host holds up every function alike, which is no news about this one. */
    double expected_ns = fmin(profile->descheduled_ns,
                              2 * profile_busy_share(profile) * spent_ns(function->totals.total));
    return fmax(variation->longest_ns, time_beyond(calls, limit_ns)) - expected_ns;
}

Variation variation_find(const View *view)
{
    const Profile *profile = view->profile;
    bool *recursive = find_recursive(profile);
    Variation worst = {.function = NO_INDEX};
    double most_ns = view->whole_ns * least_share;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        if (!view->chosen_functions[i] || recursive[i] ||
            profile->functions.at[i].calls < (uint64_t)LEAST_CALLS * profile->runs)
            continue;
        Variation candidate = {.function = i};
        double ns = judge(profile, &candidate);
        if (ns > most_ns) {
            most_ns = ns;
            worst = candidate;
        }
    }
    free(recursive);
    return worst;
}
