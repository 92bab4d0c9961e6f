#include "kprof/profile.h"

#include "kprof/phase.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { ENOUGH_SAMPLES = 100 };

void profile_open(KernelProfile *profile, const char *text, uint64_t ktzero, uint64_t tick_ns)
{
    static const StackMetric metrics[] = {
        [METRIC_SAMPLES] = {"samples", "count"}, [METRIC_TIME] = {"wall", "nanoseconds"}};
    *profile = (KernelProfile){.ktzero = ktzero, .tick_ns = tick_ns};
    profile->text = arena_strdup(&profile->arena, text);
    profile->stacks = stacks_new(metrics, COUNT_OF(metrics));
    profile->stacks->program = profile->text;
    profile->stacks->period_ns = (int64_t)tick_ns;
    profile->stacks->default_metric = METRIC_TIME;
}

void profile_free(KernelProfile *profile)
{
    stacks_free(profile->stacks);
    VEC_FREE(&profile->symbols);
    sentences_free(profile->warnings);
    VEC_FREE(&profile->triggers);
    arena_free(&profile->arena);
}

const char *profile_listed_name(const char *symbol, bool handlers)
{
    return !handlers && strncmp(symbol, "op_", strlen("op_")) == 0 ? "xec" : symbol;
}

void profile_add_symbol(KernelProfile *profile, SymbolRow row, uint32_t caller, FrameKind kind)
{
    Stacks *stacks = profile->stacks;
    uint32_t function = stacks_function(stacks, (StackFunction){row.name, row.library, 0, kind});
    uint32_t node = stacks_child(stacks, caller, function, 0);
    stacks_add(stacks, node, METRIC_SAMPLES, (int64_t)row.tally.samples);
    stacks_add(stacks, node, METRIC_TIME, (int64_t)row.tally.ns);
    row.name = stacks->functions.at[function].name;
    row.library = row.library ? stacks->functions.at[function].file : NULL;
    VEC_PUSH(&profile->symbols, row);
    tally_add(&profile->listed, row.tally);
}

static int costlier_first(Tally a, Tally b)
{
    return COMPARE(b.ns, a.ns);
}

static int symbols_by_name(const void *first, const void *second)
{
    const SymbolRow *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->library ? a->library : "", b->library ? b->library : "");
}

static int symbols_by_time(const void *first, const void *second)
{
    int order =
        costlier_first(((const SymbolRow *)first)->tally, ((const SymbolRow *)second)->tally);
    return order ? order : symbols_by_name(first, second);
}

static int triggers_by_place(const void *first, const void *second)
{
    const TriggerRow *a = first, *b = second;
    if (a->phase != b->phase)
        return (int)a->phase - (int)b->phase;
    if (a->cause != b->cause)
        return (int)a->cause - (int)b->cause;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    int order = strcmp(a->file, b->file);
    return order ? order : strcmp(a->function, b->function);
}

static int triggers_by_time(const void *first, const void *second)
{
    const TriggerRow *a = first, *b = second;
    int order = a->phase == b->phase ? costlier_first(a->tally, b->tally) : 0;
    return order ? order : triggers_by_place(first, second);
}

#define MERGE_AND_RANK(rows, by_key, by_time)                                                      \
    do {                                                                                           \
        if ((rows)->count == 0)                                                                    \
            break;                                                                                 \
        qsort((rows)->at, (rows)->count, sizeof *(rows)->at, by_key);                              \
        size_t last = 0;                                                                           \
        for (size_t i = 1; i < (rows)->count; i++)                                                 \
            if (by_key(&(rows)->at[last], &(rows)->at[i]) == 0)                                    \
                tally_add(&(rows)->at[last].tally, (rows)->at[i].tally);                           \
            else                                                                                   \
                (rows)->at[++last] = (rows)->at[i];                                                \
        (rows)->count = last + 1;                                                                  \
        qsort((rows)->at, (rows)->count, sizeof *(rows)->at, by_time);                             \
    } while (0)

void profile_finish(KernelProfile *profile)
{
    MERGE_AND_RANK(&profile->symbols, symbols_by_name, symbols_by_time);
    MERGE_AND_RANK(&profile->triggers, triggers_by_place, triggers_by_time);
    profile->stacks->duration_ns = (int64_t)profile->total.ns;
    uint64_t samples = profile->listed.samples - profile->phases[ACTIVITY_WAITING].samples;
    if (samples < ENOUGH_SAMPLES)
        SAY(&profile->warnings,
            "too few samples to trust: %" PRIu64 "%s, and %d give a share to about 10 "
            "points. Profile a longer run%s.",
            samples, profile->phases[ACTIVITY_WAITING].samples ? " outside waiting" : "",
            ENOUGH_SAMPLES, profile->from_run ? ", or raise --hz" : "");
}

Tally profile_collector(const KernelProfile *profile)
{
    Tally sum = {0};
    for (Activity phase = 0; phase < ACTIVITY_COUNT; phase++)
        if (activity_is_collecting(phase))
            tally_add(&sum, profile->phases[phase]);
    return sum;
}

double share_of(Tally part, Tally whole)
{
    return whole.ns ? (double)part.ns / (double)whole.ns : 0;
}

/*
 * Agresti and Coull's interval, which is not empty for a share that got no sample, with weights:
 * it imagines two more samples inside the part, and two outside.
 */
double share_error(const KernelProfile *profile, Tally part, Tally whole)
{
    if (whole.ns == 0)
        return 1;
    double tick = (double)profile->tick_ns;
    double total = (double)whole.ns + 4 * tick;
    double share = ((double)part.ns + 2 * tick) / total;
    double inside = part.squares + 2 * tick * tick;
    double outside = fmax(0, whole.squares - part.squares) + 2 * tick * tick;
    return 1.96 * sqrt(inside * (1 - share) * (1 - share) + outside * share * share) / total;
}
