/* Code is matched by its place in its module, and every other row by its keys in the schema. */
#include "profile/merge.h"

#include "base/buffer.h"
#include "profile/match.h"
#include "profile/schema.h"
#include "profile/times.h"

#include <string.h>

typedef struct Merge {
    Profile *into;
    const Profile *from;
    uint32_t *places[TABLE_IDS]; /* where each of `from`'s rows stands in `into`, or NO_INDEX */
} Merge;

static void place_code(Merge *merge, const ProfileModule *own, const ProfileModule *other)
{
    for (uint32_t i = 0; i < other->totals.instructions; i++) {
        const ProfileInstruction *to = &merge->into->instructions.at[own->first_instruction + i];
        const ProfileInstruction *at = &merge->from->instructions.at[other->first_instruction + i];
        merge->places[TABLE_INSTRUCTIONS][other->first_instruction + i] =
            own->first_instruction + i;
        merge->places[TABLE_FUNCTIONS][at->function] = to->function;
        if (at->line == NO_INDEX || to->line == NO_INDEX)
            continue;
        merge->places[TABLE_LINES][at->line] = to->line;
        merge->places[TABLE_FILES][merge->from->lines.at[at->line].file] =
            merge->into->lines.at[to->line].file;
    }
}

/* Whether the run loaded other code from the same file too, as a program that rewrites it does. */
static bool has_versions(const Profile *profile, const ProfileModule *module)
{
    VEC_EACH (other, &profile->modules)
        if (other != module && strcmp(other->path, module->path) == 0)
            return true;
    return false;
}

static bool place_modules(Merge *merge, Error *error)
{
    ModuleMatch *matches = match_modules(merge->into, merge->from);
    bool possible = true;
    for (uint32_t i = 0; possible && i < merge->from->modules.count; i++) {
        if (matches[i].old == NO_INDEX)
            continue;
        const ProfileModule *own = &merge->into->modules.at[matches[i].old];
        const ProfileModule *other = &merge->from->modules.at[i];
        if (matches[i].same_code) {
            merge->places[TABLE_MODULES][i] = matches[i].old;
            place_code(merge, own, other);
        } else if (matches[i].same_file && !has_versions(merge->into, own) &&
                   !has_versions(merge->from, other)) {
            possible = error_set(error,
                                 "the code of module %s (%s) is not the same in both; "
                                 "`cost diff` compares two versions",
                                 other->name, other->path);
        }
    }
    free(matches);
    return possible;
}

static bool check_methods(const Profile *into, const Profile *from, Error *error)
{
    const Method *a = &into->method, *b = &from->method;
    if (!into->native.text != !from->native.text)
        return error_set(error, "only one was made by kprof");
    if (!into->native.phases.count != !from->native.phases.count)
        return error_set(error, "one is of a run, and the other of a dump");
    if (a->raw != b->raw)
        return error_set(error, "only one was measured with --raw, so their times differ in kind");
    if (a->memory != b->memory)
        return error_set(error, "only one was measured with --memory");
    return true;
}

static void add_note(Profile *profile, const char *note)
{
    VEC_EACH (own, &profile->notes)
        if (strcmp(*own, note) == 0)
            return;
    VEC_PUSH(&profile->notes, arena_strdup(&profile->arena, note));
}

/* A field of 32 bits in one of `from`'s records, as `into` would have it. */
static uint32_t translated(Merge *merge, const SchemaField *field, const char *record)
{
    uint32_t value = SCHEMA_MEMBER(const uint32_t, record, field);
    if (field->type == FIELD_OPCODE)
        return profile_opcode(merge->into, merge->from->opcodes.at[value]);
    return field->type == FIELD_INDEX && value != NO_INDEX ? merge->places[field->table][value]
                                                           : value;
}

#define COMBINE(Type, value)                                                                       \
    do {                                                                                           \
        Type *own_ = &SCHEMA_MEMBER(Type, own, field), other_ = (value);                           \
        if (is_new || (field->merge == MERGE_MAX && other_ > *own_) ||                             \
            (field->merge == MERGE_ALL && other_ < *own_))                                         \
            *own_ = other_;                                                                        \
        else if (field->merge == MERGE_SUM || field->merge == MERGE_TIMED)                         \
            *own_ += other_;                                                                       \
    } while (0)

static void add_source(Profile *into, ProfileFile *own, const ProfileFile *other)
{
    if (own->text || !other->text)
        return;
    own->state = SOURCE_PRESENT;
    own->text = arena_strndup(&into->arena, other->text, other->length);
    own->length = other->length;
}

