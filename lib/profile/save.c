/* Writes a profile as JSON, a row at a time, so that the file is never in memory. */
#include "base/file.h"
#include "base/number.h"
#include "config.h"
#include "profile/saved.h"
#include "profile/schema.h"
#include "report/document.h"
#include "report/escape.h"

#include <math.h>
#include <string.h>

enum { FLUSH_BYTES = 64 << 10, SIGNIFICANT_DIGITS = 15 };

typedef struct Saver {
    const Profile *profile;
    FILE *out;
    Buffer text, mended;
} Saver;

static inline void put(Saver *saver, const char *text)
{
    buffer_add(&saver->text, text, strlen(text));
}

static void flush(Saver *saver)
{
    fwrite(buffer_text(&saver->text), 1, saver->text.length, saver->out);
    buffer_clear(&saver->text);
}

static void put_whole(Saver *saver, uint64_t value)
{
    char *end = buffer_reserve(&saver->text, NUMBER_TEXT_MAX);
    saver->text.length += number_format_integer(end, (int64_t)LEAST(value, INT64_MAX));
}

/* With whole numbers alone, since printf is slow and takes its point from the host's locale. */
static void put_number(Saver *saver, double value)
{
    if (!isfinite(value)) {
        put(saver, "null");
        return;
    }
    if (value < 0)
        put(saver, "-");
    value = fabs(value);
    if (value >= 0x1p63) {
        buffer_printf(&saver->text, "%.0f", value);
        return;
    }
    uint64_t whole = (uint64_t)value, scale = 1;
    if ((double)whole == value) {
        put_whole(saver, whole);
        return;
    }
    for (int i = 0; i < SIGNIFICANT_DIGITS && (double)(whole * scale) < 1e14; i++)
        scale *= 10;
    uint64_t digits = (uint64_t)llround(value * (double)scale);
    for (; scale > 1 && digits % 10 == 0; digits /= 10)
        scale /= 10;
    put_whole(saver, digits / scale);
    if (scale == 1)
        return;
    /* A leading 1 keeps the fraction's zeros, and the point takes its place. */
    size_t point = saver->text.length;
    put_whole(saver, scale + digits % scale);
    saver->text.bytes[point] = '.';
}

static void put_bytes(Saver *saver, const char *text, size_t length)
{
    static const char *const escapes[] = {
        ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\"};
    uint8_t all_bits = 0;
    for (size_t i = 0; i < length; i++)
        all_bits |= (uint8_t)text[i];
    if (all_bits >= 0x80) {
        buffer_clear(&saver->mended);
        escape_add(&saver->mended, ESCAPE_UTF8, text, length);
        text = saver->mended.bytes;
        length = saver->mended.length;
    }
    put(saver, "\"");
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)text[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        buffer_add(&saver->text, text + start, i - start);
        start = i + 1;
        if (escapes[byte])
            put(saver, escapes[byte]);
        else
            buffer_printf(&saver->text, "\\u%04X", byte);
    }
    buffer_add(&saver->text, text + start, length - start);
    put(saver, "\"");
}

static void put_text(Saver *saver, const char *text)
{
    if (text)
        put_bytes(saver, text, strlen(text));
    else
        put(saver, "null");
}

static void put_histogram(Saver *saver, const Times *times)
{
    for (uint32_t i = 0; i < times->bucket_count; i++) {
        put(saver, i ? "], [" : "[[");
        put_number(saver, times->buckets[i].low_ns);
        put(saver, ", ");
        put_number(saver, times->buckets[i].high_ns);
        put(saver, ", ");
        put_number(saver, times->buckets[i].weight);
    }
    put(saver, "]]");
}

static void put_notes(Saver *saver, const SchemaNotes *notes)
{
    put(saver, "[");
    for (size_t i = 0; i < notes->count; i++) {
        put(saver, i ? ", " : "");
        put_text(saver, notes->at[i]);
    }
    put(saver, "]");
}

static void put_object(Saver *saver, const SchemaField *fields, const char *record);

static void put_rows(Saver *saver, TableId table, RowRange rows)
{
    put(saver, "[");
    for (uint32_t i = 0; i < rows.count; i++) {
        put(saver, i ? ", " : "");
        put_object(saver, schema_tables[table].fields,
                   schema_row(saver->profile, table, rows.first + i));
    }
    put(saver, "]");
}

