/* Which settings differ, and which is best. It works on numbers alone. */
#include "bench/sweep/sweep.h"

#include <math.h>

const MetricInfo metric_table[METRIC_COUNT] = {
    [METRIC_MEDIAN] = {"median", "median_ns", "ns", false},
    [METRIC_P99] = {"p99", "p99_ns", "ns", false},
    [METRIC_P999] = {"p99.9", "p999_ns", "ns", false},
    [METRIC_MAX] = {"max", "max_ns", "ns", false},
    [METRIC_STDDEV] = {"stddev", "stddev_ns", "ns", false},
    [METRIC_THROUGHPUT] = {"throughput", "throughput_per_s", "/s", true},
    [METRIC_PEAK_HEAP] = {"peak heap", "peak_heap_bytes", "B", false},
};

enum { FEWEST_DEFAULT_ROUNDS = 10, POWER_MARGIN = 20 };
#define SCORE_TOLERANCE 0.2

size_t sweep_rounds_for(size_t settings)
{
    double comparisons = (double)(METRIC_COUNT * (settings - 1));
    size_t rounds = FEWEST_DEFAULT_ROUNDS;
    while (stats_rank_test_least_p(rounds, rounds) * comparisons * POWER_MARGIN > SWEEP_LEVEL)
        rounds++;
    return rounds;
}

/* The caller frees it. */
static double *sorted_metric(const Setting *setting, SweepMetric metric)
{
    double *values = NEW_ARRAY(double, setting->rounds.count);
    for (size_t i = 0; i < setting->rounds.count; i++)
        values[i] = setting->rounds.at[i].metrics[metric];
    stats_sort(values, setting->rounds.count);
    return values;
}

static double median_utilisation(const Setting *setting, size_t window)
{
    double *values = NEW_ARRAY(double, setting->rounds.count);
    size_t count = 0;
    VEC_EACH (round, &setting->rounds)
        if (!isnan(round->utilisation[window]))
            values[count++] = round->utilisation[window];
    stats_sort(values, count);
    double median = 2 * count > setting->rounds.count ? stats_median(values, count) : NAN;
    free(values);
    return median;
}

static double sure_drift(const Setting *setting)
{
    size_t count = setting->rounds.count;
    double *values = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = setting->rounds.at[i].drift;
    stats_sort(values, count);
    Interval interval = stats_median_interval(values, count, SWEEP_CONFIDENCE);
    double median = stats_median(values, count);
    free(values);
    bool is_sure = interval.confidence >= SWEEP_CONFIDENCE && interval.low * interval.high > 0;
    return is_sure && fabs(median) > SWEEP_LEAST_EFFECT ? median : 0;
}

/* Half of the rounds are enough to doubt the heap. */
static HeapTrend trend_of(const Setting *setting)
{
    size_t counts[HEAP_GROWING + 1] = {0};
    VEC_EACH (round, &setting->rounds)
        counts[round->steady.trend]++;
    return 2 * counts[HEAP_STEADY] > setting->rounds.count ? HEAP_STEADY
           : counts[HEAP_GROWING] > counts[HEAP_UNSETTLED] ? HEAP_GROWING
                                                           : HEAP_UNSETTLED;
}

/* Only pacing ties the collector's work to the garbage. A heap that stays flat proves nothing. */
static Objection objection_to(const Sweep *sweep, const Setting *setting)
{
    if (setting->test)
        return OBJECTION_OTHER_CLOCK;
    if (setting->trend == HEAP_GROWING)
        return OBJECTION_GROWING;
    if (setting->gc.policy != GC_PACED)
        return OBJECTION_UNBOUNDED;
    if (sweep->max_heap > 0 && setting->estimates[METRIC_PEAK_HEAP].interval.high > sweep->max_heap)
        return OBJECTION_TOO_LARGE;
    if (setting->trend == HEAP_UNSETTLED)
        return OBJECTION_UNSETTLED;
    return setting->estimates[METRIC_THROUGHPUT].median <= sweep->rate ? OBJECTION_TOO_SLOW
                                                                       : OBJECTION_NONE;
}

void sweep_estimate(const Sweep *sweep, Setting *setting)
{
    size_t count = setting->rounds.count;
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double *values = sorted_metric(setting, metric);
        setting->estimates[metric] = (MetricEstimate){
            stats_median(values, count), stats_median_interval(values, count, SWEEP_CONFIDENCE), 1,
            VERDICT_SAME};
        free(values);
    }
    for (size_t window = 0; window < UTILISATION_WINDOWS; window++)
        setting->utilisation[window] = median_utilisation(setting, window);
    setting->drift = sure_drift(setting);
    setting->trend = trend_of(setting);
    setting->objection = objection_to(sweep, setting);
    setting->unbeaten = setting->trend == HEAP_STEADY;
}

/* p99.9 is there so that a setting cannot win by crowding its pauses into under 1% of the time. */
double sweep_score(const double metrics[METRIC_COUNT])
{
    return log1p(metrics[METRIC_P99]) + log1p(metrics[METRIC_P999]) / 2 -
           2 * log(metrics[METRIC_THROUGHPUT]) + log1p(metrics[METRIC_PEAK_HEAP]) / 2;
}

static double setting_score(const Setting *setting)
{
    double medians[METRIC_COUNT];
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        medians[metric] = setting->estimates[metric].median;
    return sweep_score(medians);
}

bool setting_has_verdict(const Setting *setting, Verdict verdict)
{
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        if (setting->reference && setting->estimates[metric].verdict == verdict)
            return true;
    return false;
}

