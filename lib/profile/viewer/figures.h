/* The cells that functions, lines, instructions, opcodes and modules have in common. */
#pragma once

#include "profile/view.h"
#include "profile/viewer/sheet.h"

/* `self`, `self_time`, and the parts `gc` and `wait`. */
void figures_add_spent(Sheet *sheet, const View *view, Spent spent);
void figures_add_memory(Sheet *sheet, const View *view, const Memory *memory);
/* With a mark such as "~", a time of 0 is unknown. */
void figures_add_marked_time(Sheet *sheet, const char *key, const char *mark, double ns);
/* `waits`, `blocked`, `blocked_mean` and `blocked_max`, if there were any waits. */
void figures_add_waited(Sheet *sheet, Waited waited);
/* All that a row has; nothing but a count of 0 for code that never ran. */
void figures_add_row(Sheet *sheet, const View *view, const Row *row);
/* The text `histogram`: for each bucket its middle in nanoseconds and its weight. */
void figures_add_histogram(Sheet *sheet, const Times *times);

/* Rows for the time and the memory that belong to no code, ranked from `rank` on. */
void figures_add_outside(Sheet *sheet, const View *view, size_t rank);
