/* The parts of the text report. */
#pragma once

#include "profile/view.h"
#include "report/table.h"

/* The report for a given terminal; write_text finds out the stream's own. */
void text_report(const View *view, const Terminal *terminal);

void text_listing(const View *view, const Terminal *terminal);
void text_callers(const View *view, const Terminal *terminal, size_t most);
void text_coverage(const View *view, const Terminal *terminal);

/* Writes a blank line and the table, and frees it. */
void text_table(Table *table, const Terminal *terminal);
/* A wrapped paragraph in a style. */
void text_styled(const Terminal *terminal, Style style, const char *text);
