/* What changed between two profiles: exactly in counts, and within noise in times. */
#pragma once

#include "profile/match.h"
#include "profile/noise.h"
#include "profile/view.h"

typedef enum Version { VERSION_OLD, VERSION_NEW, VERSIONS } Version;

/* The kinds of work that a run counts exactly. */
typedef enum Counter { COUNTER_EXECUTED, COUNTER_ALLOCATED, COUNTER_MOVED, COUNTERS } Counter;

typedef enum TimeVerdict {
    TIME_WITHIN_NOISE,
    TIME_UNSURE, /* beyond the error of sampling, but there are no repeats to judge it by */
    TIME_DIFFERS,
} TimeVerdict;

/* Of a function, a line, or the whole. A side that lacks it has NO_INDEX and zeros. */
typedef struct Change {
    uint32_t index[VERSIONS];
    const NativePart *part; /* if it is of a native symbol or a phase */
    bool edited;
    double count[VERSIONS]; /* calls, or executions of the line */
    double work[COUNTERS][VERSIONS];
    double self_ns[VERSIONS];
    TimeVerdict time;
    double weight; /* the greatest part of a counter's whole by which it changed */
} Change;

typedef VEC(Change) Changes;

typedef struct Diff {
    const View *views[VERSIONS];
    Matching matching;
    bool per_run;     /* the sides have different numbers of runs, so figures are means of a run */
    bool has_repeats; /* on one side at least */
    Counter counters; /* those before it are known on both sides */
    Change whole;     /* of what -m and --function chose */
    double spread;    /* of its time from run to run, as a part of it: the greater side's */
    /* Those that changed and were chosen: greatest change of work first, then of time. */
    Changes functions, lines;
    Changes symbols, phases; /* if both profiles are kprof's */
    /* The new run's, where more of the threads that began in their function died than before. */
    VEC(const ProfileDeadThreads *) deaths;
} Diff;

void diff_init(Diff *diff, const View *old, const View *new);
void diff_free(Diff *diff);

/* In percent of the old; infinite if something came of nothing. */
double diff_growth(const double figures[VERSIONS]);
/* The side that names it: the new one, unless it is gone. */
static inline Version change_side(const Change *change)
{
    return change->index[VERSION_NEW] == NO_INDEX ? VERSION_OLD : VERSION_NEW;
}

/* "added", "removed", "edited", or "" for one that only has other figures. */
const char *change_status(const Change *change);
