/* A wide string may hold only narrow characters, so no function relies on the width for more. */
#include "heap/text.h"

#include "base/number.h"
#include "heap/internal.h"

#include <string.h>

enum { NARROW_MAX = 0xFF, ASCII_MAX = 0x7F, LENGTH_MAX = INT32_MAX, ROOM_MIN = 16 };

static ALWAYS_INLINE size_t bytes_for(uint64_t characters, bool wide)
{
    return wide ? characters * sizeof(Rune) : characters;
}

/* Has room for at least `room` characters, of which the first `length` are yet to be set. */
static ALWAYS_INLINE Ptr new_string(Heap *heap, uint64_t length, uint64_t room, bool wide)
{
    if (UNLIKELY(room > LENGTH_MAX))
        return NIL;
    Ptr made = allocate(heap, TYPE_STRING, sizeof(String) + bytes_for(room, wide), false);
    if (UNLIKELY(made == NIL))
        return NIL;
    size_t bytes = page_of(heap, made)->block_bytes - sizeof(ObjectHeader) - sizeof(String);
    size_t capacity = wide ? bytes / sizeof(Rune) : bytes;
    *string_at(heap, made) =
        (String){(uint32_t)length, capacity < LENGTH_MAX ? capacity : LENGTH_MAX, wide};
    return made;
}

/* For a string that is being appended to: with room to grow by half, if the heap has it. */
static Ptr new_growing_string(Heap *heap, uint64_t length, bool wide)
{
    Ptr made = new_string(heap, length, length < ROOM_MIN ? ROOM_MIN : length + length / 2, wide);
    return made != NIL ? made : new_string(heap, length, length, wide);
}

/* `to` is wide if `from` is. */
static ALWAYS_INLINE void copy_characters(Heap *heap, String *to, uint32_t at, const String *from,
                                          uint32_t start, uint32_t count)
{
    if (LIKELY(!to->wide)) {
        move_bytes(heap, to->characters + at, from->characters + start, count);
        return;
    }
    Rune *runes = (Rune *)to->characters + at;
    probe_begin_work(heap->probe, count >= 4 * LONG_ELEMENTS);
    if (from->wide)
        memcpy(runes, (const Rune *)from->characters + start, bytes_for(count, true));
    else
        for (uint32_t i = 0; i < count; i++)
            runes[i] = from->characters[start + i];
    probe_end_work(heap->probe, count >= 4 * LONG_ELEMENTS, bytes_for(count, true));
    probe_moved(heap->probe, bytes_for(count, true));
}

static ALWAYS_INLINE void put_character(String *string, uint32_t index, Rune character)
{
    if (UNLIKELY(string->wide))
        ((Rune *)string->characters)[index] = character;
    else
        string->characters[index] = (uint8_t)character;
}

static ALWAYS_INLINE bool is_unshared(const Heap *heap, Ptr string)
{
    return string != NIL && heap_header(heap, string)->references == 1;
}

static ALWAYS_INLINE bool store(Heap *heap, Ptr *place, Ptr object)
{
    heap_store(heap, place, object);
    return true;
}

