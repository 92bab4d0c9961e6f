/* What kprof reports, whether it came from a run or from a dump. */
#pragma once

#include "heap/gc.h"
#include "heap/statistics.h"
#include "report/sentences.h"
#include "report/stacks.h"

typedef struct Tally {
    uint64_t samples, ns;
    double squares; /* of the weights of the samples that chance placed */
} Tally;

typedef struct SymbolRow {
    const char *name;
    const char *library; /* NULL for the kernel's own text */
    Tally tally;
} SymbolRow;

/* A Limbo line at which one phase of the collector ran, for one cause. */
typedef struct TriggerRow {
    Activity phase;
    GcCause cause;
    const char *file, *function; /* the module's name, if it has no symbols; "" for no thread */
    uint32_t line;               /* or 0 */
    Tally tally;
} TriggerRow;

enum { METRIC_SAMPLES, METRIC_TIME };

typedef struct KernelProfile {
    Arena arena;
    const char *text; /* the path of the kernel */
    uint64_t ktzero, tick_ns;
    Tally total, outside;
    Tally listed; /* the whole of the table of symbols */
    VEC(SymbolRow) symbols;
    Sentences warnings;
    Stacks *stacks;

    bool from_run, partial; /* and so has what follows */
    Tally phases[ACTIVITY_COUNT];
    VEC(TriggerRow) triggers;
    HeapStatistics heap; /* its collector_ns is without the time off the processor */
} KernelProfile;

void profile_open(KernelProfile *profile, const char *text, uint64_t ktzero, uint64_t tick_ns);
void profile_free(KernelProfile *profile);

static inline void tally_add(Tally *sum, Tally part)
{
    sum->samples += part.samples;
    sum->ns += part.ns;
    sum->squares += part.squares;
}

/* The name under which a symbol of the kernel is listed: `xec` for any handler, unless asked. */
const char *profile_listed_name(const char *symbol, bool handlers);
/* Copies the names, and adds the symbol as a frame below `caller` in the stacks. */
void profile_add_symbol(KernelProfile *profile, SymbolRow row, uint32_t caller, FrameKind kind);
/* Merges equal rows, puts the costliest first, and warns of too few samples. */
void profile_finish(KernelProfile *profile);

Tally profile_collector(const KernelProfile *profile);
double share_of(Tally part, Tally whole);
/* Half the width of the share's 95% confidence interval. */
double share_error(const KernelProfile *profile, Tally part, Tally whole);