/* `subject` is held against `other`. */
typedef struct SettingPair {
    Setting *subject, *other;
} SettingPair;

static Contrast contrast_in(const Sweep *sweep, SettingPair pair, SweepMetric metric)
{
    double *a = sorted_metric(pair.subject, metric), *b = sorted_metric(pair.other, metric);
    Contrast contrast =
        contrast_of_ranks(a, pair.subject->rounds.count, b, pair.other->rounds.count);
    free(a);
    free(b);
    double subject = pair.subject->estimates[metric].median;
    double other = pair.other->estimates[metric].median;
    contrast.gain = metric_table[metric].higher_is_better ? subject - other : other - subject;
    /* The clock's steps make a difference of one step out of almost none. */
    contrast.least_gain = fmax(SWEEP_LEAST_EFFECT * fmax(subject, other),
                               metric <= METRIC_STDDEV ? 1.5 * sweep->resolution_ns : 0);
    return contrast;
}

/* Tests the pairs as one family. One beats another if it is better in something, and in nothing
 * worse. */
static void judge_pairs(const Sweep *sweep, const SettingPair *pairs, size_t count)
{
    Contrast *contrasts = NEW_ARRAY(Contrast, count * METRIC_COUNT + 1);
    for (size_t i = 0; i < count * METRIC_COUNT; i++)
        contrasts[i] = contrast_in(sweep, pairs[i / METRIC_COUNT], i % METRIC_COUNT);
    contrasts_judge(contrasts, count * METRIC_COUNT, SWEEP_LEVEL);
    for (size_t i = 0; i < count; i++) {
        Setting *subject = pairs[i].subject, *other = pairs[i].other;
        bool gains = false, loses = false;
        for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
            const Contrast *contrast = &contrasts[i * METRIC_COUNT + metric];
            gains |= contrast->verdict == VERDICT_BETTER;
            loses |= contrast->verdict == VERDICT_WORSE;
            if (other == subject->reference) {
                subject->estimates[metric].p = contrast->p;
                subject->estimates[metric].verdict = contrast->verdict;
            }
        }
        if (gains != loses && subject->test == other->test &&
            (gains ? subject : other)->trend == HEAP_STEADY)
            (gains ? other : subject)->unbeaten = false;
    }
    free(contrasts);
}

/* A limit makes the heap a bound and not a cost. --tune may trade the rest for the tail. */
static bool may_be_worse(const Sweep *sweep, SweepMetric metric)
{
    return metric == METRIC_PEAK_HEAP
               ? sweep->max_heap > 0
               : sweep->tunes && metric != METRIC_P99 && metric != METRIC_P999;
}

static bool improves_on_baseline(const Sweep *sweep, const Setting *setting)
{
    bool gains = false;
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
        Verdict verdict = setting->estimates[metric].verdict;
        if (verdict == VERDICT_WORSE && !may_be_worse(sweep, metric))
            return false;
        gains |= verdict == VERDICT_BETTER;
    }
    /* A loss that the rounds could not prove is still no reason to change. */
    return gains && setting_score(setting) < setting_score(sweep->baseline) + SCORE_TOLERANCE;
}

/* A baseline that has not settled is no measure of the others; an unfit one loses to any. */
static void recommend(Sweep *sweep)
{
    Objection to_baseline = sweep->baseline->objection;
    if (sweep->powerless || to_baseline == OBJECTION_UNSETTLED)
        return;
    VEC_EACH (setting, &sweep->settings)
        if (setting->reference && !setting->objection &&
            (to_baseline || improves_on_baseline(sweep, setting)) &&
            (!sweep->recommended || setting_score(setting) < setting_score(sweep->recommended)))
            sweep->recommended = setting;
}

static const Setting *reference_for(const Sweep *sweep, const Setting *setting)
{
    for (const Setting *other = sweep->settings.at; other < setting; other++)
        if (other->rounds.count > 0 && other->test == setting->test)
            return other;
    return sweep->baseline;
}

void sweep_judge(Sweep *sweep)
{
    VEC(SettingPair) with_reference = {0}, among_others = {0};
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0)
            continue;
        sweep_estimate(sweep, setting);
        sweep->resolution_ns = fmax(sweep->resolution_ns, setting->rounds.at[0].resolution_ns);
        setting->reference = reference_for(sweep, setting);
        if (!sweep->baseline)
            sweep->baseline = setting;
        for (Setting *other = sweep->settings.at; other < setting; other++)
            if (other == setting->reference)
                VEC_PUSH(&with_reference, (SettingPair){setting, other});
            else if (other->rounds.count > 0 && other->test == setting->test)
                VEC_PUSH(&among_others, (SettingPair){setting, other});
    }
    sweep->comparisons = with_reference.count * METRIC_COUNT;
    judge_pairs(sweep, with_reference.at, with_reference.count);
    judge_pairs(sweep, among_others.at, among_others.count);
    VEC_EACH (setting, &sweep->settings)
        sweep->powerless |= setting_has_verdict(setting, VERDICT_TOO_FEW);
    VEC_EACH (setting, &sweep->settings)
        sweep->powerless &= !setting_has_verdict(setting, VERDICT_BETTER) &&
                            !setting_has_verdict(setting, VERDICT_WORSE);
    if (sweep->baseline)
        recommend(sweep);
    VEC_FREE(&with_reference);
    VEC_FREE(&among_others);
}
