#include "base/json_reader.h"

#include "base/number.h"
#include "base/text.h"
#include "base/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { READ_BYTES = 64 << 10, LONGEST_TOKEN = 1 << 30, DEEPEST = 100, EXACT_DIGITS = 18 };

/* A NUL follows the window, so a scan needs to look for the end only where it stops. */
static char *window_end(const JsonReader *reader)
{
    return reader->window.bytes + reader->window.length;
}

static uint64_t offset_of(const JsonReader *reader, const char *at)
{
    return reader->window_offset + (uint64_t)(at - reader->window.bytes);
}

static bool stop(JsonReader *reader)
{
    reader->failed = true;
    reader->at = window_end(reader);
    return false;
}

static bool fail(JsonReader *reader, const char *at, const char *cause)
{
    if (reader->failed)
        return false;
    int shown = 0;
    while (shown < 20 && at[shown] >= ' ' && at[shown] <= '~')
        shown++;
    error_set(reader->error, "%s:%" PRIu64 ":%" PRIu64 ": not valid JSON: %s%s%.*s", reader->name,
              reader->line, offset_of(reader, at) - reader->line_offset + 1,
              at == window_end(reader) ? "the file ends too soon" : cause, shown ? ", at " : "",
              shown, at);
    return stop(reader);
}

/* Drops what lies before `at`, and reads on. False if nothing came. */
static bool refill(JsonReader *reader)
{
    Buffer *window = &reader->window;
    size_t kept = (size_t)(window_end(reader) - reader->at);
    if (reader->failed || feof(reader->in))
        return false;
    if (kept >= LONGEST_TOKEN)
        return fail(reader, reader->at, "a value is longer than 1 GB");
    reader->window_offset = offset_of(reader, reader->at);
    memmove(window->bytes, reader->at, kept);
    window->length = kept;
    /* A token is scanned afresh after each read, so the reads grow with it. */
    size_t wanted = kept > READ_BYTES ? kept : READ_BYTES;
    window->length += fread(buffer_reserve(window, wanted), 1, wanted, reader->in);
    *window_end(reader) = '\0';
    reader->at = window->bytes;
    if (!ferror(reader->in))
        return true;
    error_set(reader->error, "%s: cannot read: %s", reader->name, strerror(errno));
    return stop(reader);
}

/* The next character that is not white space. */
static inline char peek(JsonReader *reader)
{
    for (;;) {
        char next = *reader->at;
        if (next == '\n') {
            reader->line++;
            reader->line_offset = offset_of(reader, ++reader->at);
        } else if (next == ' ' || next == '\t' || next == '\r') {
            reader->at++;
        } else if (next || reader->at < window_end(reader) || !refill(reader)) {
            return next;
        }
    }
}

static inline bool take(JsonReader *reader, char wanted)
{
    if (peek(reader) != wanted)
        return false;
    reader->at++;
    return true;
}

/* The four digits after \u; or a value that is no character. */
static Rune hex_escape(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return UINT32_MAX;
    char digits[5] = "";
    for (int i = 0; i < 4; i++)
        if (!isxdigit((uint8_t)(digits[i] = at[2 + i])))
            return UINT32_MAX;
    return (Rune)strtoul(digits, NULL, 16);
}

/* In place, since no escape is shorter than what it stands for. */
static bool unescape(JsonReader *reader, char *start, const char *end)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    char *to = start;
    for (const char *from = start; from < end;) {
        if (*from != '\\') {
            *to++ = *from++;
            continue;
        }
        const char *letter = memchr(letters, from[1], sizeof letters - 1);
        if (letter) {
            *to++ = meanings[letter - letters];
            from += 2;
            continue;
        }
        Rune rune = hex_escape(from);
        if (rune > RUNE_MAX)
            return fail(reader, from, "an unknown escape");
        from += 6;
        if (rune >> 10 == 0xD800 >> 10 && hex_escape(from) >> 10 == 0xDC00 >> 10) {
            rune = 0x10000 + ((rune & 0x3FF) << 10 | (hex_escape(from) & 0x3FF));
            from += 6;
        }
        to += utf8_encode(to, rune >> 11 == 0xD800 >> 11 ? RUNE_ERROR : rune);
    }
    reader->length = (size_t)(to - start);
    return true;
}

