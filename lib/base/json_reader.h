/*
 * Reads JSON from a stream, one value at a time, in memory that does not grow with the document.
 * After an error every call finds the end of what it is in, so a caller checks only once, last.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>

typedef enum JsonToken {
    JSON_TOKEN_ERROR,
    JSON_TOKEN_NULL,
    JSON_TOKEN_FALSE,
    JSON_TOKEN_TRUE,
    JSON_TOKEN_NUMBER,
    JSON_TOKEN_STRING,
    JSON_TOKEN_ARRAY,  /* its items follow */
    JSON_TOKEN_OBJECT, /* its members follow */
} JsonToken;

typedef struct JsonReader {
    /* The last key or string, until the next call. It may hold a NUL, and need not end with one. */
    const char *text;
    size_t length;
    /* The last number. `whole` is exact, and is UINT64_MAX unless the number is from 0 to 9e18. */
    double number;
    uint64_t whole;

    FILE *in;
    const char *name;
    Error *error;
    Buffer window; /* the part of the stream that is at hand */
    char *at;
    uint64_t window_offset, line_offset, line;
    bool failed, in_empty_container, after_key;
} JsonReader;

/* A BOM is skipped. An error begins with `name`, the line and the column. */
void json_reader_begin(JsonReader *reader, FILE *in, const char *name, Error *error);
/* Frees the reader. False if there was an error, or more than white space is left. */
bool json_reader_end(JsonReader *reader);

JsonToken json_reader_value(JsonReader *reader);
/* In an array, or in an object with the key in `text`: whether one more value is to be read. */
bool json_reader_item(JsonReader *reader);
bool json_reader_member(JsonReader *reader);
/* Passes over the rest of the value that began with `token`. */
void json_reader_skip(JsonReader *reader, JsonToken token);
