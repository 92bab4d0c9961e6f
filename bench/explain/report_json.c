/* The reports for programs: the JSON document, and a trace in Chrome's format. */
#include "bench/explain/report.h"

#include "bench/series.h"
#include "heap/gc_log.h"
#include "report/document.h"

#include <math.h>

static void set_description(json_t *object, const Findings *findings, const Culprit *culprit)
{
    char *text = culprit ? describe_culprit(findings->vm, culprit) : NULL;
    document_set_text(object, "what", text);
    free(text);
}

static json_t *parts_json(const double parts[CAUSE_COUNT])
{
    json_t *object = json_object();
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (parts[cause] > 0)
            document_set_number(object, cause_name(cause), round(parts[cause]));
    return object;
}

static json_t *outlier_json(const Findings *findings, const Outlier *outlier)
{
    json_t *object = json_object();
    document_set_number(object, "index", (double)outlier->index);
    document_set_number(object, "ns", outlier->ns);
    document_set_number(object, "excess_ns", outlier->excess_ns);
    document_set_text(object, "cause", cause_name(outlier->cause));
    json_object_set_new(object, "causes", parts_json(outlier->parts));
    if (outlier->culprit)
        set_description(object, findings, outlier->culprit);
    if (outlier->weight != 1)
        document_set_number(object, "weight", outlier->weight);
    return object;
}

static json_t *spread_json(const Analysis *analysis, unsigned without)
{
    Spread spread = analysis_spread(analysis, without);
    json_t *object = json_object();
    document_set_number(object, "median_ns", spread.median);
    document_set_number(object, "mean_ns", spread.mean);
    document_set_number(object, "p99_ns", spread.p99);
    document_set_number(object, "p999_ns", spread.p999);
    document_set_number(object, "max_ns", spread.max);
    document_set_number(object, "stddev_ns", spread.stddev);
    return object;
}

static json_t *causes_json(const Analysis *analysis)
{
    json_t *array = json_array();
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        Cause cause = analysis->ranking[i];
        const CauseTotal *total = &analysis->causes[cause];
        json_t *object = json_object();
        document_set_text(object, "cause", cause_name(cause));
        document_set_number(object, "ns", round(total->ns));
        document_set_number(object, "share", analysis_share(analysis, total->ns));
        document_set_number(object, "outliers", round(total->outliers));
        json_object_set_new(object, "without",
                            spread_json(analysis, total->ns > 0 ? CAUSE_BIT(cause) : 0));
        json_array_append_new(array, object);
    }
    return array;
}

static void set_details(json_t *object, const Culprit *culprit)
{
    static const char *const amounts[CAUSE_COUNT] = {[CAUSE_FAULT] = "faults",
                                                     [CAUSE_FREE] = "objects",
                                                     [CAUSE_THREAD] = "thread",
                                                     [CAUSE_WORK] = "bytes"};
    if (amounts[culprit->cause] && culprit->amount > 0)
        document_set_number(object, amounts[culprit->cause], (double)culprit->amount);
    if (culprit->call)
        document_set_text(object, "call", culprit->call);
    if (culprit->cause == CAUSE_GC) {
        document_set_text(object, "begun_by", gc_cause_name(culprit->kind));
        document_set_text(object, "phase", describe_gc_phase(culprit->phase));
    } else if (culprit->cause == CAUSE_DESCHEDULED)
        document_set_flag(object, "migrated", culprit->kind);
}

static json_t *blame_json(const Findings *findings, const CauseShare *blame)
{
    json_t *object = json_object();
    SourcePlace place = describe_place(findings->vm, blame->culprit.site.at);
    document_set_text(object, "cause", cause_name(blame->culprit.cause));
    document_set_number(object, "ns", round(blame->ns));
    set_description(object, findings, &blame->culprit);
    set_details(object, &blame->culprit);
    if (place.module) {
        document_set_text(object, "module", place.module);
        document_set_text(object, "function", place.function);
        document_set_text(object, "file", place.file);
        document_set_number(object, "line", place.line);
    }
    return object;
}

static json_t *periodicity_json(const Periodicity *periodicity)
{
    if (periodicity->kind != PERIODICITY_COUNT && periodicity->kind != PERIODICITY_TIME)
        return json_null();
    json_t *object = json_object();
    document_set_number(object, periodicity->kind == PERIODICITY_COUNT ? "observations" : "ns",
                        periodicity->period);
    return object;
}

static json_t *pairs_json(const Findings *findings)
{
    json_t *array = json_array();
    for (size_t i = 0; findings->pairing && i < findings->pairing->pairs.count; i++) {
        const StampPair *pair = &findings->pairing->pairs.at[i];
        char *from = describe_stamp(findings, pair->first, pair->second);
        char *to = describe_stamp(findings, pair->second, pair->first);
        json_array_append_new(array, json_pack("{s:o, s:o, s:I}", "from", document_text(from), "to",
                                               document_text(to), "observations",
                                               (json_int_t)pair->count));
        free(from);
        free(to);
    }
    return array;
}

