#include "profile/noise.h"

#include "base/stats.h"

#include <math.h>

static double square(double value)
{
    return value * value;
}

static double mean_of(const NoisyTime *time)
{
    return time->ns / time->profile->runs;
}

static double share_of(const NoisyTime *time)
{
    return time->ns / fmax(spent_ns(time->profile->spent), 1);
}

/* No time is known to better than one sample, and a run without any counts as one. */
static double sampling_variance(const NoisyTime *time)
{
    const Profile *profile = time->profile;
    double period_ns = spent_ns(profile->spent) / fmax((double)profile->samples, profile->runs);
    return fmax(time->sampling_variance, fmax(time->ns, period_ns) * period_ns);
}

double noise_spread(const NoisyTime *time)
{
    if (!noise_has_repeats(time->profile) || time->ns <= 0)
        return 0;
    return sqrt(time->run_scatter / (time->profile->runs - 1)) / mean_of(time);
}

/*
 * A few runs may agree by luck, but not more closely than sampling allows. The clock gives the
 * whole, so samples only divide it, and the greater a share, the less they can change it.
 */
static double variance_of_a_run(const NoisyTime *time)
{
    double runs = time->profile->runs;
    double least = sampling_variance(time) * fmax(1 - share_of(time), 0) / runs;
    return noise_has_repeats(time->profile) ? fmax(time->run_scatter / (runs - 1), least) : least;
}

/* Welch's test. A side without repeats is taken to vary as much as the other, for its size. */
double noise_chance_by_runs(const NoisyTime *old, const NoisyTime *new)
{
    if (!noise_has_repeats(old->profile))
        return noise_chance_by_runs(new, old);
    double old_runs = old->profile->runs, new_runs = new->profile->runs;
    double old_variance = variance_of_a_run(old) / old_runs;
    double new_variance = variance_of_a_run(new) / new_runs;
    double freedom = old_runs - 1;
    if (noise_has_repeats(new->profile)) {
        freedom = square(old_variance + new_variance) /
                  (square(old_variance) / freedom + square(new_variance) / (new_runs - 1));
    } else {
        double borrowed = fmax(variance_of_a_run(old), square(noise_spread(old) * mean_of(new)));
        new_variance = fmax(new_variance, borrowed / new_runs);
    }
    double error = sqrt(old_variance + new_variance);
    return error > 0 ? stats_student_p((mean_of(new) - mean_of(old)) / error, freedom) : 1;
}

static double normal_p(double distance, double variance)
{
    return variance > 0 ? erfc(fabs(distance) / sqrt(2 * variance)) : 1;
}

double noise_chance_by_samples(const NoisyTime *old, const NoisyTime *new, double part)
{
    double distance =
        fmin(fabs(mean_of(new) - mean_of(old)), part * fmax(mean_of(old), mean_of(new)));
    return normal_p(distance, sampling_variance(old) / square(old->profile->runs) +
                                  sampling_variance(new) / square(new->profile->runs));
}

static double share_variance(const NoisyTime *time)
{
    double whole_ns = fmax(spent_ns(time->profile->spent), 1);
    /* A share near the whole is as sure as the rest is, and that too is not surer than a sample. */
    NoisyTime rest = {time->profile, .ns = whole_ns - time->ns};
    return (sampling_variance(time) * square(1 - share_of(time)) +
            sampling_variance(&rest) * square(share_of(time))) /
           square(whole_ns);
}

double noise_chance_of_shares(const NoisyTime *old, const NoisyTime *new)
{
    return normal_p(share_of(new) - share_of(old), share_variance(old) + share_variance(new));
}