static bool read_string(JsonReader *reader)
{
    char *end;
    bool has_escapes = false;
    do {
        for (end = reader->at + 1; (uint8_t)*end >= ' ' && *end != '"'; end++) {
            if (UNLIKELY(*end == '\\')) {
                has_escapes = true;
                end += end[1] != '\0';
            }
        }
    } while (end == window_end(reader) && refill(reader));
    if (reader->failed || *end != '"')
        return fail(reader, reader->failed ? reader->at : end, "a string is not closed");
    char *start = reader->at + 1;
    reader->text = start;
    reader->length = (size_t)(end - start);
    reader->at = end + 1;
    return !has_escapes || unescape(reader, start, end);
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Moves past one or more digits. */
static inline bool take_digits(char **at)
{
    const char *start = *at;
    while (is_digit(**at))
        ++*at;
    return *at > start;
}

static bool read_number(JsonReader *reader)
{
    char *end;
    bool valid, is_plain;
    do {
        end = reader->at + (*reader->at == '-');
        valid = take_digits(&end);
        is_plain = *reader->at != '-' && *end != '.' && (*end | ' ') != 'e';
        if (valid && *end == '.') {
            end++;
            valid = take_digits(&end);
        }
        if (valid && (*end | ' ') == 'e') {
            end += 1 + (end[1] == '+' || end[1] == '-');
            valid = take_digits(&end);
        }
    } while (end == window_end(reader) && refill(reader));
    if (reader->failed || !valid)
        return fail(reader, reader->failed ? reader->at : end, "expected a value");
    size_t length = (size_t)(end - reader->at);
    if (is_plain && length <= EXACT_DIGITS) {
        uint64_t whole = 0;
        for (size_t i = 0; i < length; i++)
            whole = whole * 10 + (uint64_t)(reader->at[i] - '0');
        reader->number = (double)(reader->whole = whole);
    } else {
        double number = reader->number = number_read_real(reader->at, length);
        bool is_whole = number >= 0 && number <= 9e18 && number == (double)(int64_t)number;
        reader->whole = is_whole ? (uint64_t)number : UINT64_MAX;
    }
    reader->at = end;
    return true;
}

static JsonToken read_word(JsonReader *reader, const char *word, JsonToken token)
{
    size_t length = strlen(word);
    if ((size_t)(window_end(reader) - reader->at) < length)
        refill(reader);
    if (strncmp(reader->at, word, length) != 0) {
        fail(reader, reader->at, "expected a value");
        return JSON_TOKEN_ERROR;
    }
    reader->at += length;
    return token;
}

JsonToken json_reader_value(JsonReader *reader)
{
    if (reader->after_key && !take(reader, ':'))
        fail(reader, reader->at, "expected : after the key");
    reader->after_key = false;
    switch (peek(reader)) {
    case '{':
    case '[':
        reader->in_empty_container = true;
        return *reader->at++ == '{' ? JSON_TOKEN_OBJECT : JSON_TOKEN_ARRAY;
    case '"':
        return read_string(reader) ? JSON_TOKEN_STRING : JSON_TOKEN_ERROR;
    case 'n':
        return read_word(reader, "null", JSON_TOKEN_NULL);
    case 't':
        return read_word(reader, "true", JSON_TOKEN_TRUE);
    case 'f':
        return read_word(reader, "false", JSON_TOKEN_FALSE);
    default:
        return read_number(reader) ? JSON_TOKEN_NUMBER : JSON_TOKEN_ERROR;
    }
}

static inline bool has_more(JsonReader *reader, char closer, const char *complaint)
{
    bool is_first = reader->in_empty_container;
    reader->in_empty_container = false;
    if (take(reader, closer) || reader->failed)
        return false;
    return is_first || take(reader, ',') || fail(reader, reader->at, complaint);
}

bool json_reader_item(JsonReader *reader)
{
    return has_more(reader, ']', "expected , or ]");
}

bool json_reader_member(JsonReader *reader)
{
    if (!has_more(reader, '}', "expected , or }"))
        return false;
    reader->after_key = true;
    return peek(reader) == '"' ? read_string(reader) : fail(reader, reader->at, "expected a key");
}

static void skip(JsonReader *reader, JsonToken token, unsigned depth)
{
    if (depth > DEEPEST)
        fail(reader, reader->at, "values are nested more than 100 deep");
    while (token == JSON_TOKEN_ARRAY ? json_reader_item(reader)
                                     : token == JSON_TOKEN_OBJECT && json_reader_member(reader))
        skip(reader, json_reader_value(reader), depth + 1);
}

void json_reader_skip(JsonReader *reader, JsonToken token)
{
    skip(reader, token, 0);
}

void json_reader_begin(JsonReader *reader, FILE *in, const char *name, Error *error)
{
    *reader = (JsonReader){.in = in, .name = name, .error = error, .line = 1};
    reader->at = buffer_reserve(&reader->window, READ_BYTES);
    *reader->at = '\0';
    refill(reader);
    const Buffer *window = &reader->window;
    reader->line_offset = text_mark_length(window->bytes, window->length);
    reader->at += reader->line_offset;
    bool is_utf16 = text_is_utf16(window->bytes, window->length);
    if (reader->failed || (!is_utf16 && reader->at < window_end(reader)))
        return;
    error_set(error, "%s: %s", name, is_utf16 ? ERROR_UTF16 : "the file is empty");
    stop(reader);
}

bool json_reader_end(JsonReader *reader)
{
    peek(reader);
    if (reader->at < window_end(reader))
        fail(reader, reader->at, "more follows the end of the document");
    buffer_free(&reader->window);
    return !reader->failed;
}
