/*
 * The shell of a self-contained page, light or dark as the reader prefers.
 *
 * Its style sheet styles headings, links, tables, <pre>, <details> and <svg>, and gives the
 * variables --back, --panel, --text, --muted, --rule, --accent, --hot, --good, --mono, and the
 * classes "left" (a cell), "muted" and "note" (a boxed warning).
 *
 * Its script makes each <table class="sortable"> sort by a column when the <button> in that
 * column's <th> is pressed: by a cell's data-value if it has one, else by its text.
 */
#pragma once

#include <stdio.h>

/* Up to and including the <h1>. `style` is more CSS, or NULL. */
void html_begin(FILE *out, const char *title, const char *style);
/* `script` is more JavaScript, or NULL. */
void html_end(FILE *out, const char *script);
/* <tag>text</tag>, with the text escaped. `tag` may carry attributes: "p class=note". */
void html_element(FILE *out, const char *tag, const char *text);
