/* A sweep's result in words. */
#include "bench/sweep/sweep.h"

#include "bench/explain/analysis.h"

#include <math.h>

char *sweep_describe_shares(const Setting *setting)
{
    Buffer text = {0};
    unsigned named = 0;
    for (int i = 0; i < CAUSE_COUNT; i++) {
        int greatest = -1;
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            if (!(named & CAUSE_BIT(cause)) && setting->shares[cause] >= 0.01 &&
                (greatest < 0 || setting->shares[cause] > setting->shares[greatest]))
                greatest = cause;
        if (greatest < 0)
            break;
        named |= CAUSE_BIT(greatest);
        buffer_printf(&text, "%s%s %.0f%%", i > 0 ? ", " : "", cause_name((Cause)greatest),
                      100 * setting->shares[greatest]);
    }
    return text.length > 0 ? text.bytes : xstrdup("none");
}

Figure metric_figure(SweepMetric metric, double value)
{
    if (metric == METRIC_PEAK_HEAP)
        return units_bytes(value);
    if (metric != METRIC_THROUGHPUT)
        return units_time(value);
    Figure figure;
    double scale = value >= 1e6 ? 1e6 : value >= 1e3 ? 1e3 : 1;
    snprintf(figure.text, sizeof figure.text, "%.30s%s/s", units_number(value / scale, 3).text,
             scale == 1e6   ? "M"
             : scale == 1e3 ? "k"
                            : "");
    return figure;
}

static const struct {
    const char *name, *meaning;
} objections[OBJECTION_COUNT] = {
    [OBJECTION_NONE] = {"", ""},
    [OBJECTION_OTHER_CLOCK] = {"other clock", "it reads another clock, which --gc cannot choose"},
    [OBJECTION_GROWING] = {"growing", "the heap was still growing when the run ended"},
    [OBJECTION_UNBOUNDED] = {"unbounded", "only policy=paced bounds the heap"},
    [OBJECTION_TOO_LARGE] = {"too large", "the peak heap is over the limit"},
    [OBJECTION_UNSETTLED] = {"unsettled", "the run ended before the heap had settled"},
    [OBJECTION_TOO_SLOW] = {"too slow", "the throughput is below the rate of arrivals"},
};

const char *objection_name(Objection objection)
{
    return objections[objection].name;
}

/* Appends such as "p99 (2.1 ms to 40 us), max (...)". */
static void add_figures(Buffer *text, const Setting *setting, Verdict verdict)
{
    const char *separator = "";
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
        if (setting->estimates[metric].verdict != verdict)
            continue;
        buffer_printf(text, "%s%s (%s to %s)", separator, metric_table[metric].name,
                      metric_figure(metric, setting->reference->estimates[metric].median).text,
                      metric_figure(metric, setting->estimates[metric].median).text);
        separator = ", ";
    }
}

/* Ends the sentence that `text` begins. */
static void say_changes(Sentences *sentences, Buffer text, const Setting *setting)
{
    bool gains = setting_has_verdict(setting, VERDICT_BETTER);
    bool loses = setting_has_verdict(setting, VERDICT_WORSE);
    buffer_add_text(&text, gains ? " is better in " : " is not shown to be better in anything");
    add_figures(&text, setting, VERDICT_BETTER);
    buffer_add_text(&text, !loses  ? ", and no figure is shown to be worse"
                           : gains ? "; but worse in "
                                   : ", and is worse in ");
    add_figures(&text, setting, VERDICT_WORSE);
    buffer_add_byte(&text, '.');
    VEC_PUSH(sentences, text.bytes);
}

static void say_recommendation(Sentences *sentences, const Sweep *sweep)
{
    Buffer text = {0};
    SAY(sentences, "Use --gc %s", sweep->recommended->option);
    buffer_printf(&text, "Against the baseline (%s), %swith %s arrivals, it",
                  sweep->baseline->label, sweep->tunes ? "on fresh runs and " : "",
                  metric_figure(METRIC_THROUGHPUT, sweep->rate).text);
    say_changes(sentences, text, sweep->recommended);
}

