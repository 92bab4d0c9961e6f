/*
 * Reads a saved profile, and refuses one that breaks any rule that profile/profile.h states. Keys
 * may come in any order, so whatever relates two fields is checked when the file has been read.
 */
#include "base/file.h"
#include "base/json_reader.h"
#include "profile/saved.h"
#include "profile/schema.h"
#include "report/document.h"

#include <math.h>
#include <string.h>

/* Thirty years, so that a time fits a 64-bit integer; counts get the same bound. */
static const double greatest_number = 1e18;

typedef struct ProfileLoader {
    JsonReader json;
    Profile *profile;
    const char *table; /* the array or object being read; NULL at the top */
    size_t row;        /* SIZE_MAX in an object */
    char *format;
    int64_t version;
    bool has_table[TABLE_IDS];
    VEC(TimeBucket) buckets;
    /* The first fault waits, since it may only show that the file has another format or version. */
    Error fault;
    Error fault_if_memory; /* one that counts only if `memory` turns out to be set */
    Error fault_if_whole;  /* and one that does not count in kprof's version 1, which had no code */
} ProfileLoader;

static void note_fault(const ProfileLoader *loader, Error *fault, const char *key,
                       const char *cause)
{
    const char *name = loader->json.name;
    if (*fault->text)
        return;
    if (!loader->table)
        error_set(fault, "%s: %s %s", name, key, cause);
    else if (loader->row == SIZE_MAX)
        error_set(fault, "%s: %s.%s %s", name, loader->table, key, cause);
    else
        error_set(fault, "%s: %s[%zu]%s%s %s", name, loader->table, loader->row, *key ? "." : "",
                  key, cause);
}

static void refuse(ProfileLoader *loader, const char *key, const char *cause)
{
    note_fault(loader, &loader->fault, key, cause);
}

static void enter(ProfileLoader *loader, const char *table, size_t row)
{
    loader->table = table;
    loader->row = row;
}

/* A value of another kind is refused, and passed over. */
static bool expect(ProfileLoader *loader, const char *key, JsonToken token, JsonToken wanted)
{
    static const char *const complaints[] = {[JSON_TOKEN_TRUE] = "must be true or false",
                                             [JSON_TOKEN_NUMBER] = "must be a number",
                                             [JSON_TOKEN_STRING] = "must be a string",
                                             [JSON_TOKEN_ARRAY] = "must be an array",
                                             [JSON_TOKEN_OBJECT] = "must be an object"};
    if (token == wanted)
        return true;
    refuse(loader, key, complaints[wanted]);
    json_reader_skip(&loader->json, token);
    return false;
}

static bool text_is(const JsonReader *json, const char *text)
{
    return json->length == strlen(text) && memcmp(json->text, text, json->length) == 0;
}

static double as_number(ProfileLoader *loader, const char *key, JsonToken token, double most)
{
    if (!expect(loader, key, token, JSON_TOKEN_NUMBER))
        return 0;
    if (loader->json.number < 0 || loader->json.number > most)
        refuse(loader, key, "is out of range");
    return loader->json.number;
}

static uint64_t as_whole(ProfileLoader *loader, const char *key, JsonToken token, double most)
{
    as_number(loader, key, token, most);
    if (loader->json.whole == UINT64_MAX)
        refuse(loader, key, "must be a whole number");
    return loader->json.whole;
}

static const char *as_text(ProfileLoader *loader, const char *key, JsonToken token)
{
    if (!expect(loader, key, token, JSON_TOKEN_STRING))
        return "";
    return arena_strndup(&loader->profile->arena, loader->json.text, loader->json.length);
}

static uint32_t as_choice(ProfileLoader *loader, const SchemaField *field, JsonToken token)
{
    bool is_text = expect(loader, field->key, token, JSON_TOKEN_STRING);
    for (uint32_t i = 0; is_text && field->names[i]; i++)
        if (text_is(&loader->json, field->names[i]))
            return i;
    refuse(loader, field->key, "has an unknown value");
    return 0;
}

static void read_bucket(ProfileLoader *loader, const char *key)
{
    JsonReader *json = &loader->json;
    double parts[3] = {0};
    size_t count = 0;
    if (!expect(loader, key, json_reader_value(json), JSON_TOKEN_ARRAY))
        return;
    while (json_reader_item(json))
        parts[count++ % 3] = as_number(loader, key, json_reader_value(json), greatest_number);
    if (count != 3)
        refuse(loader, key, "must have three numbers in each bucket");
    if (parts[1] < parts[0] ||
        (loader->buckets.count > 0 && parts[0] < VEC_LAST(&loader->buckets).low_ns))
        refuse(loader, key, "is not in rising order");
    VEC_PUSH(&loader->buckets, (TimeBucket){parts[0], parts[1], parts[2]});
}

