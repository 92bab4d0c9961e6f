/* What the stream that a report goes to can show. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Terminal {
    FILE *out;
    bool is_tty;
    bool colour;  /* a terminal, and neither NO_COLOR nor TERM=dumb */
    bool unicode; /* the locale's variables name UTF-8 */
    int width;    /* COLUMNS, else the terminal's, else 80 */
    int height;   /* LINES, else the terminal's, else 24 */
} Terminal;

typedef enum Style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_BLUE,
    STYLE_MAGENTA,
    STYLE_CYAN,
} Style;

/* For any stream: a file or a pipe gets no colour. */
Terminal terminal_of(FILE *out);
/* Whether long lines should be cut to the width: on a terminal, or where COLUMNS asks for it. */
bool terminal_has_edge(const Terminal *terminal);
/* The sequence that starts a style, or "" without colour. STYLE_PLAIN ends one. */
const char *terminal_style(const Terminal *terminal, Style style);
/* Escapes the text, breaks it at spaces to fit the width, and ends the line. */
void terminal_paragraph(const Terminal *terminal, const char *text);
void terminal_printf(const Terminal *terminal, const char *format, ...) PRINTF_LIKE(2, 3);

/* One line on standard error, only if that is a terminal and the work has lasted half a second. */
typedef struct Progress {
    Terminal terminal;
    uint64_t started_ns, shown_ns;
    bool visible;
} Progress;

Progress progress_start(void);
/* `done` runs from 0 to 1. Redraws at most ten times a second, with the time left. */
void progress_update(Progress *progress, double done, const char *label);
/* At once and with no estimate, before a step of unknown length that must not be disturbed. */
void progress_announce(Progress *progress, double done, const char *label);
/* Takes the line away; call it before printing anything else. An update brings it back. */
void progress_clear(Progress *progress);
