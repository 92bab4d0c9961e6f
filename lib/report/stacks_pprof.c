/* pprof's profile.proto, compressed with gzip. */
#include "report/escape.h"
#include "report/gzip.h"
#include "report/stacks.h"

#include <string.h>

/* The numbers of the fields, by message. */
typedef enum PprofField {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
    FUNCTION_START_LINE = 5,
} PprofField;

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2, ONLY_MAPPING = 1 };

typedef struct Encoder {
    Buffer profile;
    Buffer message, inner; /* being built, one inside the other */
    Buffer string;
    uint64_t string_count;
} Encoder;

static void add_varint(Buffer *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_add_byte(to, (uint8_t)(value | 0x80));
    buffer_add_byte(to, (uint8_t)value);
}

static void add_number(Buffer *to, PprofField field, uint64_t value)
{
    add_varint(to, (unsigned)field << 3 | WIRE_NUMBER);
    add_varint(to, value);
}

/* Empties `from`. */
static void move_bytes(Buffer *to, PprofField field, Buffer *from)
{
    add_varint(to, (unsigned)field << 3 | WIRE_BYTES);
    add_varint(to, from->length);
    buffer_add(to, buffer_text(from), from->length);
    buffer_clear(from);
}

/* Returns its index in the table of strings, where the first is the empty one. */
static uint64_t add_string(Encoder *encoder, const char *text)
{
    if (encoder->string_count > 0 && (!text || !*text))
        return 0;
    escape_add(&encoder->string, ESCAPE_TERMINAL, text, strlen(text));
    move_bytes(&encoder->profile, PROFILE_STRING, &encoder->string);
    return encoder->string_count++;
}

static void add_metric(Encoder *encoder, PprofField field, StackMetric metric)
{
    add_number(&encoder->message, VALUE_TYPE_NAME, add_string(encoder, metric.name));
    add_number(&encoder->message, VALUE_TYPE_UNIT, add_string(encoder, metric.unit));
    move_bytes(&encoder->profile, field, &encoder->message);
}

static void add_header(Encoder *encoder, const Stacks *stacks)
{
    add_string(encoder, "");
    for (size_t i = 0; i < stacks->metric_count; i++)
        add_metric(encoder, PROFILE_SAMPLE_TYPE, stacks->metrics[i]);
    uint64_t usual = add_string(encoder, stacks->metrics[stacks->default_metric].name);
    add_number(&encoder->profile, PROFILE_DEFAULT_SAMPLE_TYPE, usual);
    add_number(&encoder->profile, PROFILE_DURATION, (uint64_t)stacks->duration_ns);
    add_metric(encoder, PROFILE_PERIOD_TYPE, (StackMetric){"wall", "nanoseconds"});
    add_number(&encoder->profile, PROFILE_PERIOD, (uint64_t)stacks->period_ns);

    /* Tells pprof that there is no binary to look symbols up in. */
    add_number(&encoder->message, MAPPING_ID, ONLY_MAPPING);
    add_number(&encoder->message, MAPPING_FILE, add_string(encoder, stacks->program));
    add_number(&encoder->message, MAPPING_HAS_FUNCTIONS, true);
    add_number(&encoder->message, MAPPING_HAS_FILES, true);
    add_number(&encoder->message, MAPPING_HAS_LINES, true);
    move_bytes(&encoder->profile, PROFILE_MAPPING, &encoder->message);
}

static void add_functions(Encoder *encoder, const Stacks *stacks)
{
    for (size_t i = 0; i < stacks->functions.count; i++) {
        const StackFunction *function = &stacks->functions.at[i];
        add_number(&encoder->message, FUNCTION_ID, i + 1);
        add_number(&encoder->message, FUNCTION_NAME, add_string(encoder, function->name));
        add_number(&encoder->message, FUNCTION_FILE, add_string(encoder, function->file));
        add_number(&encoder->message, FUNCTION_START_LINE, function->line);
        move_bytes(&encoder->profile, PROFILE_FUNCTION, &encoder->message);
    }
}

static void add_locations(Encoder *encoder, const Stacks *stacks)
{
    uint32_t id = 0;
    VEC_EACH (node, &stacks->nodes) {
        if (node->location <= id)
            continue;
        id = node->location;
        add_number(&encoder->inner, LINE_FUNCTION, node->function + 1);
        add_number(&encoder->inner, LINE_NUMBER, node->place);
        add_number(&encoder->message, LOCATION_ID, id);
        add_number(&encoder->message, LOCATION_MAPPING, ONLY_MAPPING);
        move_bytes(&encoder->message, LOCATION_LINE, &encoder->inner);
        move_bytes(&encoder->profile, PROFILE_LOCATION, &encoder->message);
    }
}

static void add_sample(Encoder *encoder, const Stacks *stacks, size_t leaf)
{
    bool any = false;
    for (size_t metric = 0; metric < stacks->metric_count; metric++)
        any = any || stacks_value(stacks, leaf, metric) != 0;
    if (!any)
        return;
    for (size_t node = leaf; node != STACKS_ROOT; node = stacks->nodes.at[node].parent)
        add_varint(&encoder->inner, stacks->nodes.at[node].location);
    move_bytes(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);
    for (size_t metric = 0; metric < stacks->metric_count; metric++)
        add_varint(&encoder->inner, (uint64_t)stacks_value(stacks, leaf, metric));
    move_bytes(&encoder->message, SAMPLE_VALUES, &encoder->inner);
    move_bytes(&encoder->profile, PROFILE_SAMPLE, &encoder->message);
}

void stacks_write_pprof(const Stacks *stacks, FILE *out)
{
    Encoder encoder = {0};
    add_header(&encoder, stacks);
    add_functions(&encoder, stacks);
    add_locations(&encoder, stacks);
    for (size_t node = 1; node < stacks->nodes.count; node++)
        add_sample(&encoder, stacks, node);
    Buffer packed = gzip_compress(&encoder.profile);
    fwrite(packed.bytes, 1, packed.length, out);
    buffer_free(&packed);
    buffer_free(&encoder.profile);
    buffer_free(&encoder.message);
    buffer_free(&encoder.inner);
    buffer_free(&encoder.string);
}