static void read_histogram(ProfileLoader *loader, const char *key, Times *times)
{
    loader->buckets.count = 0;
    while (json_reader_item(&loader->json))
        read_bucket(loader, key);
    times->bucket_count = (uint32_t)loader->buckets.count;
    times->buckets = arena_copy(&loader->profile->arena, loader->buckets.at,
                                loader->buckets.count * sizeof(TimeBucket));
}

static void read_record(ProfileLoader *loader, const SchemaField *fields, char *record);

static void read_field(ProfileLoader *loader, const SchemaField *field, char *record,
                       JsonToken token)
{
    const char *key = field->key;
    JsonReader *json = &loader->json;
    switch (field->type) {
    case FIELD_COUNT:
        SCHEMA_MEMBER(uint64_t, record, field) = as_whole(loader, key, token, greatest_number);
        break;
    case FIELD_SMALL:
    case FIELD_INDEX:
        SCHEMA_MEMBER(uint32_t, record, field) =
            (uint32_t)as_whole(loader, key, token, UINT32_MAX - (field->type == FIELD_INDEX));
        break;
    case FIELD_NUMBER:
        SCHEMA_MEMBER(double, record, field) = as_number(loader, key, token, greatest_number);
        break;
    case FIELD_SQUARE:
        SCHEMA_MEMBER(double, record, field) =
            as_number(loader, key, token, greatest_number * greatest_number);
        break;
    case FIELD_FLAG:
        SCHEMA_MEMBER(bool, record, field) =
            token != JSON_TOKEN_FALSE && expect(loader, key, token, JSON_TOKEN_TRUE);
        break;
    case FIELD_TEXT:
        SCHEMA_MEMBER(const char *, record, field) = as_text(loader, key, token);
        break;
    case FIELD_CHOICE:
        SCHEMA_MEMBER(uint32_t, record, field) = as_choice(loader, field, token);
        break;
    case FIELD_OPCODE:
        SCHEMA_MEMBER(uint32_t, record, field) =
            profile_opcode(loader->profile, as_text(loader, key, token));
        break;
    case FIELD_SOURCE:
        ((ProfileFile *)record)->text = as_text(loader, key, token);
        ((ProfileFile *)record)->length = json->length;
        break;
    case FIELD_HISTOGRAM:
        if (expect(loader, key, token, JSON_TOKEN_ARRAY))
            read_histogram(loader, key, &SCHEMA_MEMBER(Times, record, field));
        break;
    case FIELD_NOTES:
        if (expect(loader, key, token, JSON_TOKEN_ARRAY))
            while (json_reader_item(json))
                VEC_PUSH(&SCHEMA_MEMBER(SchemaNotes, record, field),
                         as_text(loader, key, json_reader_value(json)));
        break;
    case FIELD_OBJECT:
        if (expect(loader, key, token, JSON_TOKEN_OBJECT)) {
            enter(loader, key, SIZE_MAX);
            read_record(loader, field->fields, record);
            enter(loader, NULL, 0);
        }
        break;
    case FIELD_ROWS:
    case FIELD_COMPUTED:
        json_reader_skip(json, token);
        break;
    }
}

static void read_table(ProfileLoader *loader, TableId id)
{
    const SchemaTable *table = &schema_tables[id];
    JsonReader *json = &loader->json;
    if (loader->has_table[id])
        refuse(loader, table->key, "stands twice");
    loader->has_table[id] = true;
    if (!expect(loader, table->key, json_reader_value(json), JSON_TOKEN_ARRAY))
        return;
    for (size_t row = 0; json_reader_item(json); row++) {
        JsonToken token = json_reader_value(json);
        enter(loader, table->key, row);
        if (*loader->fault.text)
            json_reader_skip(json, token);
        else if (expect(loader, "", token, JSON_TOKEN_OBJECT))
            read_record(loader, table->fields, schema_add_row(loader->profile, id));
    }
    enter(loader, NULL, 0);
}

/* A member that is no field: at the top a table or the format's name, or else nothing of ours. */
static void read_other(ProfileLoader *loader)
{
    JsonReader *json = &loader->json;
    for (TableId id = 0; !loader->table && id < TABLE_IDS; id++) {
        if (text_is(json, schema_tables[id].key)) {
            read_table(loader, id);
            return;
        }
    }
    bool is_format = !loader->table && !loader->format && text_is(json, "format");
    bool is_version = !loader->table && text_is(json, "version");
    JsonToken token = json_reader_value(json);
    if (is_format && token == JSON_TOKEN_STRING)
        loader->format = xstrndup(json->text, json->length);
    if (is_version && token == JSON_TOKEN_NUMBER)
        loader->version = (int64_t)json->whole;
    json_reader_skip(json, token);
}

