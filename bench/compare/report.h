/* A comparison as text, as JSON and as an exit status. */
#pragma once

#include "bench/compare/compare.h"
#include "report/table.h"

/* By Statistic; ends with NULL. */
extern const char *const statistic_names[];

/* Two cells: the value, and the reach of its interval. */
void compare_add_estimate(Table *table, Estimate estimate, const char *unit);
void compare_write(const Comparison *comparison, const Result *older, const Result *newer,
                   const Terminal *terminal);
void compare_save(const Comparison *comparison, const Result *older, const Result *newer,
                  json_t *document);
/* Fails, and names them on standard error, if rows are surely worse by more than that fraction. */
ExitStatus compare_gate(const Comparison *comparison, const char *command, double most);
