#include "bench/explain/summary.h"

#include "heap/gc.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

/* Shares of all the time measured that outliers add, and of the excess that a cause holds. */
#define QUIET_SHARE 0.02
#define NOISY_SHARE 0.2
#define WORTH_NAMING_SHARE 0.05

enum { SHORT_CALL_NS = 2000, NAMED_PAIRS = 4 };

static Figure whole(double count)
{
    return units_count((uint64_t)llround(count));
}

static double added_share(const Analysis *analysis)
{
    const Stats *all = &analysis->store->all;
    return all->mean > 0 ? fmin(analysis->excess_ns / (all->mean * all->weight), 1) : 0;
}

static double cause_share(const Analysis *analysis, Cause cause)
{
    return analysis_share(analysis, analysis->causes[cause].ns);
}

static char *subject_of(const Findings *findings)
{
    uint64_t count = findings->analysis->store->all.count;
    const char *plural = units_plural(count);
    if (findings->function)
        return xsprintf("%s call%s of %s", units_count(count).text, plural, findings->function);
    return xsprintf("%s interval%s between timestamps", units_count(count).text, plural);
}

static void say_how_noisy(Sentences *sentences, const Findings *findings)
{
    const Analysis *analysis = findings->analysis;
    const Stats *all = &analysis->store->all;
    double added = added_share(analysis);
    char *subject = subject_of(findings);
    Figure median = units_time_resolved(analysis->median_ns, analysis->store->resolution_ns);
    if (analysis->outliers.count == 0)
        SAY(sentences, "Steady: of %s, the median took %s, and none is an outlier (over %s).",
            subject, median.text, units_time(analysis->threshold_ns).text);
    else
        SAY(sentences,
            "%s: of %s, the median took %s, but %s%s (%s) took over %s, and the worst %s. "
            "That excess is %s, or %s of all the time measured.",
            added < QUIET_SHARE   ? "Quiet"
            : added < NOISY_SHARE ? "Somewhat noisy"
                                  : "Very noisy",
            subject, median.text, analysis->sampled ? "about " : "",
            whole(analysis->outlier_count).text,
            units_percent(analysis->outlier_count / all->weight).text,
            units_time(analysis->threshold_ns).text, units_time(all->max).text,
            units_time(analysis->excess_ns).text, units_percent(added).text);
    free(subject);
}

static void say_pairs(Sentences *sentences, const Findings *findings)
{
    const Pairing *pairing = findings->pairing;
    if (!pairing || pairing->pairs.count == 0)
        return;
    Buffer text = {0};
    buffer_add_text(&text, "The timestamps paired are those at ");
    for (size_t i = 0; i < pairing->pairs.count && i < NAMED_PAIRS; i++) {
        const StampPair *pair = &pairing->pairs.at[i];
        char *first = describe_stamp(findings, pair->first, pair->second);
        char *second = describe_stamp(findings, pair->second, pair->first);
        buffer_printf(&text, "%s%s and %s", i > 0 ? "; " : "", first, second);
        if (pairing->pairs.count > 1)
            buffer_printf(&text, " (%s time%s)", units_count(pair->count).text,
                          units_plural(pair->count));
        free(first);
        free(second);
    }
    if (pairing->pairs.count > NAMED_PAIRS)
        buffer_printf(&text, "; and %zu more pairs", pairing->pairs.count - NAMED_PAIRS);
    uint64_t unpaired = pairing_unpaired(pairing);
    if (unpaired > 0)
        buffer_printf(&text, ". Timestamps that are in no pair: %s", units_count(unpaired).text);
    buffer_add_byte(&text, '.');
    VEC_PUSH(sentences, text.bytes);
}

static double gc_time_by(const Analysis *analysis, GcCause trigger)
{
    double ns = 0;
    VEC_EACH (blame, &analysis->blames)
        if (blame->culprit.cause == CAUSE_GC && blame->culprit.kind == trigger)
            ns += blame->ns;
    return ns;
}

