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

typedef struct StoreLimits {
    size_t times, slow;
} StoreLimits;

#define STORE_LIMITS ((StoreLimits){1 << 20, 1 << 16})
enum { KEPT_TYPICAL = 512, KEPT_TRACES = 100 };

typedef struct ObservedTime {
    double ns;
    uint64_t index : 63;
    uint64_t examined : 1; /* it had a chance to be kept among the slow */
} ObservedTime;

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

typedef struct ObservationStore {
    StoreLimits limits;
    double resolution_ns;
    Random random;
    Stats all;

    ObservedTime *times;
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
} ObservationStore;

/* What is wanted of one observation. */
typedef struct Ticket {
    bool wanted;
    SlowEntry slow;      /* if its priority is not 0 */
    size_t typical_slot; /* or KEPT_TYPICAL */
} Ticket;

void store_init(ObservationStore *store, StoreLimits limits, double resolution_ns);
void store_free(ObservationStore *store);

/* Counts an observation. If the ticket says that it is wanted, its account must follow. */
Ticket store_count(ObservationStore *store, uint64_t index, double ns);
void store_keep(ObservationStore *store, const Ticket *ticket, const Account *account);

/* How many observations one of slow_heap stands for. */
double store_weight(const ObservationStore *store, const SlowEntry *entry);
/* The MAD of sorted times, floored at the clock's resolution, as a standard deviation. */
double store_deviation(const ObservationStore *store, const double *sorted, size_t count);
