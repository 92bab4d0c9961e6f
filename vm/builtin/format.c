#include "builtin/format.h"

#include "base/number.h"
#include "builtin/call.h"

#include <fenv.h>
#include <math.h>

enum { FIELD_LIMIT = 1 << 20, OMITTED = -1 };

typedef struct Conversion {
    Rune verb;
    int32_t width, precision;
    bool left, zeros, alternate, commas, is_unsigned, is_big;
    char plus; /* what stands before a number that is not negative, or NUL */
} Conversion;

typedef struct Formatter {
    const NativeCall *call;
    const String *format;
    uint32_t at;     /* in the format */
    uint32_t offset; /* of the next value in the frame */
    Buffer *text;
} Formatter;

static ALWAYS_INLINE void add_rune(Buffer *text, Rune rune)
{
    if (rune < 0x80) {
        buffer_add_byte(text, (uint8_t)rune);
        return;
    }
    char bytes[UTF8_MAX_BYTES];
    buffer_add(text, bytes, utf8_encode(bytes, rune));
}

/* Compilers check formats, but a damaged module may ask for more than the call gave. */
static ALWAYS_INLINE bool take(Formatter *formatter, void *value, uint32_t size)
{
    uint32_t offset = (formatter->offset + size - 1) & ~(size - 1);
    if (offset + size > native_frame_type(formatter->call)->size)
        return false;
    memcpy(value, formatter->call->frame + offset, size);
    formatter->offset = offset + size;
    return true;
}

static const String *take_string(Formatter *formatter)
{
    const Heap *heap = call_heap(formatter->call);
    const HeapType *frame = native_frame_type(formatter->call);
    Ptr string;
    if (!take(formatter, &string, sizeof string))
        return NULL;
    bool is_string = string == NIL;
    for (uint32_t i = 0; !is_string && i < frame->pointer_count; i++)
        is_string = frame->pointers[i] == formatter->offset - sizeof string &&
                    heap_type_of(heap, string) == TYPE_STRING;
    return is_string ? string_at(heap, string) : NULL;
}

static void insert(Buffer *text, size_t at, char filler, size_t count)
{
    size_t tail = text->length - at;
    for (size_t i = 0; i < count; i++)
        buffer_add_byte(text, 0);
    memmove(text->bytes + at + count, text->bytes + at, tail);
    memset(text->bytes + at, filler, count);
}

/* Widens the field that began at `start`. Zeros go at `digits`, if that is not SIZE_MAX. */
static void pad(Buffer *text, const Conversion *conversion, size_t start, size_t digits)
{
    int64_t missing = conversion->width;
    for (size_t i = start; missing > 0 && i < text->length; i++)
        missing -= (text->bytes[i] & 0xC0) != 0x80;
    if (missing <= 0)
        return;
    if (conversion->left)
        insert(text, text->length, ' ', (size_t)missing);
    else if (conversion->zeros && digits != SIZE_MAX)
        insert(text, digits, '0', (size_t)missing);
    else
        insert(text, start, ' ', (size_t)missing);
}

static void add_sign(Buffer *text, const Conversion *conversion, bool negative)
{
    if (negative || conversion->plus)
        buffer_add_byte(text, negative ? '-' : (uint8_t)conversion->plus);
}

/* Returns where the digits begin. */
static size_t add_integer(Buffer *text, const Conversion *conversion, int64_t value)
{
    bool negative = value < 0 && !conversion->is_unsigned;
    uint64_t left = negative ? -(uint64_t)value : (uint64_t)value;
    if (!conversion->is_big)
        left = (uint32_t)left;
    unsigned base = conversion->verb == 'd' ? 10 : conversion->verb == 'o' ? 8 : 16;
    const char *symbols = conversion->verb == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[32], *end = digits + sizeof digits, *first = end;
    int count = 0;
    do {
        if (conversion->commas && count % 4 == 3) {
            *--first = ',';
            count++; /* a comma counts towards the precision */
        }
        /* Each of these divides by a constant, which is much faster. */
        uint64_t rest = base == 10 ? left / 10 : base == 8 ? left / 8 : left / 16;
        *--first = symbols[left - rest * base];
        left = rest;
        count++;
    } while (left);

    add_sign(text, conversion, negative);
    if (conversion->alternate && base == 16)
        buffer_add_text(text, conversion->verb == 'X' ? "0X" : "0x");
    if (conversion->alternate && base == 8 && *first != '0' && conversion->precision <= count)
        buffer_add_byte(text, '0');
    size_t start = text->length;
    for (; count < conversion->precision; count++)
        buffer_add_byte(text, '0');
    buffer_add(text, first, (size_t)(end - first));
    return start;
}

static void add_shortest(Buffer *text, double value)
{
    char digits[NUMBER_TEXT_MAX];
    buffer_add(text, digits, number_format_real(digits, value, 'e'));
}

static void add_magnitude(Buffer *text, const Conversion *conversion, double value)
{
    int precision = conversion->precision == OMITTED ? 6 : conversion->precision;
    bool alternate = conversion->alternate;
    if (conversion->verb == 'f') {
        buffer_printf(text, alternate ? "%#.*f" : "%.*f", precision, value);
    } else if (conversion->verb == 'e' || conversion->verb == 'E') {
        buffer_printf(text, alternate ? "%#.*e" : "%.*e", precision, value);
    } else if (alternate) {
        buffer_printf(text, "%#.*g", precision, value);
    } else if (precision > 0 && (conversion->precision != OMITTED || conversion->width > 0)) {
        buffer_printf(text, "%.*g", precision, value);
    } else {
        size_t start = text->length;
        add_shortest(text, value);
        if (precision == 0 && text->bytes[start] == '.')
            insert(text, start, '0', 1);
    }
}

