/* What changed between two profiles: exactly in counts, and within noise in times. */
#pragma once

#include "profile/match.h"
#include "profile/view.h"

typedef enum Version { VERSION_OLD, VERSION_NEW, VERSIONS } Version;

/* Of a function, a line, or the whole. A side that lacks it has NO_INDEX and zeros. */
typedef struct Change {
    uint32_t index[VERSIONS];
    bool edited;
    uint64_t count[VERSIONS]; /* calls, or executions of the line */
    uint64_t executed[VERSIONS];
    double self_ns[VERSIONS];
    bool time_differs; /* by more than noise would explain */
} Change;

typedef VEC(Change) Changes;

typedef struct Diff {
    const View *views[VERSIONS];
    Change whole; /* of what -m and --function chose */
    /* Those that changed and were chosen: greatest change of instructions first, then of time. */
    Changes functions, lines;
} Diff;

void diff_init(Diff *diff, const View *old, const View *new);
void diff_free(Diff *diff);

/* In percent of the old; infinite if something came of nothing. */
double diff_growth(double old, double new);
/* The side that names it: the new one, unless it is gone. */
static inline Version change_side(const Change *change)
{
    return change->index[VERSION_NEW] == NO_INDEX ? VERSION_OLD : VERSION_NEW;
}

/* "added", "removed", "edited", or "" for one that only has other figures. */
const char *change_status(const Change *change);
