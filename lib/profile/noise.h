/* Whether a time changed, judged by the noise that the two profiles themselves measured. */
#pragma once

#include "profile/profile.h"

/* The own time of a line, a function or the whole, over all the runs of a profile. */
typedef struct NoisyTime {
    const Profile *profile;
    double ns;
    double sampling_variance; /* as Totals.self_variance */
    double run_scatter;       /* as Profile.run_scatter */
} NoisyTime;

/* Whether the profile knows how its runs vary. */
static inline bool noise_has_repeats(const Profile *profile)
{
    return profile->runs > 1 && profile->run_scatter > 0;
}

/* The standard deviation of one run's time, as a part of the mean; 0 without repeats. */
double noise_spread(const NoisyTime *time);

/*
 * These give the chance that noise alone makes two means of a run differ so much. The first needs
 * repeats on one side at least. The others know only the error of sampling, and nothing of the
 * host's speed from run to run; `part` is how much of the greater time is held to be the change.
 */
double noise_chance_by_runs(const NoisyTime *old, const NoisyTime *new);
double noise_chance_by_samples(const NoisyTime *old, const NoisyTime *new, double part);
double noise_chance_of_shares(const NoisyTime *old, const NoisyTime *new);