/* The search begins at `likely`, since our own files have their keys in the schema's order. */
static const SchemaField *find_field(const JsonReader *json, const SchemaField *fields,
                                     const SchemaField *likely)
{
    const SchemaField *field = likely;
    do {
        if (!field->key)
            field = fields;
        else if (field->key_length == json->length && *field->key == *json->text &&
                 memcmp(field->key, json->text, json->length) == 0)
            return field;
        else
            field++;
    } while (field != likely);
    return NULL;
}

static void read_record(ProfileLoader *loader, const SchemaField *fields, char *record)
{
    JsonReader *json = &loader->json;
    bool seen[SCHEMA_MOST_FIELDS] = {0};
    for (const SchemaField *likely = fields; json_reader_member(json);) {
        const SchemaField *field = find_field(json, fields, likely);
        if (!field) {
            read_other(loader);
            continue;
        }
        likely = field + 1;
        JsonToken token = json_reader_value(json);
        if (token == JSON_TOKEN_NULL)
            continue;
        if (seen[field - fields])
            refuse(loader, field->key, "stands twice");
        seen[field - fields] = true;
        read_field(loader, field, record, token);
    }
    for (const SchemaField *field = fields; field->key; field++) {
        if (seen[field - fields])
            continue;
        if (field->presence == PRESENT_REQUIRED && record == (char *)loader->profile)
            note_fault(loader, &loader->fault_if_whole, field->key, "is missing");
        else if (field->presence == PRESENT_REQUIRED)
            refuse(loader, field->key, "is missing");
        else if (field->presence == PRESENT_WITH_MEMORY)
            note_fault(loader, &loader->fault_if_memory, field->key, "is missing");
        if (field->type == FIELD_INDEX)
            SCHEMA_MEMBER(uint32_t, record, field) = NO_INDEX;
    }
}

static void check_indices(ProfileLoader *loader, TableId id, bool is_whole)
{
    const SchemaTable *table = &schema_tables[id];
    enter(loader, NULL, 0);
    if (!loader->has_table[id] && table->presence == PRESENT_REQUIRED && is_whole)
        refuse(loader, table->key, "is missing");
    for (const SchemaField *field = table->fields; field->key; field++) {
        if (field->type != FIELD_INDEX)
            continue;
        size_t count = schema_rows(loader->profile, field->table)->count;
        for (size_t row = 0; row < schema_rows(loader->profile, id)->count; row++) {
            uint32_t index = SCHEMA_MEMBER(uint32_t, schema_row(loader->profile, id, row), field);
            enter(loader, table->key, row);
            if (index != NO_INDEX && index >= (field->table == id ? row : count))
                refuse(loader, field->key, "refers to nothing");
        }
    }
}

/* A module's instructions follow each other from pc 0, and so do a function's. */
static void check_place(ProfileLoader *loader, const ProfileInstruction *instruction)
{
    Profile *profile = loader->profile;
    ProfileFunction *function = &profile->functions.at[instruction->function];
    ProfileModule *module = &profile->modules.at[function->module];
    if (instruction->pc != module->totals.instructions++ ||
        (instruction->pc > 0 && loader->row > 0 &&
         profile->functions.at[instruction[-1].function].module != function->module))
        refuse(loader, "pc", "is out of order");
    if (function->totals.instructions++ > 0 && instruction[-1].function != instruction->function)
        refuse(loader, "function_index", "is out of order");
    if (instruction->line == NO_INDEX)
        return;
    ProfileLine *line = &profile->lines.at[instruction->line];
    line->totals.instructions++;
    if (profile->files.at[line->file].module != function->module)
        refuse(loader, "line_index", "refers to a line of another module");
}

static void check_code(ProfileLoader *loader, const char *table, size_t row, const Totals *totals)
{
    enter(loader, table, row);
    if (totals->instructions == 0)
        refuse(loader, "", "has no instructions");
}

