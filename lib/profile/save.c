#include "profile/saved.h"

#include "profile/times.h"

const char *const source_state_names[] = {"present", "missing", "stale", NULL};
const char *const share_source_names[] = {"sampled", "timed", NULL};
const char *const slow_cause_names[] = {"",     "gc",      "free",  "fault", "blocked", "size",
                                        "load", "builtin", "raise", "host",  NULL};

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void set_index(json_t *object, const char *key, uint32_t index)
{
    json_object_set_new(object, key, index == NO_INDEX ? json_null() : json_integer(index));
}

static json_t *add_child(json_t *object, const char *key, json_t *child)
{
    json_object_set_new(object, key, child);
    return child;
}

static json_t *add_row(json_t *table)
{
    json_t *row = json_object();
    json_array_append_new(table, row);
    return row;
}

/* Most places have only some of the kinds, and many have none. */
static void set_spent(json_t *object, Spent spent)
{
    if (spent.running_ns > 0)
        document_set_number(object, "running_ns", spent.running_ns);
    if (spent.collector_ns > 0)
        document_set_number(object, "collector_ns", spent.collector_ns);
    if (spent.waiting_ns > 0)
        document_set_number(object, "waiting_ns", spent.waiting_ns);
}

static void set_times(json_t *object, const Times *times)
{
    set_count(object, "timed", times->timed);
    document_set_number(object, "mean_ns", times->mean_ns);
    document_set_number(object, "mean_error_ns", times->mean_error_ns);
    document_set_number(object, "min_ns", times->min_ns);
    document_set_number(object, "max_ns", times->max_ns);
    document_set_number(object, "stddev_ns", times->stddev_ns);
    if (times->max_cause != SLOW_UNKNOWN)
        document_set_text(object, "max_cause", slow_cause_names[times->max_cause]);
    if (times->max_size > 0)
        set_count(object, "max_size", times->max_size);
    if (times->bucket_count == 0)
        return;
    document_set_number(object, "p50_ns", times_percentile(times, 0.5));
    document_set_number(object, "p99_ns", times_percentile(times, 0.99));
    json_t *histogram = add_child(object, "histogram", json_array());
    for (uint32_t i = 0; i < times->bucket_count; i++) {
        const TimeBucket *bucket = &times->buckets[i];
        json_array_append_new(histogram, json_pack("[ooo]", document_number(bucket->low_ns),
                                                   document_number(bucket->high_ns),
                                                   document_number(bucket->weight)));
    }
}

static void set_memory(json_t *object, const Profile *profile, const Memory *memory)
{
    if (!profile->method.memory)
        return;
    set_count(object, "allocations", memory->allocations);
    set_count(object, "bytes", memory->bytes);
    set_count(object, "live_bytes", memory->live_bytes);
    set_count(object, "peak_bytes", memory->peak_bytes);
}

static void set_totals(json_t *object, const Profile *profile, const Totals *totals)
{
    document_set_number(object, "self_ns", spent_ns(totals->self));
    document_set_number(object, "total_ns", spent_ns(totals->total));
    set_spent(object, totals->self);
    set_count(object, "executed", totals->executed);
    set_memory(object, profile, &totals->memory);
}

static void save_modules(json_t *table, const Profile *profile)
{
    VEC_EACH (module, &profile->modules) {
        json_t *row = add_row(table);
        document_set_text(row, "name", module->name);
        document_set_text(row, "path", module->path);
        document_set_flag(row, "is_program", module->is_program);
        document_set_flag(row, "has_symbols", module->has_symbols);
        set_totals(row, profile, &module->totals);
    }
}

static void save_files(json_t *table, const Profile *profile)
{
    VEC_EACH (file, &profile->files) {
        json_t *row = add_row(table);
        document_set_text(row, "name", file->name);
        document_set_text(row, "path", file->path);
        set_index(row, "module_index", file->module);
        document_set_text(row, "state", source_state_names[file->state]);
        add_child(row, "text", file->text ? document_bytes(file->text, file->length) : json_null());
    }
}

static void save_functions(json_t *table, const Profile *profile)
{
    VEC_EACH (function, &profile->functions) {
        json_t *row = add_row(table);
        document_set_text(row, "module", profile->modules.at[function->module].name);
        document_set_text(row, "name", function->name);
        set_count(row, "calls", function->calls);
        document_set_number(row, "run_scatter", function->run_scatter);
        set_totals(row, profile, &function->totals);
        set_index(row, "module_index", function->module);
        set_times(row, &function->times);
    }
}

static void save_lines(json_t *table, const Profile *profile)
{
    VEC_EACH (line, &profile->lines) {
        json_t *row = add_row(table);
        const ProfileFunction *function = &profile->functions.at[line->function];
        document_set_text(row, "module", profile->modules.at[function->module].name);
        document_set_text(row, "file", profile->files.at[line->file].name);
        set_count(row, "line", line->number);
        document_set_text(row, "function", function->name);
        set_count(row, "count", line->count);
        document_set_number(row, "run_scatter", line->run_scatter);
        set_totals(row, profile, &line->totals);
        set_index(row, "file_index", line->file);
        set_times(row, &line->times);
    }
}

