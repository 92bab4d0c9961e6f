/*
 * The HTML round the data: a heading, a summary in sentences, and the script that draws the rest.
 * Write the beginning, the header's sentences, the summary, the parts and the end, in that order.
 */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

/* What follows stays in view on every tab. */
void shell_begin(FILE *out, const char *title);
/* What follows is the first tab. */
void shell_begin_summary(FILE *out);
void shell_end_summary(FILE *out);
/* As html_element, and frees the text. */
void shell_element(FILE *out, const char *tag, char *text);
/* Writes finished sheets, compressed, for the script to unpack when it needs them. Frees `part`. */
void shell_part(FILE *out, const char *name, Buffer *part);
void shell_end(FILE *out);
