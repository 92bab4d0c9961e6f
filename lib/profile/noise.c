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

static double variance_of_a_run(const NoisyTime *time)
{
    return square(noise_spread(time) * mean_of(time));
}

/*
 * The error of sampling shrinks with every run. The rest of a run's variance is the host's doing,
 * and runs that follow each other find it in much the same state, so that shrinks only with every
 * batch.
 */
static double variance_of_the_mean(const NoisyTime *time, double of_a_run)
{
    const Profile *profile = time->profile;
    /* The clock gives the whole, so the greater a share, the less the samples can change it. */
    double sampling = sampling_variance(time) * fmax(1 - share_of(time), 0) / profile->runs;
    return sampling / profile->runs + fmax(of_a_run - sampling, 0) / profile->batches;
}

/* Welch's test. A side without repeats is taken to vary as much as the other, for its size. */
double noise_chance_by_runs(const NoisyTime *old, const NoisyTime *new)
{
    if (!noise_has_repeats(old->profile))
        return noise_chance_by_runs(new, old);
    bool both = noise_has_repeats(new->profile);
    double borrowed = square(noise_spread(old) * fmax(mean_of(old), mean_of(new)));
    double old_variance = variance_of_the_mean(old, variance_of_a_run(old));
    double new_variance = variance_of_the_mean(new, both ? variance_of_a_run(new) : borrowed);
    double freedom = old->profile->runs - 1;
    if (both)
        freedom =
            square(old_variance + new_variance) /
            (square(old_variance) / freedom + square(new_variance) / (new->profile->runs - 1));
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