/* The first cycle is warm-up, and the steady state lies between the ends of two more. */
static void say_too_short(Sentences *sentences, const Setting *baseline)
{
    enum { CYCLES_WANTED = 5 };
    double cycles = baseline->rounds.at[0].cycles;
    SAY(sentences,
        "No advice: the run is too short. Under the baseline (%s) the heap had not settled, after "
        "%.0f cycle%s of the collector, so the figures below do not hold for a long run. Make "
        "about "
        "%.0f times as many observations, and run this again.",
        baseline->label, floor(cycles), units_plural((uint64_t)cycles),
        fmin(fmax(ceil(CYCLES_WANTED / cycles), 2), 1000));
}

static void say_verdict(Sentences *sentences, const Sweep *sweep)
{
    const Setting *baseline = sweep->baseline;
    bool any_differs = false;
    VEC_EACH (setting, &sweep->settings)
        any_differs |= setting_has_verdict(setting, VERDICT_BETTER) ||
                       setting_has_verdict(setting, VERDICT_WORSE);
    if (baseline->objection == OBJECTION_UNSETTLED)
        say_too_short(sentences, baseline);
    if (sweep->powerless)
        SAY(sentences,
            "Too few rounds to tell the settings apart: no difference could be significant. "
            "--rounds %zu would do.",
            sweep_rounds_for(sweep->settings.count));
    else if (sweep->recommended)
        say_recommendation(sentences, sweep);
    else if (baseline->objection == OBJECTION_UNSETTLED || (sweep->tunes && sweep->interrupted))
        return;
    else if (baseline->objection)
        SAY(sentences, "None of the settings %s can be recommended.%s",
            sweep->tunes ? "searched" : "measured",
            sweep->tunes ? "" : " --tune searches for one.");
    else if (sweep->tunes)
        SAY(sentences, "The search found no setting that %s: keep --gc %s",
            sweep->comparisons ? "proved better on fresh runs" : "seemed better", baseline->option);
    else if (sweep->comparisons == 0)
        SAY(sentences, "Only one setting was measured, so there is nothing to compare.");
    else if (any_differs)
        SAY(sentences, "No setting is better than the baseline all round: keep --gc %s",
            baseline->option);
    else
        SAY(sentences, "No significant difference: no setting is better than the baseline, --gc %s",
            baseline->option);
}

/* Of a setting that gains something in a steady state, but is not the one to use. */
static void say_alternative(Sentences *sentences, const Sweep *sweep, const Setting *setting)
{
    Buffer text = {0};
    if (setting->test != setting->reference->test)
        buffer_printf(&text, "\"%s\" owes part of its gain to another clock, and not to --gc. It",
                      setting->label);
    else
        buffer_printf(
            &text, "Against %s%s%s, \"%s\"", setting->reference == sweep->baseline ? "" : "\"",
            setting->reference == sweep->baseline ? "the baseline" : setting->reference->label,
            setting->reference == sweep->baseline ? "" : "\"", setting->label);
    say_changes(sentences, text, setting);
}

static void say_objection(Sentences *sentences, const Sweep *sweep, Objection objection)
{
    Buffer text = {0};
    VEC_EACH (setting, &sweep->settings)
        if (setting->objection == objection)
            buffer_printf(&text, "%s#%zu", text.length ? ", " : "",
                          sweep_number_of(sweep, setting));
    if (text.length > 0)
        SAY(sentences, "Not advisable (%s): %s%s%s.", text.bytes, objections[objection].meaning,
            objection == OBJECTION_TOO_LARGE ? " of " : "",
            objection == OBJECTION_TOO_LARGE ? units_bytes(sweep->max_heap).text : "");
    buffer_free(&text);
}

