/* $Sys: words and UTF-8. */
#include "builtin/call.h"
#include "builtin/modules.h"
#include "probe/moved.h"

static bool is_among(Rune rune, const String *set)
{
    for (uint32_t i = 0; i < set->length; i++)
        if (string_character(set, i) == rune)
            return true;
    return false;
}

/* Works backwards, since a list is built from its end. */
NativeStatus sys_tokenize(NativeCall *call)
{
    ARGUMENTS(call, Ptr text, separators);
    Heap *heap = call_heap(call);
    const String *text = string_at(heap, in->text), *separators = string_at(heap, in->separators);
    Ptr words = NIL;
    int32_t count = 0;
    for (uint32_t end = text->length; end > 0;) {
        uint32_t start = end;
        while (start > 0 && !is_among(string_character(text, start - 1), separators))
            start--;
        if (start < end) {
            Ptr word = NIL;
            if (!string_slice(heap, &word, in->text, start, end)) {
                heap_release(heap, words);
                return native_out_of_memory(call);
            }
            words = list_cons_pointer(heap, word, words);
            if (words == NIL)
                return native_out_of_memory(call);
            count++;
        }
        end = start > 0 ? start - 1 : 0;
    }
    probe_moved(&call->vm->probe, text->length);
    heap_store(heap, result_pointer(call, sizeof count), words);
    return return_int(call, count);
}

/* Whether the bytes are the start of a character, with the rest still to come. */
static bool is_cut_short(const uint8_t *bytes, size_t length)
{
    if (utf8_sequence_length(bytes[0]) <= length)
        return false;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return false;
    return true;
}

typedef struct Decoded {
    Rune character;
    uint32_t length, is_valid;
} Decoded;

/* Out of line, so that an ASCII character needs no native frame. */
static __attribute__((noinline)) NativeStatus decode_sequence(Decoded *result, const uint8_t *bytes,
                                                              uint32_t left)
{
    Rune character = 0;
    uint32_t used = (uint32_t)utf8_decode((const char *)bytes, left, &character);
    *result = (Decoded){character, is_cut_short(bytes, left) ? 0 : used, used > 1};
    return NATIVE_DONE;
}

NativeStatus sys_byte2char(NativeCall *call)
{
    ARGUMENTS(call, Ptr bytes; uint32_t at);
    uint32_t length = call_length(call, in->bytes);
    if (UNLIKELY(in->at >= length))
        return native_raise(call, ERROR_BOUNDS);
    const uint8_t *bytes = ELEMENTS(call, uint8_t, in->bytes) + in->at;
    Decoded *result = (Decoded *)native_result(call);
    if (UNLIKELY(bytes[0] >= 0x80))
        return decode_sequence(result, bytes, length - in->at);
    *result = (Decoded){bytes[0], 1, true};
    return NATIVE_DONE;
}

NativeStatus sys_char2byte(NativeCall *call)
{
    ARGUMENTS(call, Rune character; Ptr bytes; uint32_t at);
    uint32_t length = call_length(call, in->bytes);
    if (in->at >= length)
        return native_raise(call, ERROR_BOUNDS);
    if (in->character < 0x80) {
        ELEMENTS(call, uint8_t, in->bytes)[in->at] = (uint8_t)in->character;
        return return_int(call, 1);
    }
    char encoded[UTF8_MAX_BYTES];
    size_t size = utf8_encode(encoded, in->character);
    if (size > length - in->at)
        return return_int(call, 0);
    memcpy(ELEMENTS(call, uint8_t, in->bytes) + in->at, encoded, size);
    return return_int(call, (int32_t)size);
}

NativeStatus sys_utfbytes(NativeCall *call)
{
    ARGUMENTS(call, Ptr bytes; uint32_t count);
    if (in->count > call_length(call, in->bytes))
        return native_raise(call, ERROR_BOUNDS);
    const uint8_t *bytes = ELEMENTS(call, uint8_t, in->bytes);
    uint32_t whole = in->count;
    for (uint32_t tail = 1; tail < UTF8_MAX_BYTES && tail <= in->count; tail++)
        if (is_cut_short(bytes + in->count - tail, tail))
            whole = in->count - tail;
    return return_int(call, (int32_t)whole);
}