static void add_record(Merge *merge, const SchemaField *fields, char *own, const char *other,
                       bool is_new)
{
    Profile *into = merge->into;
    for (const SchemaField *field = fields; field->key; field++) {
        if (field->merge == MERGE_NONE)
            continue;
        switch (field->type) {
        case FIELD_COUNT:
            if (field->merge == MERGE_TIMED)
                times_merge(&into->arena, (Times *)(own + field->times),
                            SCHEMA_MEMBER(uint64_t, own, field),
                            (const Times *)(other + field->times),
                            SCHEMA_MEMBER(const uint64_t, other, field));
            COMBINE(uint64_t, SCHEMA_MEMBER(const uint64_t, other, field));
            break;
        case FIELD_SMALL:
        case FIELD_CHOICE:
        case FIELD_INDEX:
        case FIELD_OPCODE:
            if (is_new || field->merge != MERGE_FIRST)
                COMBINE(uint32_t, translated(merge, field, other));
            break;
        case FIELD_NUMBER:
        case FIELD_SQUARE:
            COMBINE(double, SCHEMA_MEMBER(const double, other, field));
            break;
        case FIELD_FLAG:
            COMBINE(bool, SCHEMA_MEMBER(const bool, other, field));
            break;
        case FIELD_TEXT: {
            const char *text = SCHEMA_MEMBER(const char *const, other, field);
            if (text && !SCHEMA_MEMBER(const char *, own, field))
                SCHEMA_MEMBER(const char *, own, field) = arena_strdup(&into->arena, text);
            break;
        }
        case FIELD_SOURCE:
            add_source(into, (ProfileFile *)own, (const ProfileFile *)other);
            break;
        case FIELD_NOTES:
            VEC_EACH (note, &merge->from->notes)
                add_note(into, *note);
            break;
        case FIELD_OBJECT:
            add_record(merge, field->fields, own, other, is_new);
            break;
        case FIELD_HISTOGRAM:
        case FIELD_ROWS:
        case FIELD_COMPUTED:
            break;
        }
    }
}

/* The keys of a row, as bytes that are alike in both profiles. It stays empty if there are none. */
static void spell_keys(Merge *merge, TableId table, const char *row, bool is_own, Buffer *keys)
{
    buffer_clear(keys);
    for (const SchemaField *field = schema_tables[table].fields; field->key; field++) {
        if (field->merge != MERGE_KEY)
            continue;
        if (field->type == FIELD_TEXT) {
            const char *text = SCHEMA_MEMBER(const char *const, row, field);
            buffer_add(keys, text ? text : "", text ? strlen(text) + 1 : 1);
        } else if (field->type == FIELD_COUNT || field->type == FIELD_FLAG) {
            buffer_add(keys, row + field->offset, field->type == FIELD_FLAG ? 1 : sizeof(uint64_t));
        } else {
            uint32_t value =
                is_own ? SCHEMA_MEMBER(const uint32_t, row, field) : translated(merge, field, row);
            buffer_add(keys, &value, sizeof value);
        }
    }
}

/* Gives the row of `into` that has these keys; or notes that row `next` will, and gives that. */
static uint32_t find_row(Merge *merge, TableId table, Map *rows, const Buffer *keys, uint32_t next)
{
    Buffer others = {0};
    uint64_t hash = map_text_key(keys->bytes, keys->length);
    uint32_t index;
    for (; (index = map_get(rows, hash)) != MAP_ABSENT; hash++) {
        spell_keys(merge, table, schema_row(merge->into, table, index), true, &others);
        if (others.length == keys->length && memcmp(others.bytes, keys->bytes, keys->length) == 0)
            break;
    }
    buffer_free(&others);
    if (index == MAP_ABSENT)
        map_put(rows, hash, index = next);
    return index;
}

static void add_table(Merge *merge, TableId table)
{
    const SchemaRows *own = schema_rows(merge->into, table);
    Map by_keys = {0};
    Buffer keys = {0};
    uint32_t mapped = 0;
    for (size_t i = 0; i < schema_rows(merge->from, table)->count; i++) {
        const char *other = schema_row(merge->from, table, i);
        uint32_t *place = &merge->places[table][i];
        if (*place == NO_INDEX) {
            spell_keys(merge, table, other, false, &keys);
            for (; keys.length > 0 && mapped < own->count; mapped++) {
                spell_keys(merge, table, schema_row(merge->into, table, mapped), true, &keys);
                find_row(merge, table, &by_keys, &keys, mapped);
                spell_keys(merge, table, other, false, &keys);
            }
            *place = (uint32_t)own->count;
            if (keys.length > 0)
                *place = find_row(merge, table, &by_keys, &keys, *place);
        }
        bool is_new = *place == own->count;
        char *row =
            is_new ? schema_add_row(merge->into, table) : schema_row(merge->into, table, *place);
        add_record(merge, schema_tables[table].fields, row, other, is_new);
    }
    buffer_free(&keys);
    map_free(&by_keys);
}

