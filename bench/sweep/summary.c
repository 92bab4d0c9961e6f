/* A sweep's result in words. */
#include "bench/sweep/sweep.h"

#include "report/units.h"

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

/* Appends such as "p99 -40%, max -95%", and says whether there was any. */
static bool add_changes(Buffer *text, const Sweep *sweep, const Setting *setting, Verdict verdict)
{
    bool any = false;
    for (SweepMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double before = sweep->baseline->estimates[metric].median;
        if (setting->estimates[metric].verdict != verdict)
            continue;
        buffer_printf(text, "%s%s", any ? ", " : "", metric_table[metric].name);
        if (before > 0)
            buffer_printf(text, " %+.0f%%", 100 * (setting->estimates[metric].median / before - 1));
        any = true;
    }
    return any;
}

static bool is_judged(const Setting *setting, Verdict verdict)
{
    for (SweepMetric metric = 0; setting->rounds.count > 0 && metric < METRIC_COUNT; metric++)
        if (setting->estimates[metric].verdict == verdict)
            return true;
    return false;
}

static void say_recommendation(Sentences *sentences, const Sweep *sweep)
{
    const Setting *best = sweep->recommended;
    Buffer changes = {0};
    add_changes(&changes, sweep, best, VERDICT_BETTER);
    SAY(sentences, "Use --gc %s", best->option);
    SAY(sentences, "Against the baseline (%s) it is better in %s, and worse in nothing.%s",
        sweep->baseline->label, buffer_text(&changes),
        best->gc.policy == GC_OFF ? " But it never frees a cycle." : "");
    buffer_free(&changes);
}

/* Of an unbeaten setting that gains something, but is not simply the one to use. */
static void say_alternative(Sentences *sentences, const Sweep *sweep, const Setting *setting)
{
    Buffer text = {0};
    buffer_printf(&text, "Nothing beats \"%s\" (--gc %s): it is better than the baseline in ",
                  setting->label, setting->option);
    add_changes(&text, sweep, setting, VERDICT_BETTER);
    if (is_judged(setting, VERDICT_WORSE)) {
        buffer_add_text(&text, ", but worse in ");
        add_changes(&text, sweep, setting, VERDICT_WORSE);
    }
    buffer_add_byte(&text, '.');
    VEC_PUSH(sentences, text.bytes);
}

static void say_verdict(Sentences *sentences, const Sweep *sweep)
{
    bool any_differs = false;
    VEC_EACH (setting, &sweep->settings)
        any_differs |= is_judged(setting, VERDICT_BETTER) || is_judged(setting, VERDICT_WORSE);
    if (sweep->comparisons == 0)
        SAY(sentences, "Only one setting was measured, so there is nothing to compare.");
    else if (sweep->powerless)
        SAY(sentences,
            "Too few rounds to tell the settings apart: no difference could be significant. "
            "--rounds %zu would do.",
            sweep_rounds_for(sweep->settings.count));
    else if (sweep->recommended)
        say_recommendation(sentences, sweep);
    else if (any_differs)
        SAY(sentences, "No setting is better than the baseline all round: keep --gc %s",
            sweep->baseline->option);
    else
        SAY(sentences, "No significant difference: no setting is better than the baseline, --gc %s",
            sweep->baseline->option);
}

Sentences sweep_conclusion(const Sweep *sweep)
{
    Sentences sentences = {0};
    if (sweep->interrupted)
        SAY(&sentences, "Partial (interrupted).");
    say_verdict(&sentences, sweep);
    VEC_EACH (setting, &sweep->settings) {
        bool is_mixed = is_judged(setting, VERDICT_WORSE) || setting->test != sweep->baseline->test;
        if (setting->failure)
            SAY(&sentences, "\"%s\" failed, and is left out: %s", setting->label, setting->failure);
        else if (setting->unbeaten && is_judged(setting, VERDICT_BETTER) && is_mixed)
            say_alternative(&sentences, sweep, setting);
    }
    return sentences;
}

Sentences sweep_notes(const Sweep *sweep)
{
    Sentences notes = {0};
    bool without_perf = false, lost_records = false;
    double confidence = 1;
    VEC_EACH (setting, &sweep->settings)
        VEC_EACH (round, &setting->rounds) {
            without_perf |= round->perf_refusal != 0;
            lost_records |= round->lost_records;
            confidence = fmin(confidence, setting->estimates[0].interval.confidence);
        }
    SAY(&notes,
        "Each figure is the median of a setting's rounds, with its %.0f%% confidence interval. "
        "\"Better\" and \"worse\" are against the baseline, by a rank test at %g%% for all %zu "
        "comparisons together (Holm), where the difference is also over %g%% and over the clock's "
        "step of %s.",
        floor(100 * fmin(confidence, SWEEP_CONFIDENCE) + 1e-9), 100 * SWEEP_LEVEL,
        sweep->comparisons, 100 * SWEEP_LEAST_EFFECT, units_time(sweep->resolution_ns).text);
    SAY(&notes, "* marks the settings that no other beats, by being better in something and worse "
                "in nothing.");
    if (without_perf)
        SAY(&notes, "perf_event_open was not used: the causes rest on getrusage.");
    if (lost_records)
        SAY(&notes, "The kernel's log overflowed in some rounds, and their causes are incomplete.");
    return notes;
}