static GcCause main_gc_trigger(const Analysis *analysis)
{
    GcCause greatest = GC_BY_ALLOCATION;
    for (GcCause trigger = GC_BY_QUANTUM; trigger <= GC_BY_REQUEST; trigger++)
        if (gc_time_by(analysis, trigger) > gc_time_by(analysis, greatest))
            greatest = trigger;
    return greatest;
}

static void add_gc_triggers(Buffer *text, const Analysis *analysis)
{
    static const char *const names[] = {[GC_BY_ALLOCATION] = "steps begun by allocation",
                                        [GC_BY_QUANTUM] = "steps after each quantum",
                                        [GC_BY_IDLENESS] = "the idle collector",
                                        [GC_BY_REQUEST] = "collections that were asked for"};
    GcCause first = main_gc_trigger(analysis);
    buffer_printf(text, ": %s", names[first]);
    if (gc_time_by(analysis, first) < 0.99 * analysis->causes[CAUSE_GC].ns)
        buffer_printf(text, " (%s)",
                      units_percent(analysis_share(analysis, gc_time_by(analysis, first))).text);
    for (GcCause other = GC_BY_ALLOCATION; other <= GC_BY_REQUEST; other++) {
        double share = analysis_share(analysis, gc_time_by(analysis, other));
        if (other != first && share >= 0.01)
            buffer_printf(text, " and %s (%s)", names[other], units_percent(share).text);
    }
}

static void add_culprit(Buffer *text, const Findings *findings, Cause cause)
{
    const Analysis *analysis = findings->analysis;
    const CauseShare *blame = analysis_blame_of(analysis, cause);
    if (cause == CAUSE_GC)
        add_gc_triggers(text, analysis);
    else if (blame && blame->ns >= WORTH_NAMING_SHARE * analysis->causes[cause].ns) {
        double share = blame->ns / analysis->causes[cause].ns;
        char *culprit = describe_culprit(findings->vm, &blame->culprit);
        buffer_printf(text, ": %s%s",
                      share >= 0.9  ? ""
                      : share > 0.5 ? "mostly "
                                    : "in part ",
                      culprit);
        free(culprit);
    } else
        buffer_printf(text, ": %s", cause_meaning(cause));
}

static void say_main_cause(Sentences *sentences, const Findings *findings)
{
    const Analysis *analysis = findings->analysis;
    Cause first = analysis->ranking[0];
    Figure share = units_percent(cause_share(analysis, first));
    Buffer text = {0};
    if (first == CAUSE_UNEXPLAINED)
        buffer_printf(&text,
                      "The greatest part of the excess, %s, is unexplained: neither the VM nor the "
                      "kernel has a record of it",
                      share.text);
    else {
        buffer_printf(&text, "The main cause is %s, with %s of the excess", cause_name(first),
                      share.text);
        add_culprit(&text, findings, first);
    }
    size_t named = 1;
    while (named < 4 && cause_share(analysis, analysis->ranking[named]) >= WORTH_NAMING_SHARE)
        named++;
    for (size_t i = 1; i < named; i++)
        buffer_printf(&text, "%s%s (%s)",
                      i > 1       ? (i + 1 == named ? " and " : ", ")
                      : named > 2 ? ". Next come "
                                  : ". Next comes ",
                      cause_name(analysis->ranking[i]),
                      units_percent(cause_share(analysis, analysis->ranking[i])).text);
    buffer_add_byte(&text, '.');
    VEC_PUSH(sentences, text.bytes);
}

static void say_periodicity(Sentences *sentences, const Findings *findings)
{
    const Periodicity *periodicity = &findings->analysis->periodicity;
    const char *name = cause_name(findings->analysis->ranking[0]);
    const char *skips = periodicity->skips ? ", though not on every beat" : "";
    if (periodicity->kind == PERIODICITY_COUNT)
        SAY(sentences, "The large %s outliers are periodic: one every %s %s%s.", name,
            units_number(periodicity->period, 3).text,
            findings->function ? "calls" : "observations", skips);
    else if (periodicity->kind == PERIODICITY_TIME)
        SAY(sentences, "The large %s outliers are periodic: one every %s%s.", name,
            units_time(periodicity->period).text, skips);
    else if (periodicity->kind == PERIODICITY_RUNS)
        SAY(sentences, "The large %s outliers are not periodic, but come in runs.", name);
    else if (periodicity->kind == PERIODICITY_NONE)
        SAY(sentences, "The large %s outliers are not periodic.", name);
    else
        SAY(sentences, "Too few large %s outliers were seen to tell whether they are periodic.",
            name);
}

