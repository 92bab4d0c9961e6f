#include "bench/explain/analysis.h"

#include <math.h>

/*
 * Running time is work only as far as the extra instructions and bytes can have taken it, lest a
 * chance gap, or cache misses all through, be blamed on a few instructions. An observation that ran
 * more instructions than any usual one took another path. That path may have a slower pace of its
 * own, and may call builtins that take any time.
 */
#define PACE_MARGIN 4.0
#define SLOWEST_BYTE_NS 4.0

static double pace_of(const Observation *observation)
{
    return observation->parts[CAUSE_WORK] / fmax((double)observation->instructions, 1);
}

static double most_work(const Observation *observation, const Usual *usual)
{
    const Observation *median = &usual->median;
    double pace = PACE_MARGIN * pace_of(median), builtin_ns = 0;
    if (observation->instructions > usual->most_instructions) {
        pace = fmax(pace, fmin(PACE_MARGIN * pace_of(observation), CACHE_MISS_NS));
        builtin_ns = fmax(observation->builtin_ns - median->builtin_ns, 0);
    }
    return fmax((double)observation->instructions - (double)median->instructions, 0) * pace +
           fmax((double)observation->bytes - (double)median->bytes, 0) * SLOWEST_BYTE_NS +
           fmax(observation->loading_ns - median->loading_ns, 0) + builtin_ns;
}

void analysis_split(const Observation *observation, const Usual *usual, double excess_ns,
                    double parts[CAUSE_COUNT])
{
    double sum = 0;
    for (Cause cause = 0; cause < CAUSE_WORK; cause++)
        sum += parts[cause] = fmax(observation->parts[cause] - usual->median.parts[cause], 0);
    /* One cause may have displaced the usual time of another, as a collector does a wait. */
    double scale = sum > excess_ns ? excess_ns / sum : 1, left = excess_ns;
    for (Cause cause = 0; cause < CAUSE_WORK; cause++)
        left -= parts[cause] = fmin(round(parts[cause] * scale), left);
    parts[CAUSE_WORK] = fmin(left, round(most_work(observation, usual)));
    parts[CAUSE_UNEXPLAINED] = left - parts[CAUSE_WORK];
}

static void find_threshold(Analysis *analysis)
{
    const ObservationStore *store = analysis->store;
    size_t count = store->time_count;
    analysis->sorted = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        analysis->sorted[i] = store->times[i].ns;
    stats_sort(analysis->sorted, count);
    double deviation = store_deviation(store, analysis->sorted, count);
    analysis->median_ns = round(stats_median(analysis->sorted, count));
    analysis->mad_ns = deviation / MAD_TO_STDDEV;
    analysis->threshold_ns = analysis->median_ns + OUTLIER_DEVIATIONS * deviation;
}

enum { FIGURE_LOADING = CAUSE_COUNT, FIGURE_BUILTIN, FIGURE_INSTRUCTIONS, FIGURE_BYTES };

static double usual_figure(const Analysis *analysis, unsigned figure, double quantile)
{
    double values[KEPT_TYPICAL];
    size_t count = 0;
    for (size_t i = 0; i < analysis->store->typical_count; i++) {
        const Observation *each = &analysis->store->typical[i];
        if (each->ns <= analysis->threshold_ns)
            values[count++] = figure == FIGURE_LOADING        ? each->loading_ns
                              : figure == FIGURE_BUILTIN      ? each->builtin_ns
                              : figure == FIGURE_INSTRUCTIONS ? (double)each->instructions
                              : figure == FIGURE_BYTES        ? (double)each->bytes
                                                              : each->parts[figure];
    }
    stats_sort(values, count);
    return stats_quantile(values, count, quantile);
}

static void find_usual(Analysis *analysis)
{
    Observation *usual = &analysis->usual.median;
    analysis->usual.most_instructions = (uint64_t)usual_figure(analysis, FIGURE_INSTRUCTIONS, 1);
    usual->ns = analysis->median_ns;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        usual->parts[cause] = usual_figure(analysis, cause, 0.5);
    usual->loading_ns = usual_figure(analysis, FIGURE_LOADING, 0.5);
    usual->builtin_ns = usual_figure(analysis, FIGURE_BUILTIN, 0.5);
    usual->instructions = (uint64_t)usual_figure(analysis, FIGURE_INSTRUCTIONS, 0.5);
    usual->bytes = (uint64_t)usual_figure(analysis, FIGURE_BYTES, 0.5);
}

