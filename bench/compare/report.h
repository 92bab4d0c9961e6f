/* A comparison as text, as JSON and as an exit status. */
#pragma once

#include "bench/compare/compare.h"
#include "report/table.h"

/* By Statistic; ends with NULL. */
extern const char *const statistic_names[];

/* Two cells: the value, and the reach of its interval. */
void compare_add_estimate(Table *table, SideEstimate estimate, const char *unit);
void compare_write(const ResultComparison *comparison, const SavedResult *older,
                   const SavedResult *newer, const Terminal *terminal);
void compare_save(const ResultComparison *comparison, const SavedResult *older,
                  const SavedResult *newer, json_t *document);
/* Fails, and names them on standard error, if rows are surely worse by more than that fraction. */
ExitStatus compare_gate(const ResultComparison *comparison, const char *command, double most);
