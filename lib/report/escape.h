/* Users' text, made to stay text. The result is valid UTF-8: a byte that is not is read as
 * Latin-1. Except in ESCAPE_UTF8, a control character is spelled out, as in \x1b. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

typedef enum Escape {
    ESCAPE_UTF8,     /* only mends the encoding */
    ESCAPE_TERMINAL, /* a tab becomes spaces, to the next multiple of 8 from the text's start */
    ESCAPE_MARKUP,   /* HTML and SVG, in content or a quoted attribute; keeps tab and newline */
    ESCAPE_CSV,      /* a whole field, quoted if need be; a ' goes before a would-be formula */
    ESCAPE_GRAP,     /* the inside of a string in grap */
    ESCAPE_FOLDED,   /* a frame of a folded stack */
    ESCAPE_SCRIPT,   /* the inside of a JSON or JavaScript string, safe within <script> */
} Escape;

void escape_add(Buffer *buffer, Escape escape, const char *text, size_t length);
void escape_write_bytes(FILE *out, Escape escape, const char *text, size_t length);
void escape_write(FILE *out, Escape escape, const char *text);

/* The columns that escaped text takes on a terminal. */
size_t text_width(const char *text, size_t length);
/* How many bytes of escaped text fit in `width` columns. */
size_t text_fit(const char *text, size_t length, size_t width);
