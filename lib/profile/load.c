/* Reads a saved profile, and refuses one that breaks any rule that profile/profile.h states. */
#include "profile/saved.h"

#include "base/file.h"

#include <math.h>
#include <string.h>

/* Thirty years, so that a time fits a 64-bit integer; counts get the same bound. */
static const double greatest_number = 1e18;

/* After the first fault the getters give harmless values, so that callers need not check each. */
typedef struct Loader {
    Profile *profile;
    const char *name;
    const char *table; /* the array or object being read; NULL at the top */
    size_t row;        /* SIZE_MAX in an object */
    const json_t *object;
    Error *error;
    bool failed;
} Loader;

static void refuse(Loader *loader, const char *key, const char *cause)
{
    if (loader->failed)
        return;
    loader->failed = true;
    if (!loader->table)
        error_set(loader->error, "%s: %s %s", loader->name, key, cause);
    else if (loader->row == SIZE_MAX)
        error_set(loader->error, "%s: %s.%s %s", loader->name, loader->table, key, cause);
    else
        error_set(loader->error, "%s: %s[%zu]%s%s %s", loader->name, loader->table, loader->row,
                  *key ? "." : "", key, cause);
}

/* NULL if it is absent or null. */
static const json_t *field(const Loader *loader, const char *key)
{
    const json_t *value = json_object_get(loader->object, key);
    return json_is_null(value) ? NULL : value;
}

static double as_number(Loader *loader, const char *key, const json_t *value)
{
    double number = json_number_value(value);
    if (json_is_number(value) && number >= 0 && number <= greatest_number)
        return number;
    refuse(loader, key, "must be a number from 0 to 1e18");
    return 0;
}

/* 0 if it is absent. */
static double get_number(Loader *loader, const char *key)
{
    const json_t *value = field(loader, key);
    return value ? as_number(loader, key, value) : 0;
}

/* A square of times has no useful bound. */
static double get_square(const Loader *loader, const char *key)
{
    return fmax(json_number_value(field(loader, key)), 0);
}

static uint64_t get_whole(Loader *loader, const char *key, uint64_t most)
{
    const json_t *value = field(loader, key);
    json_int_t whole = json_integer_value(value);
    if (!value)
        refuse(loader, key, "is missing");
    else if (!json_is_integer(value))
        refuse(loader, key, "must be a whole number");
    else if (whole < 0 || (uint64_t)whole > most)
        refuse(loader, key, "is out of range");
    else
        return (uint64_t)whole;
    return 0;
}

static uint64_t get_count(Loader *loader, const char *key)
{
    return get_whole(loader, key, (uint64_t)greatest_number);
}

static uint32_t get_small(Loader *loader, const char *key)
{
    return (uint32_t)get_whole(loader, key, UINT32_MAX);
}

static uint32_t get_index(Loader *loader, const char *key, size_t count)
{
    uint32_t index = get_small(loader, key);
    if (index >= count)
        refuse(loader, key, "refers to nothing");
    return index;
}

static uint32_t get_optional_index(Loader *loader, const char *key, size_t count)
{
    return field(loader, key) ? get_index(loader, key, count) : NO_INDEX;
}

static bool get_flag(Loader *loader, const char *key)
{
    const json_t *value = field(loader, key);
    if (!json_is_boolean(value))
        refuse(loader, key, "must be true or false");
    return json_is_true(value);
}

static const char *as_text(Loader *loader, const char *key, const json_t *value)
{
    if (json_is_string(value))
        return arena_strndup(&loader->profile->arena, json_string_value(value),
                             json_string_length(value));
    refuse(loader, key, value ? "must be a string" : "is missing");
    return "";
}

static const char *get_text(Loader *loader, const char *key)
{
    return as_text(loader, key, field(loader, key));
}

static const char *get_text_or(Loader *loader, const char *key, const char *otherwise)
{
    return field(loader, key) ? get_text(loader, key) : otherwise;
}

