/* Which settings differ, and which is best. It works on numbers alone. */
#include "bench/sweep/sweep.h"

#include <math.h>
#include <string.h>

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

static void estimate_setting(Setting *setting)
{
    size_t count = setting->rounds.count;
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double *values = sorted_metric(setting, metric);
        setting->estimates[metric] = (MetricEstimate){
            stats_median(values, count), stats_median_interval(values, count, SWEEP_CONFIDENCE), 1,
            VERDICT_SAME};
        free(values);
    }
    double sums[CAUSE_COUNT] = {0}, total = 0;
    VEC_EACH (round, &setting->rounds)
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
            sums[cause] += round->excess_ns[cause];
            total += round->excess_ns[cause];
        }
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        setting->shares[cause] = total > 0 ? sums[cause] / total : 0;
    setting->unbeaten = true;
}

/* `subject` is held against `other`. */
typedef struct SettingPair {
    Setting *subject, *other;
    Verdict verdicts[METRIC_COUNT];
} SettingPair;

static double rank_test(const SettingPair *pair, SweepMetric metric)
{
    double *a = sorted_metric(pair->subject, metric), *b = sorted_metric(pair->other, metric);
    double p = stats_rank_test(a, pair->subject->rounds.count, b, pair->other->rounds.count);
    free(a);
    free(b);
    return p;
}

static Verdict verdict_of(const Sweep *sweep, const SettingPair *pair, SweepMetric metric, double p)
{
    double subject = pair->subject->estimates[metric].median;
    double other = pair->other->estimates[metric].median;
    double least = SWEEP_LEAST_EFFECT * fmax(subject, other);
    /* The clock's steps make a difference of one step out of almost none. */
    if (strcmp(metric_table[metric].unit, "ns") == 0)
        least = fmax(least, 1.5 * sweep->resolution_ns);
    if (p > SWEEP_LEVEL || fabs(subject - other) <= least)
        return VERDICT_SAME;
    return (subject > other) == metric_table[metric].higher_is_better ? VERDICT_BETTER
                                                                      : VERDICT_WORSE;
}

static bool has_verdict(const Verdict verdicts[METRIC_COUNT], Verdict wanted)
{
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        if (verdicts[metric] == wanted)
            return true;
    return false;
}

/* One setting beats another if it is better in something and worse in nothing. */
static bool is_only(const SettingPair *pair, Verdict verdict)
{
    Verdict opposite = verdict == VERDICT_BETTER ? VERDICT_WORSE : VERDICT_BETTER;
    return has_verdict(pair->verdicts, verdict) && !has_verdict(pair->verdicts, opposite);
}

/* Tests the pairs as one family. */
static void judge_pairs(const Sweep *sweep, SettingPair *pairs, size_t count)
{
    double *p = NEW_ARRAY(double, count *METRIC_COUNT + 1);
    for (size_t i = 0; i < count * METRIC_COUNT; i++)
        p[i] = rank_test(&pairs[i / METRIC_COUNT], i % METRIC_COUNT);
    stats_holm(p, count * METRIC_COUNT);
    for (size_t i = 0; i < count; i++) {
        SettingPair *pair = &pairs[i];
        for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
            pair->verdicts[metric] = verdict_of(sweep, pair, metric, p[i * METRIC_COUNT + metric]);
            if (pair->other == sweep->baseline) {
                pair->subject->estimates[metric].p = p[i * METRIC_COUNT + metric];
                pair->subject->estimates[metric].verdict = pair->verdicts[metric];
            }
        }
        pair->other->unbeaten &= !is_only(pair, VERDICT_BETTER);
        pair->subject->unbeaten &= !is_only(pair, VERDICT_WORSE);
    }
    free(p);
}

static int gains_of(const Setting *setting)
{
    int gains = 0;
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++)
        gains += setting->estimates[metric].verdict == VERDICT_BETTER;
    return gains;
}

/* One that nothing beats; then the one with more gains; then the steadier. */
static bool is_preferred(const Setting *a, const Setting *b)
{
    if (a->unbeaten != b->unbeaten)
        return a->unbeaten;
    if (gains_of(a) != gains_of(b))
        return gains_of(a) > gains_of(b);
    return a->estimates[METRIC_STDDEV].median < b->estimates[METRIC_STDDEV].median;
}

/* --gc cannot choose another test, so only those with the baseline's are candidates. */
static void recommend(Sweep *sweep, const SettingPair *pairs, size_t count)
{
    for (const SettingPair *pair = pairs; pair < pairs + count; pair++)
        if (is_only(pair, VERDICT_BETTER) && pair->subject->test == sweep->baseline->test &&
            (!sweep->recommended || is_preferred(pair->subject, sweep->recommended)))
            sweep->recommended = pair->subject;
}

void sweep_judge(Sweep *sweep)
{
    VEC(SettingPair) with_baseline = {0}, among_others = {0};
    double least_p = 1;
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0)
            continue;
        estimate_setting(setting);
        sweep->resolution_ns = fmax(sweep->resolution_ns, setting->rounds.at[0].resolution_ns);
        if (!sweep->baseline)
            sweep->baseline = setting;
        for (Setting *other = sweep->settings.at; other < setting; other++)
            if (other == sweep->baseline) {
                VEC_PUSH(&with_baseline, (SettingPair){.subject = setting, .other = other});
                least_p = fmin(least_p,
                               stats_rank_test_least_p(setting->rounds.count, other->rounds.count));
            } else if (other->rounds.count > 0)
                VEC_PUSH(&among_others, (SettingPair){.subject = setting, .other = other});
    }
    sweep->comparisons = with_baseline.count * METRIC_COUNT;
    sweep->powerless = least_p * (double)sweep->comparisons > SWEEP_LEVEL;
    judge_pairs(sweep, with_baseline.at, with_baseline.count);
    judge_pairs(sweep, among_others.at, among_others.count);
    if (with_baseline.count > 0)
        recommend(sweep, with_baseline.at, with_baseline.count);
    VEC_FREE(&with_baseline);
    VEC_FREE(&among_others);
}