/* What the distance between the two sides' mean runs adds to the scatter of all runs. */
static double scatter_between(const Merge *merge, Spent own, double other_ns)
{
    double own_runs = merge->into->runs;
    double other_runs = merge->from->runs;
    double distance = spent_ns(own) / own_runs - other_ns / other_runs;
    return distance * distance * own_runs * other_runs / (own_runs + other_runs);
}

/* It needs `into`'s totals and runs as they were. Code that one side lacks took no time there. */
static void add_scatter(Merge *merge)
{
    Profile *into = merge->into;
    const Profile *from = merge->from;
    double *functions = NEW_ARRAY(double, into->functions.count);
    double *lines = NEW_ARRAY(double, into->lines.count);
    for (size_t i = 0; i < from->functions.count; i++)
        functions[merge->places[TABLE_FUNCTIONS][i]] += spent_ns(from->functions.at[i].totals.self);
    for (size_t i = 0; i < from->lines.count; i++)
        lines[merge->places[TABLE_LINES][i]] += spent_ns(from->lines.at[i].totals.self);
    VEC_EACH (own, &into->functions)
        own->run_scatter +=
            scatter_between(merge, own->totals.self, functions[own - into->functions.at]);
    VEC_EACH (own, &into->lines)
        own->run_scatter += scatter_between(merge, own->totals.self, lines[own - into->lines.at]);
    into->run_scatter += scatter_between(merge, into->spent, spent_ns(from->spent));
    free(lines);
    free(functions);
}

/* A sampled time has been merged already, so the other side's part is taken off again. */
static void add_native_scatter(Merge *merge, TableId table)
{
    size_t count = schema_rows(merge->into, table)->count;
    double *other_ns = NEW_ARRAY(double, count);
    for (size_t i = 0; i < schema_rows(merge->from, table)->count; i++)
        other_ns[merge->places[table][i]] +=
            ((NativePart *)schema_row(merge->from, table, i))->self.ns;
    for (size_t i = 0; i < count; i++) {
        NativePart *own = (NativePart *)schema_row(merge->into, table, i);
        own->run_scatter +=
            scatter_between(merge, (Spent){.running_ns = own->self.ns - other_ns[i]}, other_ns[i]);
    }
    free(other_ns);
}

static void note_differences(Profile *into, const Method *from)
{
    Method *own = &into->method;
    if (strcmp(own->command, from->command) != 0)
        add_note(into, "The merged runs had different commands; the first is shown.");
    if (strcmp(own->host, from->host) != 0 || strcmp(own->clock, from->clock) != 0)
        add_note(into, "The merged runs had different hosts or clocks; the first is shown.");
    if (strcmp(own->gc, from->gc) != 0)
        add_note(into, "The merged runs had different collector settings; the first is shown.");
    if (own->hz != from->hz)
        add_note(into, "The merged runs had different sampling rates; the first is shown.");
    if (own->shares != from->shares) {
        add_note(into,
                 "Only some of the merged runs were sampled; the others gave timed executions.");
        own->shares = SHARES_SAMPLED;
    }
}

bool profile_merge(Profile *into, const Profile *from, Error *error)
{
    Merge merge = {.into = into, .from = from};
    for (TableId table = 0; table < TABLE_IDS; table++) {
        size_t size = schema_rows(from, table)->count * sizeof(uint32_t);
        merge.places[table] = memset(xmalloc(size), 0xFF, size);
    }
    bool possible = check_methods(into, from, error) && place_modules(&merge, error);
    if (possible) {
        for (TableId table = 0; table < TABLE_IDS; table++)
            add_table(&merge, table);
        add_scatter(&merge);
        add_native_scatter(&merge, TABLE_SYMBOLS);
        add_native_scatter(&merge, TABLE_PHASES);
        note_differences(into, &from->method);
        add_record(&merge, schema_whole, (char *)into, (const char *)from, false);
        profile_derive(into);
    }
    for (TableId table = 0; table < TABLE_IDS; table++)
        free(merge.places[table]);
    return possible;
}