static void check_tables(ProfileLoader *loader)
{
    const Profile *profile = loader->profile;
    double sum_ns = 0, stacks_ns = 0;
    for (size_t i = 0; i < profile->instructions.count; i++) {
        enter(loader, "instructions", i);
        check_place(loader, &profile->instructions.at[i]);
        sum_ns += spent_ns(profile->instructions.at[i].self);
    }
    for (size_t i = 0; i < profile->functions.count; i++)
        check_code(loader, "functions", i, &profile->functions.at[i].totals);
    for (size_t i = 0; i < profile->lines.count; i++)
        check_code(loader, "lines", i, &profile->lines.at[i].totals);
    for (size_t i = 0; i < profile->files.count; i++) {
        ProfileFile *file = &profile->files.at[i];
        enter(loader, "files", i);
        if (file->state != SOURCE_PRESENT)
            file->text = NULL;
        else if (!file->text)
            refuse(loader, "text", "is missing");
    }
    VEC_EACH (frame, &profile->frames)
        stacks_ns += spent_ns(frame->self);
    enter(loader, NULL, 0);
    if (profile->runs == 0)
        refuse(loader, "runs", "is out of range");
    if (profile->batches == 0 || profile->batches > profile->runs)
        refuse(loader, "batches", "is out of range");
    if (sum_ns > greatest_number)
        refuse(loader, "instructions", "add up to more than 1e18 ns");
    if (profile->frames.count > 0 && fabs(sum_ns - stacks_ns) > 1 + sum_ns * 1e-3)
        refuse(loader, "frames", "do not add up to the instructions' time");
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

static void upgrade_version_1(Profile *profile)
{
    /* Its command is VM options by their long names, then the program, then the arguments. */
    const char *command = profile->method.command, *word = command;
    while (strncmp(word, "--", 2) == 0)
        word = strncmp(word, "--no-", 5) == 0 ? next_word(word) : next_word(next_word(word));
    const char *end = word_end(word);
    char *title = xsprintf("%.*s%s", (int)(end - command), command, *end ? " ..." : "");
    profile->method.title = arena_strdup(&profile->arena, title);
    free(title);
    profile->method.timed_means = true;
    /* It was of Dis alone, and left this to the opcode. */
    VEC_EACH (call, &profile->calls) {
        const char *op = profile_op_name(profile, &profile->instructions.at[call->instruction]);
        call->spawns = strcmp(op, "spawn") == 0 || strcmp(op, "mspawn") == 0;
    }
}

static bool read_profile(ProfileLoader *loader, Error *error)
{
    JsonToken token = json_reader_value(&loader->json);
    if (token == JSON_TOKEN_OBJECT)
        read_record(loader, schema_whole, (char *)loader->profile);
    else
        json_reader_skip(&loader->json, token);
    bool is_native = loader->format && strcmp(loader->format, NATIVE_PROFILE_FORMAT) == 0;
    if (!json_reader_end(&loader->json) ||
        !document_check_format(loader->json.name, loader->format, loader->version,
                               is_native ? NATIVE_PROFILE_FORMAT : PROFILE_FORMAT, PROFILE_VERSION,
                               error))
        return false;
    if (is_native != (loader->profile->native.text != NULL))
        refuse(loader, "text", is_native ? "is missing" : "belongs to kprof's profiles");
    bool is_whole = !(is_native && loader->version == 1);
    if (is_whole && !*loader->fault.text)
        loader->fault = loader->fault_if_whole;
    if (loader->profile->method.memory && !*loader->fault.text)
        loader->fault = loader->fault_if_memory;
    for (TableId id = 0; id < TABLE_IDS; id++)
        check_indices(loader, id, is_whole);
    if (!*loader->fault.text)
        check_tables(loader);
    return !*loader->fault.text || error_set(error, "%s", loader->fault.text);
}

static Profile *profile_read(FILE *in, const char *name, Error *error)
{
    ProfileLoader loader = {.profile = profile_new()};
    json_reader_begin(&loader.json, in, name, error);
    bool is_sound = read_profile(&loader, error);
    free(loader.format);
    VEC_FREE(&loader.buckets);
    if (!is_sound) {
        profile_free(loader.profile);
        return NULL;
    }
    if (loader.version == 1 && loader.profile->native.text)
        native_upgrade_version_1(loader.profile);
    else if (loader.version == 1)
        upgrade_version_1(loader.profile);
    profile_derive(loader.profile);
    return loader.profile;
}

Profile *profile_parse(const char *name, const char *bytes, size_t length, Error *error)
{
    FILE *in = fmemopen((char *)bytes, length, "r");
    if (!in)
        out_of_memory();
    Profile *profile = profile_read(in, name, error);
    fclose(in);
    return profile;
}

Profile *profile_load(const char *path, Error *error)
{
    FILE *in = file_open_operand(path, error);
    if (!in)
        return NULL;
    Profile *profile = profile_read(in, file_operand_name(path), error);
    fclose(in);
    return profile;
}