static void add_outlier(Analysis *analysis, Outlier outlier)
{
    outlier.excess_ns = outlier.ns - analysis->median_ns;
    if (outlier.observation)
        analysis_split(outlier.observation, &analysis->usual, outlier.excess_ns, outlier.parts);
    else
        outlier.parts[CAUSE_UNEXPLAINED] = outlier.excess_ns;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        analysis->causes[cause].ns += outlier.parts[cause] * outlier.weight;
        if (outlier.parts[cause] > outlier.parts[outlier.cause])
            outlier.cause = cause;
    }
    analysis->causes[outlier.cause].outliers += outlier.weight;
    analysis->outlier_count += outlier.weight;
    analysis->excess_ns += outlier.excess_ns * outlier.weight;
    analysis->unexamined_count += outlier.observation ? 0 : outlier.weight;
    analysis->sampled |= outlier.weight > 1;
    analysis->estimated |= outlier.observation && outlier.observation->estimated;
    VEC_PUSH(&analysis->outliers, outlier);
}

static int by_index(const void *a, const void *b)
{
    const Outlier *x = a, *y = b;
    return COMPARE(x->index, y->index);
}

static double time_weight(const ObservationStore *store)
{
    return (double)store->all.count / (double)store->time_count;
}

static void find_outliers(Analysis *analysis)
{
    const ObservationStore *store = analysis->store;
    for (size_t i = 0; i < store->slow_count; i++) {
        const Observation *slow = &store->slow[store->slow_heap[i].slot];
        if (slow->ns > analysis->threshold_ns)
            add_outlier(analysis, (Outlier){.index = slow->index,
                                            .ns = slow->ns,
                                            .weight = store_weight(store, &store->slow_heap[i]),
                                            .observation = slow});
    }
    for (const ObservedTime *time = store->times; time < store->times + store->time_count; time++)
        if (time->ns > analysis->threshold_ns && !time->examined)
            add_outlier(
                analysis,
                (Outlier){.index = time->index, .ns = time->ns, .weight = time_weight(store)});
    if (analysis->outliers.count > 0)
        qsort(analysis->outliers.at, analysis->outliers.count, sizeof(Outlier), by_index);
}

typedef __typeof__(((Analysis *)NULL)->blames) Blames;

static int by_culprit(const void *a, const void *b)
{
    return culprit_compare(&((const CauseShare *)a)->culprit, &((const CauseShare *)b)->culprit);
}

static int by_time_descending(const void *a, const void *b)
{
    const CauseShare *x = a, *y = b;
    return x->ns != y->ns ? COMPARE(y->ns, x->ns) : by_culprit(a, b);
}

static void add_blame(Blames *blames, const Culprit *culprit, double ns, double weight)
{
    CauseShare blame = {.culprit = *culprit, .ns = ns * weight, .sightings = weight};
    if (culprit->cause != CAUSE_THREAD)
        blame.culprit.amount = (uint64_t)((double)culprit->amount * weight + 0.5);
    VEC_PUSH(blames, blame);
}

/* Leaves one of each, in the order of by_culprit. */
static void merge_blames(Blames *blames)
{
    if (blames->count == 0)
        return;
    qsort(blames->at, blames->count, sizeof(CauseShare), by_culprit);
    CauseShare *last = blames->at;
    for (const CauseShare *next = last + 1; next < blames->at + blames->count; next++)
        if (by_culprit(last, next) == 0) {
            culprit_merge(&last->culprit, &next->culprit, 1);
            last->ns += next->ns;
            last->sightings += next->sightings;
        } else
            *++last = *next;
    blames->count = (size_t)(last + 1 - blames->at);
}

/* What each culprit takes of a usual observation, on average. */
static Blames usual_blames(const Analysis *analysis)
{
    Blames blames = {0};
    double count = 0;
    for (size_t i = 0; i < analysis->store->typical_count; i++) {
        const Observation *each = &analysis->store->typical[i];
        if (each->ns > analysis->threshold_ns)
            continue;
        count++;
        for (size_t c = 0; c < each->culprit_count; c++)
            add_blame(&blames, &each->culprits[c], each->culprits[c].ns, 1);
    }
    merge_blames(&blames);
    VEC_EACH (blame, &blames)
        blame->ns /= count;
    return blames;
}

static double beyond_usual(const Blames *usual, const Culprit *culprit)
{
    CauseShare key = {.culprit = *culprit};
    const CauseShare *found =
        usual->count > 0 ? bsearch(&key, usual->at, usual->count, sizeof key, by_culprit) : NULL;
    return fmax(culprit->ns - (found ? found->ns : 0), 0);
}