static size_t ascii_prefix(const uint8_t *bytes, size_t length)
{
    size_t at = 0;
    for (uint64_t eight = 0; at + 8 <= length; at += 8) {
        memcpy(&eight, bytes + at, 8);
        if (eight & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < length && bytes[at] <= ASCII_MAX)
        at++;
    return at;
}

static ALWAYS_INLINE bool string_from_ascii(Heap *heap, Ptr *place, const char *bytes,
                                            size_t length)
{
    if (length == 0)
        return store(heap, place, NIL);
    Ptr made = new_string(heap, length, length, false);
    if (made == NIL)
        return false;
    move_bytes(heap, string_at(heap, made)->characters, (const uint8_t *)bytes, length);
    return store(heap, place, made);
}

/* Text that is not all ASCII still mostly is. */
static ALWAYS_INLINE size_t decode_rune(const char *bytes, size_t length, Rune *rune)
{
    Rune decoded = *rune = (uint8_t)bytes[0];
    if (LIKELY(decoded <= ASCII_MAX))
        return 1;
    size_t used = utf8_decode(bytes, length, &decoded);
    *rune = decoded;
    return used;
}

static bool decode(Heap *heap, Ptr *place, const char *bytes, size_t length)
{
    size_t count = ascii_prefix((const uint8_t *)bytes, length);
    if (count == length)
        return string_from_ascii(heap, place, bytes, length);
    bool wide = false;
    Rune rune = 0;
    for (size_t at = count; at < length; count++) {
        at += decode_rune(bytes + at, length - at, &rune);
        wide |= rune > NARROW_MAX;
    }
    Ptr made = new_string(heap, count, count, wide);
    if (made == NIL)
        return false;
    for (size_t at = 0, i = 0; i < count; i++) {
        at += decode_rune(bytes + at, length - at, &rune);
        put_character(string_at(heap, made), (uint32_t)i, rune);
    }
    probe_moved(heap->probe, length);
    return store(heap, place, made);
}

bool string_from_utf8(Heap *heap, Ptr *place, const char *bytes, size_t length)
{
    probe_begin_work(heap->probe, length >= 4 * LONG_ELEMENTS);
    bool made = decode(heap, place, bytes, length);
    probe_end_work(heap->probe, length >= 4 * LONG_ELEMENTS, length);
    return made;
}

bool string_join(Heap *heap, Ptr *place, Ptr first, Ptr second)
{
    String *left = string_at(heap, first);
    const String *right = string_at(heap, second);
    uint32_t left_length = left->length, right_length = right->length;
    uint64_t length = (uint64_t)left_length + right_length;
    bool appending = *place == first && is_unshared(heap, first);
    if (appending && length <= left->capacity && left->wide >= right->wide) {
        copy_characters(heap, left, left_length, right, 0, right_length);
        left->length = (uint32_t)length;
        return true;
    }
    if (left_length == 0 || right_length == 0)
        return store(heap, place, heap_retain(heap, left_length ? first : second));
    bool wide = left->wide || right->wide;
    probe_begin_work(heap->probe, length >= LONG_BLOCK_BYTES);
    Ptr made =
        appending ? new_growing_string(heap, length, wide) : new_string(heap, length, length, wide);
    if (made != NIL) {
        copy_characters(heap, string_at(heap, made), 0, left, 0, left_length);
        copy_characters(heap, string_at(heap, made), left_length, right, 0, right_length);
    }
    probe_end_work(heap->probe, length >= LONG_BLOCK_BYTES, bytes_for(length, wide));
    return made != NIL && store(heap, place, made);
}

bool string_slice(Heap *heap, Ptr *place, Ptr string, uint32_t start, uint32_t end)
{
    String *whole = string_at(heap, string);
    uint32_t length = end - start;
    if (length == 0)
        return store(heap, place, NIL);
    if (length == whole->length)
        return store(heap, place, heap_retain(heap, string));
    /* Cutting off the end needs no copy, unless that would leave most of a large block idle. */
    if (start == 0 && *place == string && is_unshared(heap, string) &&
        length + ROOM_MIN >= whole->capacity / 4U) {
        whole->length = length;
        return true;
    }
    Ptr made = new_string(heap, length, length, whole->wide);
    if (made == NIL)
        return false;
    copy_characters(heap, string_at(heap, made), 0, whole, start, length);
    return store(heap, place, made);
}

static __attribute__((noinline)) bool set_in_copy(Heap *heap, Ptr *place, uint32_t index,
                                                  Rune character)
{
    const String *old = string_at(heap, *place);
    bool wide = old->wide || character > NARROW_MAX;
    Ptr made = index == old->length ? new_growing_string(heap, (uint64_t)index + 1, wide)
                                    : new_string(heap, old->length, old->length, wide);
    if (made == NIL)
        return false;
    copy_characters(heap, string_at(heap, made), 0, old, 0, old->length);
    put_character(string_at(heap, made), index, character);
    return store(heap, place, made);
}

bool string_set_character(Heap *heap, Ptr *place, uint32_t index, Rune character)
{
    String *string = string_at(heap, *place);
    if (UNLIKELY(index >= string->capacity || !is_unshared(heap, *place) ||
                 (character > NARROW_MAX && !string->wide)))
        return set_in_copy(heap, place, index, character);
    put_character(string, index, character);
    string->length += index == string->length;
    return true;
}

static bool is_ascii(const String *string)
{
    return !string->wide && ascii_prefix(string->characters, string->length) == string->length;
}

static size_t utf8_length(const String *string)
{
    size_t length = 0;
    for (uint32_t i = 0; i < string->length; i++)
        length += utf8_rune_length(string_character(string, i));
    return length;
}

static void encode(char *bytes, const String *string)
{
    for (uint32_t i = 0; i < string->length; i++) {
        Rune rune = string_character(string, i);
        if (LIKELY(rune <= ASCII_MAX))
            *bytes++ = (char)rune;
        else
            bytes += utf8_encode(bytes, rune);
    }
}

bool string_to_bytes(Heap *heap, Ptr *place, Ptr string)
{
    const String *text = string_at(heap, string);
    Ptr array = NIL;
    probe_begin_work(heap->probe, text->length >= 4 * LONG_ELEMENTS);
    if (is_ascii(text)) {
        array = array_of_bytes(heap, text->characters, text->length);
    } else {
        size_t length = utf8_length(text);
        array = length <= LENGTH_MAX ? array_new(heap, TYPE_BYTE, (uint32_t)length) : NIL;
        if (array != NIL)
            encode(HEAP_AT(heap, char, array_at(heap, array)->data), text);
    }
    probe_end_work(heap->probe, text->length >= 4 * LONG_ELEMENTS, text->length);
    return array != NIL && store(heap, place, array);
}

const char *string_to_utf8(const Heap *heap, Ptr string, Buffer *buffer)
{
    const String *text = string_at(heap, string);
    if (is_ascii(text)) {
        buffer_add(buffer, text->characters, text->length);
    } else {
        size_t length = utf8_length(text);
        encode(buffer_reserve(buffer, length), text);
        buffer->length += length;
        buffer->bytes[buffer->length] = '\0';
    }
    return buffer_text(buffer);
}

bool string_from_integer(Heap *heap, Ptr *place, int64_t value)
{
    char text[NUMBER_TEXT_MAX];
    return string_from_ascii(heap, place, text, number_format_integer(text, value));
}

bool string_from_real(Heap *heap, Ptr *place, double value)
{
    char text[NUMBER_TEXT_MAX];
    return string_from_ascii(heap, place, text, number_format_real(text, value, 'e'));
}

/* As much of a wide string as could be part of a number: white space, and then one word. */
static Buffer ascii_start(const String *string)
{
    Buffer start = {0};
    bool in_word = false;
    for (uint32_t i = 0; i < string->length; i++) {
        Rune character = string_character(string, i);
        if (character > ASCII_MAX || (in_word && character <= ' '))
            break;
        in_word = character > ' ';
        buffer_add_byte(&start, (uint8_t)character);
    }
    return start;
}

int64_t string_to_integer(const Heap *heap, Ptr string)
{
    const String *text = string_at(heap, string);
    if (LIKELY(!text->wide && text->length < 4 * LONG_ELEMENTS))
        return number_read_integer((const char *)text->characters, text->length);
    probe_begin_work(heap->probe, text->length >= 4 * LONG_ELEMENTS);
    Buffer narrow = text->wide ? ascii_start(text) : (Buffer){0};
    int64_t value = text->wide ? number_read_integer(narrow.bytes, narrow.length)
                               : number_read_integer((const char *)text->characters, text->length);
    buffer_free(&narrow);
    probe_end_work(heap->probe, text->length >= 4 * LONG_ELEMENTS, text->length);
    return value;
}

double string_to_real(const Heap *heap, Ptr string)
{
    const String *text = string_at(heap, string);
    if (LIKELY(!text->wide && text->length < 4 * LONG_ELEMENTS))
        return number_read_real((const char *)text->characters, text->length);
    probe_begin_work(heap->probe, text->length >= 4 * LONG_ELEMENTS);
    Buffer narrow = text->wide ? ascii_start(text) : (Buffer){0};
    double value = text->wide ? number_read_real(narrow.bytes, narrow.length)
                              : number_read_real((const char *)text->characters, text->length);
    buffer_free(&narrow);
    probe_end_work(heap->probe, text->length >= 4 * LONG_ELEMENTS, text->length);
    return value;
}

/* As memcmp, a piece at a time, so that the probe learns how far it had to read. */
__attribute__((noinline)) static int compare_long(const Heap *heap, const uint8_t *a,
                                                  const uint8_t *b, size_t count)
{
    int order = 0;
    size_t done = 0;
    probe_begin_work(heap->probe, count >= LONG_BLOCK_BYTES);
    for (size_t piece = COPY_EVENT_BYTES / 2; order == 0 && done < count; piece += piece / 4) {
        size_t length = count - done < piece ? count - done : piece;
        order = memcmp(a + done, b + done, length);
        done += length;
    }
    probe_end_work(heap->probe, count >= LONG_BLOCK_BYTES, done);
    probe_moved(heap->probe, done);
    return order;
}

int string_compare(const Heap *heap, Ptr first, Ptr second)
{
    const String *a = string_at(heap, first);
    const String *b = string_at(heap, second);
    uint32_t shared = a->length < b->length ? a->length : b->length;
    if (LIKELY(!a->wide && !b->wide)) {
        if (shared > 0 && a->characters[0] != b->characters[0])
            return a->characters[0] - b->characters[0];
        /* So few bytes all count as compared, wherever they first differ. */
        probe_moved(heap->probe, shared < COPY_EVENT_BYTES ? shared : 0);
        int order = LIKELY(shared < COPY_EVENT_BYTES)
                        ? memcmp(a->characters, b->characters, shared)
                        : compare_long(heap, a->characters, b->characters, shared);
        if (order != 0)
            return order;
    } else {
        uint32_t i = 0;
        probe_begin_work(heap->probe, shared >= 4 * LONG_ELEMENTS);
        while (i < shared && string_character(a, i) == string_character(b, i))
            i++;
        probe_end_work(heap->probe, shared >= 4 * LONG_ELEMENTS, bytes_for(i, true));
        probe_moved(heap->probe, bytes_for(i, true));
        if (i < shared)
            return string_character(a, i) < string_character(b, i) ? -1 : 1;
    }
    return COMPARE(a->length, b->length);
}

bool string_equal(const Heap *heap, Ptr first, Ptr second)
{
    const String *a = string_at(heap, first);
    const String *b = string_at(heap, second);
    if (a->length != b->length)
        return false;
    if (first == second || a->length == 0)
        return true;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    /* Every string with a character has room for eight bytes, though the last may be stale. */
    if (LIKELY(a->length <= 8 && !a->wide && !b->wide)) {
        uint64_t x = 0, y = 0;
        memcpy(&x, a->characters, 8);
        memcpy(&y, b->characters, 8);
        return (x ^ y) << (64 - 8 * a->length) == 0;
    }
#endif
    return string_compare(heap, first, second) == 0;
}
