/* From a store to its outliers, their causes and their periodicity. Nothing here prints. */
#pragma once

#include "base/vec.h"
#include "bench/explain/store.h"

/* With fewer, the median and the MAD do not say what is usual. */
enum { FEWEST_OBSERVATIONS = 10 };

typedef struct Outlier {
    uint64_t index;
    double ns, excess_ns;
    double parts[CAUSE_COUNT];      /* whole nanoseconds that add up to the excess */
    Cause cause;                    /* of the greatest part */
    double weight;                  /* how many outliers it stands for */
    const Observation *observation; /* NULL if it seemed usual at the time, and was not examined */
    const Culprit *culprit;         /* the greatest of its cause, or NULL */
} Outlier;

/* A culprit's share of the excess of all outliers. Its amount is for one sighting. */
typedef struct CauseShare {
    Culprit culprit;
    double ns, sightings;
} CauseShare;

typedef struct CauseTotal {
    double ns;
    double outliers; /* of which it is the main cause */
} CauseTotal;

typedef enum PeriodicityKind {
    PERIODICITY_UNKNOWN, /* too few to say */
    PERIODICITY_NONE,
    PERIODICITY_RUNS,  /* they follow each other directly */
    PERIODICITY_COUNT, /* every `period` observations */
    PERIODICITY_TIME,  /* every `period` nanoseconds */
} PeriodicityKind;

typedef struct Periodicity {
    PeriodicityKind kind;
    double period;
    bool skips; /* many beats pass without one */
} Periodicity;

/* Of the observations that are not outliers. */
typedef struct Usual {
    Observation median; /* of each figure by itself */
    uint64_t most_instructions;
} Usual;

typedef struct Analysis {
    const ObservationStore *store;
    double *sorted; /* the store's times */
    bool enough;    /* observations; if not, `causes` and `blames` divide all of their time */
    double median_ns, mad_ns, threshold_ns;
    Usual usual;

    VEC(Outlier) outliers; /* by index */
    double outlier_count, excess_ns, unexamined_count;
    bool sampled;   /* some outliers stand for others */
    bool estimated; /* in some, threads were sampled */
    CauseTotal causes[CAUSE_COUNT];
    Cause ranking[CAUSE_COUNT]; /* greatest first */
    VEC(CauseShare) blames;     /* greatest first */
    Periodicity periodicity;    /* of the large outliers of the main cause */
} Analysis;

/* The store has at least one observation, and outlives the analysis. */
void analysis_make(Analysis *analysis, const ObservationStore *store);
void analysis_free(Analysis *analysis);

/* Splits the excess of `observation` over the median. */
void analysis_split(const Observation *observation, const Usual *usual, double excess_ns,
                    double parts[CAUSE_COUNT]);

/* Of all excess time; 0 if there is none. */
double analysis_share(const Analysis *analysis, double ns);
/* The greatest blame of a cause, or NULL. */
const CauseShare *analysis_blame_of(const Analysis *analysis, Cause cause);

typedef struct Spread {
    double median, mean, p99, p999, max, stddev;
} Spread;

#define CAUSE_BIT(cause) (1U << (cause))
#define ALL_CAUSES (CAUSE_BIT(CAUSE_COUNT) - 1)

/* The distribution, had the causes in `without` added nothing to any outlier. */
Spread analysis_spread(const Analysis *analysis, unsigned without);

/* Of events at these observations and times, both ascending. */
Periodicity periodicity_find(const double *indices, const double *times_ns, size_t count);