/* Shares out each part among its culprits, by how far each is beyond its usual time. */
static void blame_outlier(Analysis *analysis, Outlier *outlier, const Blames *usual)
{
    const Observation *observation = outlier->observation;
    double beyond[KEPT_CULPRITS], sums[CAUSE_COUNT] = {0}, greatest = 0;
    for (size_t i = 0; i < observation->culprit_count; i++) {
        beyond[i] = beyond_usual(usual, &observation->culprits[i]);
        sums[observation->culprits[i].cause] += beyond[i];
    }
    for (size_t i = 0; i < observation->culprit_count; i++) {
        const Culprit *culprit = &observation->culprits[i];
        double part = outlier->parts[culprit->cause];
        if (beyond[i] == 0 || part == 0)
            continue;
        add_blame(&analysis->blames, culprit, beyond[i] * fmin(part / sums[culprit->cause], 1),
                  outlier->weight);
        if (culprit->cause == outlier->cause && beyond[i] > greatest) {
            greatest = beyond[i];
            outlier->culprit = culprit;
        }
    }
}

static void blame_outliers(Analysis *analysis)
{
    Blames usual = usual_blames(analysis);
    VEC_EACH (outlier, &analysis->outliers)
        if (outlier->observation)
            blame_outlier(analysis, outlier, &usual);
    VEC_FREE(&usual);
}

/* With too few observations for outliers, it can still be said where their time went. */
static void divide_all_time(Analysis *analysis)
{
    for (size_t i = 0; i < analysis->store->typical_count; i++) {
        const Observation *each = &analysis->store->typical[i];
        analysis->estimated |= each->estimated;
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
            analysis->causes[cause].ns += each->parts[cause];
            analysis->excess_ns += each->parts[cause];
        }
        for (size_t c = 0; c < each->culprit_count; c++)
            add_blame(&analysis->blames, &each->culprits[c], each->culprits[c].ns, 1);
    }
}

static void rank(Analysis *analysis)
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        size_t at = cause;
        for (;
             at > 0 && analysis->causes[analysis->ranking[at - 1]].ns < analysis->causes[cause].ns;
             at--)
            analysis->ranking[at] = analysis->ranking[at - 1];
        analysis->ranking[at] = cause;
    }
    merge_blames(&analysis->blames);
    VEC_EACH (blame, &analysis->blames)
        if (blame->culprit.cause != CAUSE_THREAD)
            blame->culprit.amount =
                (uint64_t)((double)blame->culprit.amount / blame->sightings + 0.5);
    if (analysis->blames.count > 0)
        qsort(analysis->blames.at, analysis->blames.count, sizeof(CauseShare), by_time_descending);
}

/* Small outliers of the same cause would drown the periodicity of those that hold most of its time.
 */
static double least_large_part(const Analysis *analysis, Cause cause)
{
    double *parts = NEW_ARRAY(double, analysis->outliers.count + 1), total = 0, sum = 0;
    size_t count = 0;
    VEC_EACH (outlier, &analysis->outliers)
        if (outlier->cause == cause)
            total += parts[count++] = outlier->parts[cause];
    stats_sort(parts, count);
    size_t middle = 0;
    while (middle + 1 < count && (sum += parts[middle]) < total / 2)
        middle++;
    double least = parts[middle] / 4;
    free(parts);
    return least;
}

static Periodicity periodicity_of_cause(const Analysis *analysis, Cause cause)
{
    double least = least_large_part(analysis, cause);
    double *indices = NEW_ARRAY(double, analysis->outliers.count + 1);
    double *times = NEW_ARRAY(double, analysis->outliers.count + 1);
    size_t count = 0;
    bool complete = true;
    VEC_EACH (outlier, &analysis->outliers)
        if (outlier->observation && outlier->cause == cause && outlier->parts[cause] >= least) {
            indices[count] = (double)outlier->index;
            times[count++] = outlier->observation->start_ns;
            complete &= outlier->weight == 1;
        }
    Periodicity periodicity = periodicity_find(indices, times, count);
    if (!complete && periodicity.kind == PERIODICITY_NONE)
        periodicity.kind = PERIODICITY_UNKNOWN;
    free(indices);
    free(times);
    return periodicity;
}

void analysis_make(Analysis *analysis, const ObservationStore *store)
{
    *analysis = (Analysis){.store = store, .enough = store->all.count >= FEWEST_OBSERVATIONS};
    find_threshold(analysis);
    find_usual(analysis);
    if (analysis->enough) {
        find_outliers(analysis);
        blame_outliers(analysis);
    } else
        divide_all_time(analysis);
    rank(analysis);
    analysis->periodicity = periodicity_of_cause(analysis, analysis->ranking[0]);
}

void analysis_free(Analysis *analysis)
{
    free(analysis->sorted);
    VEC_FREE(&analysis->outliers);
    VEC_FREE(&analysis->blames);
}

double analysis_share(const Analysis *analysis, double ns)
{
    return analysis->excess_ns > 0 ? ns / analysis->excess_ns : 0;
}

const CauseShare *analysis_blame_of(const Analysis *analysis, Cause cause)
{
    VEC_EACH (blame, &analysis->blames)
        if (blame->culprit.cause == cause)
            return blame;
    return NULL;
}