static json_t *header_json(const Findings *findings, const char *command)
{
    char *gc = gc_describe_settings(&findings->gc);
    json_t *document =
        document_new(&(DocumentHeader){.format = "devbench-explain",
                                       .version = 1,
                                       .command = command,
                                       .clock = findings->clock,
                                       .resolution_ns = findings->analysis->store->resolution_ns,
                                       .gc = gc});
    free(gc);
    document_set_text(document, "program", findings->program);
    document_set_text(document, "function", findings->function);
    document_set_number(document, "live_objects", (double)findings->live);
    document_set_text(document, "kernel", findings->perf_refusal ? "getrusage" : "perf_event_open");
    document_set_number(document, "lost_records", (double)findings->lost_records);
    document_set_flag(document, "partial", findings->cut_short);
    json_object_set_new(document, "summary", sentences_json(summary_opening(findings)));
    json_object_set_new(document, "notes", sentences_json(summary_notes(findings)));
    return document;
}

static void save_times(json_t *document, const Findings *findings)
{
    const ObservationStore *store = findings->analysis->store;
    double *values = NEW_ARRAY(double, store->time_count);
    for (size_t i = 0; i < store->time_count; i++)
        values[i] = store->times[i].ns;
    series_save(document,
                &(SavedSeries){findings->function ? findings->function : "timestamps", "ns", values,
                               store->time_count, store->resolution_ns, false});
    free(values);
}

void report_json(const Findings *findings, FILE *out)
{
    const Analysis *analysis = findings->analysis;
    json_t *document = header_json(findings, findings->command), *blames = json_array(),
           *outliers = json_array();
    document_set_number(document, "observations", analysis->store->all.weight);
    json_object_set_new(document, "pairs", pairs_json(findings));
    document_set_flag(document, "too_few", !analysis->enough);
    document_set_number(document, "median_ns", analysis->median_ns);
    document_set_number(document, "mad_ns", analysis->mad_ns);
    document_set_number(document, "threshold_ns", analysis->threshold_ns);
    document_set_number(document, "outlier_count", round(analysis->outlier_count));
    document_set_number(document, "excess_ns", round(analysis->excess_ns));
    document_set_flag(document, "sampled", analysis->sampled);
    json_object_set_new(document, "period", periodicity_json(&analysis->periodicity));
    json_object_set_new(document, "distribution", spread_json(analysis, 0));
    json_object_set_new(document, "causes", causes_json(analysis));
    VEC_EACH (blame, &analysis->blames)
        json_array_append_new(blames, blame_json(findings, blame));
    json_object_set_new(document, "culprits", blames);
    VEC_EACH (outlier, &analysis->outliers)
        json_array_append_new(outliers, outlier_json(findings, outlier));
    json_object_set_new(document, "outliers", outliers);
    save_times(document, findings);
    document_write(document, out);
    json_decref(document);
}

static json_t *add_slice(json_t *events, const Observation *observation, const char *name,
                         const char *category, double from_ns, double ns)
{
    /* Both ends are rounded, so that slices nest exactly. */
    double start = round(observation->start_ns), from = round(fmin(from_ns, observation->ns));
    double to = round(fmin(from_ns + ns, observation->ns));
    json_t *event = json_pack("{s:s, s:s, s:i, s:I, s:f, s:f}", "cat", category, "ph", "X", "pid",
                              1, "tid", (json_int_t)observation->thread, "ts", (start + from) / 1e3,
                              "dur", (to - from) / 1e3);
    document_set_text(event, "name", name);
    json_array_append_new(events, event);
    return event;
}

static void add_stretches(json_t *events, const ObservationStore *store,
                          const Observation *observation)
{
    for (const Trace *trace = store->traces; trace < store->traces + store->trace_count; trace++)
        for (uint32_t i = 0; trace->index == observation->index && i < trace->stretch_count; i++) {
            const Stretch *stretch = &trace->stretches[i];
            add_slice(events, observation,
                      stretch->cause == CAUSE_WORK ? "running" : cause_name(stretch->cause),
                      "cause", stretch->start_ns, stretch->ns);
        }
}

static void add_observation(json_t *events, const Findings *findings,
                            const Observation *observation, const Outlier *outlier)
{
    char *name = outlier ? xsprintf("outlier %llu: %s", (unsigned long long)outlier->index,
                                    cause_name(outlier->cause))
                         : xsprintf("observation %llu", (unsigned long long)observation->index);
    json_t *slice = add_slice(events, observation, name, "observation", 0, observation->ns);
    if (outlier)
        json_object_set_new(slice, "args", outlier_json(findings, outlier));
    free(name);
    add_stretches(events, findings->analysis->store, observation);
}

void report_trace(const Findings *findings, FILE *out)
{
    const Analysis *analysis = findings->analysis;
    json_t *document = json_object(), *events = json_array();
    json_array_append_new(events,
                          json_pack("{s:s, s:s, s:i, s:{s:o}}", "name", "process_name", "ph", "M",
                                    "pid", 1, "args", "name", document_text(findings->program)));
    VEC_EACH (outlier, &analysis->outliers)
        if (outlier->observation)
            add_observation(events, findings, outlier->observation, outlier);
    for (size_t i = 0; !analysis->enough && i < analysis->store->typical_count; i++)
        add_observation(events, findings, &analysis->store->typical[i], NULL);
    json_object_set_new(document, "traceEvents", events);
    document_set_text(document, "displayTimeUnit", "ns");
    json_object_set_new(document, "otherData", header_json(findings, findings->title));
    document_write(document, out);
    json_decref(document);
}