Sentences sweep_conclusion(const Sweep *sweep)
{
    enum { MOST_ALTERNATIVES = 3 };
    Sentences sentences = {0};
    if (sweep->interrupted)
        SAY(&sentences, "Partial (interrupted).");
    say_verdict(&sentences, sweep);
    const Setting *advised = sweep->recommended ? sweep->recommended : sweep->baseline;
    if (advised->drift != 0 && advised->trend == HEAP_STEADY)
        SAY(&sentences,
            "Under #%zu the throughput still %s by %s within the steady state, so a longer run "
            "will "
            "differ. Measure one before you rely on these figures.",
            sweep_number_of(sweep, advised), advised->drift < 0 ? "fell" : "rose",
            units_percent(fabs(advised->drift)).text);
    for (Objection objection = OBJECTION_GROWING; objection < OBJECTION_COUNT; objection++)
        say_objection(&sentences, sweep, objection);
    int alternatives = 0;
    VEC_EACH (setting, &sweep->settings)
        if (setting->failure)
            SAY(&sentences, "\"%s\" failed, and is left out: %s", setting->label, setting->failure);
        else if (setting != sweep->recommended && setting->unbeaten &&
                 setting_has_verdict(setting, VERDICT_BETTER) &&
                 setting->reference->trend != HEAP_UNSETTLED && alternatives++ < MOST_ALTERNATIVES)
            say_alternative(&sentences, sweep, setting);
    return sentences;
}

Sentences sweep_notes(const Sweep *sweep)
{
    Sentences notes = {0};
    double confidence = SWEEP_CONFIDENCE;
    VEC_EACH (setting, &sweep->settings)
        if (setting->rounds.count > 0)
            confidence = fmin(confidence, setting->estimates[0].interval.confidence);
    SAY(&notes,
        "Times are the latency that the steady state would have at %s evenly spaced arrivals%s, "
        "each waiting its turn. They and the throughput count the observations and the collector's "
        "pauses between them, less the time in which the OS ran something else. The peak heap is "
        "the whole run's.",
        metric_figure(METRIC_THROUGHPUT, sweep->rate).text,
        sweep->has_own_rate ? "" : " (half the baseline's throughput; see --rate)");
    SAY(&notes,
        "Each figure is the median of a setting's rounds, with its %.0f%% confidence interval. "
        "\"Better\" and \"worse\" are against the baseline, by a rank test at %g%% for all %zu "
        "comparisons together (Holm), where the difference is also over %g%% and over the clock's "
        "step of %s. * marks the steady settings that no other beats, by being better in something "
        "and worse in nothing.",
        floor(100 * confidence + 1e-9), 100 * SWEEP_LEVEL, sweep->comparisons,
        100 * SWEEP_LEAST_EFFECT, units_time(sweep->resolution_ns).text);
    if (sweep->probe_ns > 0)
        SAY(&notes, "Each call is less the %s that observing an empty one takes.",
            units_time(sweep->probe_ns).text);
    VEC_EACH (setting, &sweep->settings)
        if (setting->reference && setting->reference != sweep->baseline)
            SAY(&notes, "#%zu is held against #%zu, which reads the same clock.",
                sweep_number_of(sweep, setting), sweep_number_of(sweep, setting->reference));
    if (sweep->searched.count > 1)
        SAY(&notes, "The search tried %zu settings, for a peak heap of at most %s%s.",
            sweep->searched.count, units_bytes(sweep->max_heap).text,
            sweep->has_own_limit ? "" : " (see --max-heap)");
    if (sweep->baseline->rounds.at[0].observations > TIMELINE_LIMIT)
        SAY(&notes, "Only the first %s observations of a run are judged.",
            units_count(TIMELINE_LIMIT).text);
    if (sweep->without_perf)
        SAY(&notes, "perf_event_open was not used: the causes rest on getrusage.");
    if (sweep->lost_records)
        SAY(&notes, "The kernel's log overflowed in some runs, and their causes are incomplete.");
    return notes;
}