static int get_choice(Loader *loader, const char *key, const char *const *names)
{
    const char *text = get_text(loader, key);
    for (int i = 0; names[i]; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    refuse(loader, key, "has an unknown value");
    return 0;
}

static const json_t *get_array(Loader *loader, const char *key)
{
    const json_t *value = field(loader, key);
    if (!json_is_array(value))
        refuse(loader, key, value ? "must be an array" : "is missing");
    return value;
}

static Spent get_spent(Loader *loader)
{
    return (Spent){get_number(loader, "running_ns"), get_number(loader, "collector_ns"),
                   get_number(loader, "waiting_ns")};
}

static Memory get_memory(Loader *loader)
{
    if (!loader->profile->method.memory)
        return (Memory){0};
    return (Memory){get_count(loader, "allocations"), get_count(loader, "bytes"),
                    get_count(loader, "live_bytes"), get_count(loader, "peak_bytes")};
}

static void get_histogram(Loader *loader, Times *times)
{
    const json_t *histogram = get_array(loader, "histogram");
    times->bucket_count = (uint32_t)json_array_size(histogram);
    times->buckets = ARENA_ARRAY(&loader->profile->arena, TimeBucket, times->bucket_count);
    for (uint32_t i = 0; i < times->bucket_count; i++) {
        const json_t *triple = json_array_get(histogram, i);
        TimeBucket *bucket = &times->buckets[i];
        bucket->low_ns = as_number(loader, "histogram", json_array_get(triple, 0));
        bucket->high_ns = as_number(loader, "histogram", json_array_get(triple, 1));
        bucket->weight = as_number(loader, "histogram", json_array_get(triple, 2));
        if (bucket->high_ns < bucket->low_ns || (i > 0 && bucket->low_ns < bucket[-1].low_ns))
            refuse(loader, "histogram", "is not in rising order");
    }
}

static Times get_times(Loader *loader)
{
    Times times = {.timed = get_count(loader, "timed")};
    times.mean_ns = get_number(loader, "mean_ns");
    times.mean_error_ns = get_number(loader, "mean_error_ns");
    if (field(loader, "max_cause"))
        times.max_cause = (SlowCause)get_choice(loader, "max_cause", slow_cause_names);
    times.max_size = (uint64_t)get_number(loader, "max_size");
    times.min_ns = get_number(loader, "min_ns");
    times.max_ns = get_number(loader, "max_ns");
    times.stddev_ns = get_number(loader, "stddev_ns");
    if (field(loader, "histogram"))
        get_histogram(loader, &times);
    return times;
}

static void load_module(Loader *loader)
{
    ProfileModule module = {.name = get_text(loader, "name")};
    module.path = get_text(loader, "path");
    module.is_program = get_flag(loader, "is_program");
    module.has_symbols = get_flag(loader, "has_symbols");
    module.totals.memory = get_memory(loader);
    VEC_PUSH(&loader->profile->modules, module);
}

static void load_file(Loader *loader)
{
    ProfileFile file = {.name = get_text(loader, "name")};
    file.path = get_text_or(loader, "path", NULL);
    file.module = get_index(loader, "module_index", loader->profile->modules.count);
    file.state = (SourceState)get_choice(loader, "state", source_state_names);
    if (file.state == SOURCE_PRESENT) {
        file.text = get_text(loader, "text");
        file.length = json_string_length(field(loader, "text"));
    }
    VEC_PUSH(&loader->profile->files, file);
}

static void load_function(Loader *loader)
{
    ProfileFunction function = {.name = get_text(loader, "name")};
    function.module = get_index(loader, "module_index", loader->profile->modules.count);
    function.calls = get_count(loader, "calls");
    function.run_scatter = get_square(loader, "run_scatter");
    function.times = get_times(loader);
    function.totals.memory = get_memory(loader);
    VEC_PUSH(&loader->profile->functions, function);
}

static void load_line(Loader *loader)
{
    ProfileLine line = {.file = get_index(loader, "file_index", loader->profile->files.count)};
    line.number = get_small(loader, "line");
    line.count = get_count(loader, "count");
    line.run_scatter = get_square(loader, "run_scatter");
    line.times = get_times(loader);
    line.totals.memory = get_memory(loader);
    VEC_PUSH(&loader->profile->lines, line);
}

/* A module's instructions follow each other from pc 0, and so do a function's. */
static void check_place(Loader *loader, const ProfileInstruction *instruction)
{
    Profile *profile = loader->profile;
    ProfileFunction *function = &profile->functions.at[instruction->function];
    ProfileModule *module = &profile->modules.at[function->module];
    const ProfileInstruction *last = loader->row > 0 ? &VEC_LAST(&profile->instructions) : NULL;
    if (instruction->pc != module->totals.instructions++ ||
        (instruction->pc > 0 && last &&
         profile->functions.at[last->function].module != function->module))
        refuse(loader, "pc", "is out of order");
    if (function->totals.instructions++ > 0 && last && last->function != instruction->function)
        refuse(loader, "function_index", "is out of order");
    if (instruction->line == NO_INDEX)
        return;
    ProfileLine *line = &profile->lines.at[instruction->line];
    line->totals.instructions++;
    if (profile->files.at[line->file].module != function->module)
        refuse(loader, "line_index", "refers to a line of another module");
}

static void load_instruction(Loader *loader)
{
    Profile *profile = loader->profile;
    ProfileInstruction instruction = {.pc = get_small(loader, "pc")};
    instruction.function = get_index(loader, "function_index", profile->functions.count);
    instruction.line = get_optional_index(loader, "line_index", profile->lines.count);
    instruction.op = profile_opcode(profile, get_text(loader, "op"));
    instruction.operands = get_text_or(loader, "operands", NULL);
    instruction.builtin = get_text_or(loader, "builtin", NULL);
    instruction.names = get_text_or(loader, "names", NULL);
    instruction.self_variance = get_square(loader, "self_variance");
    instruction.work.allocated_bytes = (uint64_t)get_number(loader, "allocated_bytes");
    instruction.work.moved_bytes = (uint64_t)get_number(loader, "moved_bytes");
    instruction.count = get_count(loader, "count");
    instruction.times = get_times(loader);
    instruction.self = get_spent(loader);
    instruction.memory = get_memory(loader);
    if (!loader->failed)
        check_place(loader, &instruction);
    VEC_PUSH(&profile->instructions, instruction);
}

static void load_call(Loader *loader)
{
    Profile *profile = loader->profile;
    ProfileCall call = {.count = get_count(loader, "count")};
    call.instruction = get_index(loader, "instruction_index", profile->instructions.count);
    call.callee = get_index(loader, "callee_index", profile->functions.count);
    /* Version 1 was of Dis alone, and left this to the opcode. */
    const char *op =
        loader->failed ? "" : profile_op_name(profile, &profile->instructions.at[call.instruction]);
    call.spawns = field(loader, "spawns") ? get_flag(loader, "spawns")
                                          : !strcmp(op, "spawn") || !strcmp(op, "mspawn");
    VEC_PUSH(&profile->calls, call);
}

static void load_thread(Loader *loader)
{
    ProfileThread thread = {.id = get_small(loader, "id")};
    thread.function =
        get_optional_index(loader, "function_index", loader->profile->functions.count);
    thread.threads = get_count(loader, "threads");
    VEC_PUSH(&loader->profile->threads, thread);
}

static void load_frame(Loader *loader)
{
    Profile *profile = loader->profile;
    ProfileFrame frame = {.parent = get_optional_index(loader, "parent_index", loader->row)};
    frame.instruction =
        get_optional_index(loader, "instruction_index", profile->instructions.count);
    frame.thread = get_optional_index(loader, "thread_index", profile->threads.count);
    frame.self = get_spent(loader);
    VEC_PUSH(&profile->frames, frame);
}

static void enter(Loader *loader, const char *table, size_t row, const json_t *object)
{
    loader->table = table;
    loader->row = row;
    loader->object = object;
}

static void load_table(Loader *loader, const json_t *document, const char *key,
                       void (*load_row)(Loader *))
{
    enter(loader, NULL, 0, document);
    const json_t *table = get_array(loader, key);
    for (size_t i = 0; i < json_array_size(table) && !loader->failed; i++) {
        enter(loader, key, i, json_array_get(table, i));
        if (!json_is_object(loader->object))
            refuse(loader, "", "must be an object");
        load_row(loader);
    }
}

/* `word` is the start of a word that is quoted for a shell. */
static const char *word_end(const char *word)
{
    for (bool quoted = false; *word && (quoted || *word != ' '); word++) {
        if (!quoted && word[0] == '\\' && word[1])
            word++;
        else if (*word == '\'')
            quoted = !quoted;
    }
    return word;
}

static const char *next_word(const char *word)
{
    const char *end = word_end(word);
    return *end ? end + 1 : end;
}

/* Its command is VM options by their long names, then the program, then the arguments. */
static const char *title_of_version_1(const char *command, Arena *arena)
{
    const char *word = command;
    while (strncmp(word, "--", 2) == 0)
        word = strncmp(word, "--no-", 5) == 0 ? next_word(word) : next_word(next_word(word));
    const char *end = word_end(word);
    char *text = xsprintf("%.*s%s", (int)(end - command), command, *end ? " ..." : "");
    const char *kept = arena_strdup(arena, text);
    free(text);
    return kept;
}

static void load_whole(Loader *loader, const json_t *document)
{
    Profile *profile = loader->profile;
    Method *method = &profile->method;
    enter(loader, NULL, 0, document);
    method->command = get_text_or(loader, "command", "");
    method->title = field(loader, "title") ? get_text(loader, "title")
                                           : title_of_version_1(method->command, &profile->arena);
    method->host = get_text_or(loader, "host", "");
    method->clock = get_text_or(loader, "clock", "");
    method->gc = get_text_or(loader, "gc", "");
    method->resolution_ns = get_number(loader, "resolution_ns");
    method->floor_ns = get_number(loader, "floor_ns");
    method->hz = field(loader, "hz") ? get_small(loader, "hz") : 0;
    method->exact = get_flag(loader, "exact");
    method->raw = get_flag(loader, "raw");
    method->memory = get_flag(loader, "memory");
    method->shares = (ShareSource)get_choice(loader, "shares", share_source_names);
    profile->frames_estimated = get_flag(loader, "frames_estimated");
    if (get_flag(loader, "partial"))
        profile->partial = get_text(loader, "partial_reason");
    const json_t *notes = get_array(loader, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        VEC_PUSH(&profile->notes, as_text(loader, "notes", json_array_get(notes, i)));
    method->timed_means = !field(loader, "timed_means") || get_flag(loader, "timed_means");
    profile->run_scatter = get_square(loader, "run_scatter");
    profile->runs = get_small(loader, "runs");
    profile->samples = get_count(loader, "samples");
    profile->elapsed_ns = get_number(loader, "elapsed_ns");
    profile->descheduled_ns = get_number(loader, "descheduled_ns");
    profile->memory = get_memory(loader);

    enter(loader, "collector", SIZE_MAX, json_object_get(document, "collector"));
    profile->collector.steps = get_count(loader, "count");
    profile->collector.ns = get_number(loader, "self_ns");
    profile->collector.times = get_times(loader);
    enter(loader, "machine", SIZE_MAX, json_object_get(document, "machine"));
    profile->machine = get_spent(loader);
}

static void check_code(Loader *loader, const char *table, size_t row, const Totals *totals)
{
    enter(loader, table, row, NULL);
    if (totals->instructions == 0)
        refuse(loader, "", "has no instructions");
}

static void check_tables(Loader *loader)
{
    const Profile *profile = loader->profile;
    for (size_t i = 0; i < profile->functions.count; i++)
        check_code(loader, "functions", i, &profile->functions.at[i].totals);
    for (size_t i = 0; i < profile->lines.count; i++)
        check_code(loader, "lines", i, &profile->lines.at[i].totals);

    double unplaced_ns = 0;
    double sum_ns = 0;
    VEC_EACH (instruction, &profile->instructions)
        sum_ns += spent_ns(instruction->self);
    VEC_EACH (frame, &profile->frames)
        unplaced_ns -= spent_ns(frame->self);
    unplaced_ns += sum_ns;
    enter(loader, NULL, 0, NULL);
    if (sum_ns > greatest_number)
        refuse(loader, "instructions", "add up to more than 1e18 ns");
    if (profile->frames.count > 0 && fabs(unplaced_ns) > 1 + sum_ns * 1e-3)
        refuse(loader, "frames", "do not add up to the instructions' time");
}

Profile *profile_parse(const char *name, const char *bytes, size_t length, Error *error)
{
    json_t *document = document_parse(name, bytes, length, PROFILE_FORMAT, PROFILE_VERSION, error);
    if (!document)
        return NULL;
    Loader loader = {.profile = profile_new(), .name = name, .error = error};
    load_whole(&loader, document);
    load_table(&loader, document, "modules", load_module);
    load_table(&loader, document, "files", load_file);
    load_table(&loader, document, "functions", load_function);
    load_table(&loader, document, "lines", load_line);
    load_table(&loader, document, "instructions", load_instruction);
    load_table(&loader, document, "calls", load_call);
    load_table(&loader, document, "threads", load_thread);
    load_table(&loader, document, "frames", load_frame);
    json_decref(document);
    check_tables(&loader);
    if (loader.failed) {
        profile_free(loader.profile);
        return NULL;
    }
    profile_derive(loader.profile);
    return loader.profile;
}

Profile *profile_load(const char *path, Error *error)
{
    Buffer bytes = {0};
    const char *name = file_operand_name(path);
    bool read = file_read_operand(path, PROFILE_MOST_BYTES, &bytes, error);
    Profile *profile = read ? profile_parse(name, buffer_text(&bytes), bytes.length, error) : NULL;
    buffer_free(&bytes);
    return profile;
}