static void put_value(Saver *saver, const SchemaField *field, const char *record, Computed computed)
{
    const ProfileFile *file = (const ProfileFile *)record;
    switch (field->type) {
    case FIELD_COUNT:
        put_whole(saver, SCHEMA_MEMBER(const uint64_t, record, field));
        break;
    case FIELD_INDEX:
    case FIELD_SMALL:
        if (field->type == FIELD_INDEX && SCHEMA_MEMBER(const uint32_t, record, field) == NO_INDEX)
            put(saver, "null");
        else
            put_whole(saver, SCHEMA_MEMBER(const uint32_t, record, field));
        break;
    case FIELD_NUMBER:
    case FIELD_SQUARE:
        put_number(saver, SCHEMA_MEMBER(const double, record, field));
        break;
    case FIELD_FLAG:
        put(saver, SCHEMA_MEMBER(const bool, record, field) ? "true" : "false");
        break;
    case FIELD_TEXT:
        put_text(saver, SCHEMA_MEMBER(const char *const, record, field));
        break;
    case FIELD_CHOICE:
        put_text(saver, field->names[SCHEMA_MEMBER(const uint32_t, record, field)]);
        break;
    case FIELD_OPCODE:
        put_text(saver, saver->profile->opcodes.at[SCHEMA_MEMBER(const uint32_t, record, field)]);
        break;
    case FIELD_SOURCE:
        if (file->text)
            put_bytes(saver, file->text, file->length);
        else
            put(saver, "null");
        break;
    case FIELD_HISTOGRAM:
        put_histogram(saver, &SCHEMA_MEMBER(const Times, record, field));
        break;
    case FIELD_NOTES:
        put_notes(saver, &SCHEMA_MEMBER(const SchemaNotes, record, field));
        break;
    case FIELD_OBJECT:
        put_object(saver, field->fields, record);
        break;
    case FIELD_ROWS:
        put_rows(saver, field->table, SCHEMA_MEMBER(const RowRange, record, field));
        break;
    case FIELD_COMPUTED:
        if (computed.kind == COMPUTED_TEXT)
            put_text(saver, computed.text);
        else if (computed.kind == COMPUTED_NUMBER)
            put_number(saver, computed.number);
        else
            put(saver, computed.number != 0 ? "true" : "false");
        break;
    }
}

static bool is_zero(const SchemaField *field, const char *record)
{
    switch (field->type) {
    case FIELD_COUNT:
        return SCHEMA_MEMBER(const uint64_t, record, field) == 0;
    case FIELD_SMALL:
    case FIELD_CHOICE:
        return SCHEMA_MEMBER(const uint32_t, record, field) == 0;
    case FIELD_INDEX:
        return SCHEMA_MEMBER(const uint32_t, record, field) == NO_INDEX;
    case FIELD_NUMBER:
    case FIELD_SQUARE:
        return SCHEMA_MEMBER(const double, record, field) <= 0;
    case FIELD_FLAG:
        return !SCHEMA_MEMBER(const bool, record, field);
    case FIELD_TEXT:
        return !SCHEMA_MEMBER(const char *const, record, field);
    case FIELD_HISTOGRAM:
        return SCHEMA_MEMBER(const Times, record, field).bucket_count == 0;
    default:
        return false;
    }
}

static void put_fields(Saver *saver, const SchemaField *fields, const char *record,
                       const char *separator)
{
    const char *before = "\"";
    for (const SchemaField *field = fields; field->key; field++) {
        Computed computed = {0};
        if (field->type == FIELD_COMPUTED)
            computed = field->compute(saver->profile, record + field->offset);
        if ((field->type == FIELD_COMPUTED && computed.kind == COMPUTED_NOTHING) ||
            (field->presence == PRESENT_UNLESS_ZERO && is_zero(field, record)) ||
            (field->presence == PRESENT_WITH_NATIVE && !saver->profile->native.text) ||
            (field->presence == PRESENT_WITH_MEMORY && !saver->profile->method.memory))
            continue;
        put(saver, before);
        buffer_add(&saver->text, field->key, field->key_length);
        put(saver, "\": ");
        if (field->presence == PRESENT_NULL_IF_ZERO && is_zero(field, record))
            put(saver, "null");
        else
            put_value(saver, field, record, computed);
        before = separator;
    }
}

static void put_object(Saver *saver, const SchemaField *fields, const char *record)
{
    put(saver, "{");
    put_fields(saver, fields, record, ", \"");
    put(saver, "}");
}

static void put_table(Saver *saver, TableId id)
{
    const SchemaTable *table = &schema_tables[id];
    size_t count = schema_rows(saver->profile, id)->count;
    if ((count == 0 && table->presence == PRESENT_UNLESS_ZERO) ||
        (table->presence == PRESENT_WITH_NATIVE && !saver->profile->native.text))
        return;
    buffer_printf(&saver->text, ",\n  \"%s\": [", table->key);
    for (size_t i = 0; i < count && !ferror(saver->out); i++) {
        put(saver, i ? ",\n    " : "\n    ");
        put_object(saver, table->fields, schema_row(saver->profile, id, i));
        if (saver->text.length >= FLUSH_BYTES)
            flush(saver);
    }
    put(saver, count ? "\n  ]" : "]");
}

void profile_save(const Profile *profile, FILE *out)
{
    Saver saver = {.profile = profile, .out = out};
    buffer_printf(&saver.text,
                  "{\n  \"format\": \"%s\",\n  \"version\": %d,\n"
                  "  \"tool\": \"" PACKAGE_STRING "\",\n  \"date\": \"%s\",\n  ",
                  profile->native.text ? NATIVE_PROFILE_FORMAT : PROFILE_FORMAT, PROFILE_VERSION,
                  document_date().text);
    put_fields(&saver, schema_whole, (const char *)profile, ",\n  \"");
    for (TableId table = 0; table < TABLE_IDS; table++)
        put_table(&saver, table);
    put(&saver, "\n}\n");
    flush(&saver);
    buffer_free(&saver.text);
    buffer_free(&saver.mended);
}

static void print_profile(const void *profile, FILE *out)
{
    profile_save(profile, out);
}

bool profile_save_file(const Profile *profile, const char *path, Error *error)
{
    return file_write_contents(path, &(FileContents){profile, .print = print_profile}, error);
}
