/* Users' text: its lines, its safe form for a terminal, and the name that a typo stands for. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <stdbool.h>

/* Keeps tabs and newlines. Other controls become \xNN; bytes outside UTF-8 are read as Latin-1. */
void text_add_printable(Buffer *out, const char *text, size_t length);

/* The length of the BOM that `text` begins with, or 0. */
size_t text_mark_length(const char *text, size_t length);
/* By its BOM. */
bool text_is_utf16(const char *text, size_t length);
#define ERROR_UTF16 "the file is in UTF-16; save it as UTF-8"

typedef struct TextLine {
    const char *start;
    size_t length;
} TextLine;

typedef VEC(TextLine) TextLines;

/* Points into `text`, leaving out a BOM and each LF or CRLF. The caller frees it with VEC_FREE. */
TextLines text_split_lines(const char *text, size_t length);

/* Set `wanted` and offer the known names: `best` is the nearest, or NULL if none is near. */
typedef struct NearestName {
    const char *wanted, *best;
    size_t distance;
} NearestName;

void nearest_name_offer(NearestName *nearest, const char *name);
