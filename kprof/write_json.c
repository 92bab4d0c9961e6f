#include "kprof/phase.h"
#include "kprof/write.h"

#include <inttypes.h>

/* Adds the fields that every share has. */
static json_t *with_share(json_t *object, const KernelProfile *profile, Tally tally, Tally whole)
{
    document_set_number(object, "samples", (double)tally.samples);
    document_set_number(object, "ns", (double)tally.ns);
    document_set_number(object, "share", share_of(tally, whole));
    document_set_number(object, "error", share_error(profile, tally, whole));
    return object;
}

static json_t *object_with(const char *key, const char *text)
{
    json_t *object = json_object();
    document_set_text(object, key, text);
    return object;
}

static json_t *symbols_of(const KernelProfile *profile)
{
    json_t *symbols = json_array();
    VEC_EACH (row, &profile->symbols) {
        json_t *symbol = object_with("name", row->name);
        document_set_text(symbol, "library", row->library);
        json_array_append_new(symbols, with_share(symbol, profile, row->tally, profile->listed));
    }
    return symbols;
}

static json_t *phases_of(const KernelProfile *profile)
{
    json_t *phases = json_array();
    for (Activity phase = 0; phase < ACTIVITY_COUNT; phase++)
        json_array_append_new(phases, with_share(object_with("name", phase_name(phase)), profile,
                                                 profile->phases[phase], profile->total));
    return phases;
}

static json_t *lines_of(const KernelProfile *profile)
{
    json_t *lines = json_array();
    VEC_EACH (row, &profile->triggers) {
        json_t *line = object_with("phase", phase_name(row->phase));
        document_set_text(line, "cause", cause_name(row->cause));
        document_set_text(line, "file", row->file);
        document_set_number(line, "line", row->line);
        document_set_text(line, "function", row->function);
        json_array_append_new(lines, with_share(line, profile, row->tally, profile->total));
    }
    return lines;
}

static json_t *collector_of(const KernelProfile *profile)
{
    json_t *collector =
        with_share(json_object(), profile, profile_collector(profile), profile->total);
    document_set_number(collector, "timed_ns", profile->heap.collector_ns);
    document_set_number(collector, "steps", (double)profile->heap.steps);
    document_set_number(collector, "cycles", (double)profile->heap.cycles);
    return collector;
}

void write_json(const KernelProfile *profile, DocumentHeader header, FILE *out)
{
    header.format = "devbench-kprof";
    header.version = 1;
    json_t *document = document_new(&header);
    char ktzero[sizeof "0x" + 16];
    snprintf(ktzero, sizeof ktzero, "0x%" PRIx64, profile->ktzero);
    document_set_text(document, "text", profile->text);
    document_set_text(document, "ktzero", ktzero);
    document_set_flag(document, "partial", profile->partial);
    document_set_number(document, "tick_ns", (double)profile->tick_ns);
    document_set_number(document, "samples", (double)profile->total.samples);
    document_set_number(document, "total_ns", (double)profile->total.ns);
    document_set_number(document, "outside_ns", (double)profile->outside.ns);
    json_t *warnings = json_array();
    VEC_EACH (warning, &profile->warnings)
        json_array_append_new(warnings, document_text(*warning));
    json_object_set_new(document, "warnings", warnings);
    json_object_set_new(document, "symbols", symbols_of(profile));
    if (profile->from_run) {
        json_object_set_new(document, "phases", phases_of(profile));
        json_object_set_new(document, "collector", collector_of(profile));
        json_object_set_new(document, "collector_lines", lines_of(profile));
    }
    document_write(document, out);
    json_decref(document);
}