static void save_instructions(json_t *table, const Profile *profile)
{
    VEC_EACH (instruction, &profile->instructions) {
        json_t *row = add_row(table);
        const ProfileFunction *function = &profile->functions.at[instruction->function];
        const ProfileLine *line =
            instruction->line == NO_INDEX ? NULL : &profile->lines.at[instruction->line];
        document_set_text(row, "module", profile->modules.at[function->module].name);
        set_count(row, "pc", instruction->pc);
        document_set_text(row, "op", profile_op_name(profile, instruction));
        document_set_text(row, "file", line ? profile->files.at[line->file].name : "");
        set_count(row, "line", line ? line->number : 0);
        document_set_text(row, "function", function->name);
        set_count(row, "count", instruction->count);
        document_set_number(row, "self_ns", spent_ns(instruction->self));
        set_spent(row, instruction->self);
        set_memory(row, profile, &instruction->memory);
        if (instruction->operands)
            document_set_text(row, "operands", instruction->operands);
        document_set_number(row, "self_variance", instruction->self_variance);
        set_count(row, "allocated_bytes", instruction->work.allocated_bytes);
        set_count(row, "moved_bytes", instruction->work.moved_bytes);
        if (instruction->names)
            document_set_text(row, "names", instruction->names);
        if (instruction->builtin)
            document_set_text(row, "builtin", instruction->builtin);
        set_index(row, "function_index", instruction->function);
        set_index(row, "line_index", instruction->line);
        set_times(row, &instruction->times);
    }
}

static void save_calls(json_t *table, const Profile *profile)
{
    VEC_EACH (call, &profile->calls) {
        json_t *row = add_row(table);
        set_index(row, "instruction_index", call->instruction);
        set_index(row, "callee_index", call->callee);
        set_count(row, "count", call->count);
        document_set_flag(row, "spawns", call->spawns);
        document_set_number(row, "total_ns", spent_ns(call->total));
    }
}

static void save_threads(json_t *table, const Profile *profile)
{
    VEC_EACH (thread, &profile->threads) {
        json_t *row = add_row(table);
        set_count(row, "id", thread->id);
        set_index(row, "function_index", thread->function);
        set_count(row, "threads", thread->threads);
        set_spent(row, thread->spent);
    }
}

static void save_frames(json_t *table, const Profile *profile)
{
    VEC_EACH (frame, &profile->frames) {
        json_t *row = add_row(table);
        set_index(row, "parent_index", frame->parent);
        set_index(row, "instruction_index", frame->instruction);
        set_index(row, "thread_index", frame->thread);
        set_spent(row, frame->self);
    }
}

static void save_whole(json_t *document, const Profile *profile)
{
    document_set_text(document, "title", profile->method.title);
    document_set_flag(document, "exact", profile->method.exact);
    document_set_flag(document, "raw", profile->method.raw);
    document_set_flag(document, "memory", profile->method.memory);
    document_set_text(document, "shares", share_source_names[profile->method.shares]);
    document_set_flag(document, "frames_estimated", profile->frames_estimated);
    document_set_flag(document, "partial", profile->partial != NULL);
    document_set_text(document, "partial_reason", profile->partial);
    json_t *notes = add_child(document, "notes", json_array());
    VEC_EACH (note, &profile->notes)
        json_array_append_new(notes, document_text(*note));
    document_set_flag(document, "timed_means", profile->method.timed_means);
    set_count(document, "runs", profile->runs);
    document_set_number(document, "run_scatter", profile->run_scatter);
    set_count(document, "samples", profile->samples);
    document_set_number(document, "elapsed_ns", profile->elapsed_ns);
    document_set_number(document, "descheduled_ns", profile->descheduled_ns);
    document_set_number(document, "total_ns", spent_ns(profile->spent));
    set_spent(document, profile->spent);
    set_count(document, "executed", profile->executed);
    set_memory(document, profile, &profile->memory);

    json_t *collector = add_child(document, "collector", json_object());
    set_count(collector, "count", profile->collector.steps);
    document_set_number(collector, "self_ns", profile->collector.ns);
    set_times(collector, &profile->collector.times);
    json_t *machine = add_child(document, "machine", json_object());
    document_set_number(machine, "self_ns", spent_ns(profile->machine));
    set_spent(machine, profile->machine);
}

DocumentHeader profile_header(const Profile *profile)
{
    const Method *method = &profile->method;
    return (DocumentHeader){.format = PROFILE_FORMAT,
                            .version = PROFILE_VERSION,
                            .command = method->command,
                            .clock = method->clock,
                            .resolution_ns = method->resolution_ns,
                            .floor_ns = method->floor_ns,
                            .hz = method->hz,
                            .gc = method->gc,
                            .host = method->host};
}

void profile_save(const Profile *profile, FILE *out)
{
    DocumentHeader header = profile_header(profile);
    json_t *document = document_new(&header);
    save_whole(document, profile);
    save_modules(add_child(document, "modules", json_array()), profile);
    save_files(add_child(document, "files", json_array()), profile);
    save_functions(add_child(document, "functions", json_array()), profile);
    save_lines(add_child(document, "lines", json_array()), profile);
    save_instructions(add_child(document, "instructions", json_array()), profile);
    save_calls(add_child(document, "calls", json_array()), profile);
    save_threads(add_child(document, "threads", json_array()), profile);
    save_frames(add_child(document, "frames", json_array()), profile);
    document_write(document, out);
    json_decref(document);
}