static const char *cure_within_program(Cause cause)
{
    return cause == CAUSE_FAULT
               ? "allocating and touching that memory before the timed part, or using it again"
           : cause == CAUSE_FREE
               ? "dropping that structure a piece at a time, or outside the timed part"
           : cause == CAUSE_THREAD
               ? "giving that thread its work in smaller pieces, or outside the timed part"
               : "moving that wait out of the timed part, or to another thread";
}

static void advise_on_collector(Buffer *text, const Findings *findings)
{
    GcCause trigger = main_gc_trigger(findings->analysis);
    if (trigger == GC_BY_REQUEST) {
        buffer_add_text(text, "A whole collection is asked for when the heap is full. To measure "
                              "a greater one, run this again with a greater --heap.");
        return;
    }
    bool is_idle = trigger == GC_BY_IDLENESS && findings->gc.policy == GC_PACED;
    buffer_printf(text, "To measure which setting of the collector helps, run: bench sweep %s %s",
                  is_idle ? "--vary idle=none,yield" : "--tune", findings->trial_words);
}

/* No change is said to help, since none has been tried: each comes with the way to measure it. */
static void advise(Buffer *text, const Findings *findings, Cause cause)
{
    if (cause == CAUSE_GC)
        advise_on_collector(text, findings);
    else if (cause == CAUSE_DESCHEDULED)
        buffer_add_text(text, "To find a quiet CPU, run: bench noise. Then run this again on it, "
                              "with taskset -c N.");
    else if (cause == CAUSE_UNEXPLAINED)
        buffer_add_text(text,
                        "Interrupts, a hypervisor and cache misses all look like that. To see "
                        "whether an empty loop suffers the same, run: bench noise");
    else if (cause == CAUSE_WORK)
        buffer_add_text(text,
                        "Those are real work, not noise: cost -s shows what their lines take.");
    else
        buffer_printf(
            text,
            "One cure is %s. To measure what it gains, save a report with "
            "-o before and after, and run: bench compare --statistic p99 OLD.json NEW.json",
            cure_within_program(cause));
}

static bool is_outside_program(Cause cause)
{
    return cause == CAUSE_DESCHEDULED || cause == CAUSE_UNEXPLAINED;
}

/* A busy machine must not hide what the program's author can mend. */
static void say_cause_within(Sentences *sentences, const Findings *findings)
{
    const Analysis *analysis = findings->analysis;
    const Cause *cause = analysis->ranking;
    while (is_outside_program(*cause))
        cause++;
    if (cause == analysis->ranking || cause_share(analysis, *cause) < WORTH_NAMING_SHARE)
        return;
    Buffer text = {0};
    buffer_printf(&text, "Within the program, the main cause is %s", cause_name(*cause));
    add_culprit(&text, findings, *cause);
    buffer_add_text(&text, ". ");
    advise(&text, findings, *cause);
    VEC_PUSH(sentences, text.bytes);
}

static void say_too_few(Sentences *sentences, const Findings *findings)
{
    const Stats *all = &findings->analysis->store->all;
    char *subject = subject_of(findings);
    SAY(sentences,
        "Too few observations to find outliers: %s, and it takes %d. Here is where all %s of "
        "their time went.",
        subject, FEWEST_OBSERVATIONS, units_time(all->mean * all->weight).text);
    SAY(sentences, "Try a function that is called more often, or a longer run.");
    free(subject);
}

