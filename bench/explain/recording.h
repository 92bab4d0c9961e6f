/*
 * What is kept of a run's observations, in bounded memory.
 *
 * Up to a million times are all kept; of more, a uniform sample. Accounts are kept of the slow
 * ones. If those are too many they are thinned by priority sampling, which keeps every large one,
 * and gives each of the others a weight that leaves all totals unbiased.
 */
#pragma once

#include "base/random.h"
#include "base/stats.h"
#include "bench/explain/account.h"

/* An outlier lies more than this many deviations, as the MAD estimates them, above the median. */
#define OUTLIER_DEVIATIONS 3.5

typedef struct RecordingLimits {
    size_t times, slow;
} RecordingLimits;

#define RECORDING_LIMITS ((RecordingLimits){1 << 20, 1 << 16})
enum { KEPT_TYPICAL = 512, KEPT_TRACES = 100 };

typedef struct Timing {
    double ns;
    uint64_t index : 63;
    uint64_t examined : 1; /* it had a chance to be kept among the slow */
} Timing;

typedef struct SlowEntry {
    double priority, size;
    size_t slot;
} SlowEntry;

/* The course of one of the slowest observations. */
typedef struct Trace {
    uint64_t index;
    double ns;
    uint32_t stretch_count;
    bool overflowed;
    Stretch stretches[ACCOUNT_STRETCHES];
} Trace;

typedef struct Recording {
    RecordingLimits limits;
    double resolution_ns;
    Random random;
    Stats all;

    Timing *times;
    size_t time_count;
    Observation *typical; /* a uniform sample of all observations */
    size_t typical_count;

    Observation *slow;
    SlowEntry *slow_heap; /* least priority first */
    size_t slow_count;
    double cutoff; /* the greatest priority that was turned away */

    Trace *traces;
    size_t trace_count;
    double trace_least_ns; /* once there is no room left */

    /* Running estimates, by which the slow ones are told before the end. */
    double median_ns, deviation_ns;
    uint64_t next_estimate;
} Recording;

/* What is wanted of one observation. */
typedef struct Ticket {
    bool wanted;
    SlowEntry slow;      /* if its priority is not 0 */
    size_t typical_slot; /* or KEPT_TYPICAL */
} Ticket;

void recording_init(Recording *recording, RecordingLimits limits, double resolution_ns);
void recording_free(Recording *recording);

/* Counts an observation. If the ticket says that it is wanted, its account must follow. */
Ticket recording_count(Recording *recording, uint64_t index, double ns);
void recording_keep(Recording *recording, const Ticket *ticket, const Account *account);

/* How many observations one of slow_heap stands for. */
double recording_weight(const Recording *recording, const SlowEntry *entry);
/* The MAD of sorted times, floored at the clock's resolution, as a standard deviation. */
double recording_deviation(const Recording *recording, const double *sorted, size_t count);
