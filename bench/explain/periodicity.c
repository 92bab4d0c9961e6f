/* Whether events come at a regular beat, counted in observations or in time. */
#include "bench/explain/analysis.h"

#include <math.h>

enum { FEWEST_GAPS = 5, MOST_BEATS = 32 };
/* In observations. A whole number of them is too often a multiple of less. */
enum { SHORTEST_PART = 10 };

/*
 * A gap fits if it is this close to a whole number of beats, as one in ten would be by chance. For
 * a beat to be believed, this share of the gaps must fit.
 */
#define BEAT_TOLERANCE 0.05
#define LEAST_FIT 0.75
#define CLEARLY_BETTER_FIT 0.08

typedef struct Beat {
    double period;
    double fit, single; /* the shares of gaps that fit, and that are one beat long */
    double error;       /* of those that fit, on average, in beats */
} Beat;

static Beat try_beat(const double *gaps, size_t count, double period)
{
    Beat beat = {0};
    double beats = 0;
    for (size_t i = 0; i < count; i++) {
        double whole = round(gaps[i] / period), error = fabs(gaps[i] / period - whole);
        if (whole < 1 || whole > MOST_BEATS || error > BEAT_TOLERANCE)
            continue;
        beat.period += gaps[i];
        beats += whole;
        beat.fit++;
        beat.single += whole == 1;
        beat.error += error;
    }
    if (beat.fit == 0)
        return beat;
    return (Beat){beat.period / beats, beat.fit / (double)count, beat.single / (double)count,
                  beat.error / beat.fit};
}

/*
 * The beat that fits best, and the longest of those; its `fit` is 0 if none does. Perhaps no two
 * events fell on neighbouring beats, so parts of a gap are tried too, down to `shortest_part`.
 */
static Beat find_beat(const double *positions, size_t count, double shortest_part)
{
    static const struct {
        double quantile, parts;
    } candidates[] = {{0.5, 1}, {0.25, 1}, {0.1, 1}, {0.1, 2}, {0.1, 3}};
    size_t gap_count = count - 1;
    double *gaps = NEW_ARRAY(double, gap_count);
    for (size_t i = 0; i < gap_count; i++)
        gaps[i] = positions[i + 1] - positions[i];
    stats_sort(gaps, gap_count);
    Beat beat = {0};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        double period =
            gaps[(size_t)(candidates[i].quantile * (double)gap_count)] / candidates[i].parts;
        if (period <= (candidates[i].parts > 1 ? shortest_part : 0))
            continue;
        Beat other = try_beat(gaps, gap_count, period);
        if (other.fit >= LEAST_FIT && other.fit > beat.fit + CLEARLY_BETTER_FIT)
            beat = other;
    }
    free(gaps);
    return beat;
}

Periodicity periodicity_find(const double *indices, const double *times_ns, size_t count)
{
    if (count <= FEWEST_GAPS)
        return (Periodicity){.kind = PERIODICITY_UNKNOWN};
    double observation_ns = (times_ns[count - 1] - times_ns[0]) / (indices[count - 1] - indices[0]);
    Beat by_count = find_beat(indices, count, SHORTEST_PART);
    Beat by_time = find_beat(times_ns, count, SHORTEST_PART * observation_ns);
    /* Any gap is a whole number of single observations, so that beat says nothing by itself. */
    if (by_count.period == 1)
        return (Periodicity){.kind = by_count.single >= LEAST_FIT ? PERIODICITY_RUNS
                                                                  : PERIODICITY_NONE};
    bool count_fits = by_count.fit > 0, time_fits = by_time.fit > 0;
    if (count_fits && (!time_fits || by_count.error <= by_time.error))
        return (Periodicity){PERIODICITY_COUNT, by_count.period, by_count.single < LEAST_FIT};
    if (time_fits)
        return (Periodicity){PERIODICITY_TIME, by_time.period, by_time.single < LEAST_FIT};
    return (Periodicity){.kind = PERIODICITY_NONE};
}