Sentences summary_opening(const Findings *findings)
{
    const Analysis *analysis = findings->analysis;
    Sentences sentences = {0};
    if (findings->cut_short)
        SAY(&sentences, "Partial (%s).", findings->cut_short);
    if (!analysis->enough) {
        say_too_few(&sentences, findings);
        say_pairs(&sentences, findings);
        return sentences;
    }
    say_how_noisy(&sentences, findings);
    say_pairs(&sentences, findings);
    if (analysis->outliers.count > 0) {
        say_main_cause(&sentences, findings);
        say_periodicity(&sentences, findings);
        Buffer advice = {0};
        advise(&advice, findings, analysis->ranking[0]);
        VEC_PUSH(&sentences, advice.bytes);
        say_cause_within(&sentences, findings);
    }
    return sentences;
}

static void say_method(Sentences *notes, const Findings *findings)
{
    const Analysis *analysis = findings->analysis;
    double resolution = analysis->store->resolution_ns;
    char *gc = gc_describe_settings(&findings->gc);
    if (analysis->enough)
        SAY(notes,
            "An outlier is over the median by %g deviations, each %g times the MAD (%s%s). Its "
            "excess is its time less the median.",
            OUTLIER_DEVIATIONS, MAD_TO_STDDEV, units_time(analysis->mad_ns).text,
            analysis->mad_ns <= resolution * (1 + 1e-9) ? ", the clock's resolution" : "");
    SAY(notes, "Clock %s, resolution %s; --gc %s.", findings->clock, units_time(resolution).text,
        gc);
    free(gc);
    if (findings->function && analysis->median_ns < SHORT_CALL_NS)
        SAY(notes, "These calls are short: each time includes the probe's own, which is several "
                   "readings of the clock. That shifts the median, and not the excess.");
    if (findings->live > 0)
        SAY(notes, "The heap held %s live objects beside the program's own (--live).",
            units_count((uint64_t)findings->live).text);
    if (findings->perf_refusal)
        SAY(notes,
            "perf_event_open was not used (%s). Context switches and faults are from getrusage, "
            "and the time of faults is an estimate from their bursts and the thread's system time.",
            findings->perf_refusal > 0 ? strerror(findings->perf_refusal) : "as asked");
}

static void say_limits(Sentences *notes, const Findings *findings)
{
    const Analysis *analysis = findings->analysis;
    const ObservationStore *store = analysis->store;
    if (findings->lost_records > 0)
        SAY(notes,
            "The kernel's log overflowed: at least %s of its records were lost, so some faults and "
            "switches are missing.",
            units_count(findings->lost_records).text);
    if (analysis->estimated)
        SAY(notes, "At times, threads switched or builtins were called too fast to log each one. "
                   "There, which thread ran was sampled once a quantum.");
    if (store->time_count < store->all.count)
        SAY(notes, "The median, the percentiles and the plot are from a sample of %s times.",
            units_count(store->time_count).text);
    if (analysis->sampled)
        SAY(notes,
            "The store of outliers overflowed: %s were kept, among them all large ones, and "
            "the totals are estimates.",
            units_count(analysis->outliers.count).text);
    if (analysis->unexamined_count > 0)
        SAY(notes,
            "%s outliers seemed usual when they came, and were not examined; they count as "
            "unexplained.",
            whole(analysis->unexamined_count).text);
    if (findings->nested_calls > 0)
        SAY(notes,
            "Recursive calls count with their outermost one. Telling them apart stopped the "
            "machine at %s of them, and that is in the times.",
            units_count(findings->nested_calls).text);
    if (findings->skipped > 0)
        SAY(notes, "%s observations were skipped, because %d others were under way.",
            units_count(findings->skipped).text, OPEN_ACCOUNTS);
    if (findings->unfinished > 0)
        SAY(notes, "Observations that never ended are left out: %s.",
            units_count(findings->unfinished).text);
}

Sentences summary_notes(const Findings *findings)
{
    Sentences notes = {0};
    say_limits(&notes, findings);
    say_method(&notes, findings);
    return notes;
}