/* Returns where the digits begin, or SIZE_MAX if there are none. */
static size_t add_real(Buffer *text, const Conversion *conversion, double value)
{
    add_sign(text, conversion, signbit(value) && !isnan(value));
    size_t start = text->length;
    if (!isfinite(value)) {
        add_shortest(text, fabs(value));
        return SIZE_MAX;
    }
    /* The C library's digits would follow the thread's rounding mode. */
    int rounding = fegetround();
    if (rounding != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    add_magnitude(text, conversion, fabs(value));
    if (rounding != FE_TONEAREST)
        fesetround(rounding);
    char *exponent = strchr(text->bytes + start, 'e');
    if (exponent && (conversion->verb == 'E' || conversion->verb == 'G'))
        *exponent = 'E';
    return start;
}

static bool needs_quotes(const String *string, uint32_t length)
{
    for (uint32_t i = 0; i < length; i++)
        if (string_character(string, i) <= ' ' || string_character(string, i) == '\'')
            return true;
    return length == 0;
}

static void add_string(Buffer *text, const Conversion *conversion, const String *string)
{
    uint32_t most = (uint32_t)conversion->precision;
    uint32_t length = string->length < most ? string->length : most;
    bool quoted =
        conversion->verb == 'q' && (conversion->alternate || needs_quotes(string, length));
    if (quoted)
        buffer_add_byte(text, '\'');
    for (uint32_t i = 0; i < length; i++) {
        Rune rune = string_character(string, i);
        if (quoted && rune == '\'')
            buffer_add_byte(text, '\'');
        add_rune(text, rune);
    }
    if (quoted)
        buffer_add_byte(text, '\'');
}

static bool take_integer(Formatter *formatter, bool is_big, int64_t *value)
{
    int32_t word = 0;
    if (is_big)
        return take(formatter, value, sizeof *value);
    bool taken = take(formatter, &word, sizeof word);
    *value = word;
    return taken;
}

/* False if the verb is unknown, or its value is missing. */
static bool convert(Formatter *formatter, const Conversion *conversion)
{
    Buffer *text = formatter->text;
    size_t start = text->length, digits = SIZE_MAX;
    int64_t integer;
    double real;
    const String *string;
    switch (conversion->verb) {
    case '%':
        buffer_add_byte(text, '%');
        return true;
    case 'r':
        buffer_add_text(text, process_error(call_process(formatter->call)));
        break;
    case 's':
    case 'q':
        if (!(string = take_string(formatter)))
            return false;
        add_string(text, conversion, string);
        break;
    case 'c':
        if (!take_integer(formatter, conversion->is_big, &integer))
            return false;
        add_rune(text, (Rune)integer);
        break;
    case 'd':
    case 'o':
    case 'x':
    case 'X':
        if (!take_integer(formatter, conversion->is_big, &integer))
            return false;
        digits = add_integer(text, conversion, integer);
        break;
    case 'e':
    case 'E':
    case 'f':
    case 'g':
    case 'G':
        if (!take(formatter, &real, sizeof real))
            return false;
        digits = add_real(text, conversion, real);
        break;
    default:
        return false;
    }
    pad(text, conversion, start, digits);
    return true;
}

static bool read_flag(Conversion *conversion, Rune flag)
{
    switch (flag) {
    case '-':
        return conversion->left = true;
    case '#':
        return conversion->alternate = true;
    case ',':
        return conversion->commas = true;
    case 'u':
        return conversion->is_unsigned = true;
    case 'b':
        return conversion->is_big = true;
    case '+':
    case ' ':
        if (conversion->plus != '+')
            conversion->plus = (char)flag;
        return true;
    default:
        return flag == 'l' || flag == 'h';
    }
}

static int32_t limited(int64_t size)
{
    return size < FIELD_LIMIT ? (int32_t)size : FIELD_LIMIT;
}

/* conversion: '%' (flag | digits | '*' | '.')* verb. The verb is NUL if the format ends first. */
static Conversion read_conversion(Formatter *formatter)
{
    Conversion conversion = {.precision = OMITTED};
    int32_t *number = &conversion.width;
    while (formatter->at < formatter->format->length) {
        Rune next = string_character(formatter->format, formatter->at++);
        int64_t given;
        if (next == '0' && number == &conversion.width && *number == 0) {
            conversion.zeros = true;
        } else if (next >= '0' && next <= '9') {
            *number = limited((*number < 0 ? 0 : *number) * INT64_C(10) + (next - '0'));
        } else if (next == '.') {
            number = &conversion.precision;
            *number = 0;
        } else if (next == '*' && take_integer(formatter, false, &given)) {
            conversion.left |= given < 0 && number == &conversion.width;
            *number =
                given < 0 && number == &conversion.precision ? OMITTED : limited(llabs(given));
        } else if (!read_flag(&conversion, next)) {
            conversion.verb = next;
            break;
        }
    }
    return conversion;
}

void format_arguments(const NativeCall *call, uint32_t offset, Buffer *text)
{
    const String *format = string_at(call_heap(call), *(const Ptr *)(call->frame + offset));
    Formatter formatter = {call, format, 0, offset + sizeof(Ptr), text};
    while (formatter.at < format->length) {
        uint32_t start = formatter.at++;
        if (string_character(format, start) == '%') {
            Conversion conversion = read_conversion(&formatter);
            if (convert(&formatter, &conversion))
                continue;
        }
        /* A conversion that cannot be done is copied, like plain text. */
        while (start < formatter.at)
            add_rune(text, string_character(format, start++));
    }
}
