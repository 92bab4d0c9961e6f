/* The memory part of `cost diff`. Each does nothing unless both profiles have memory. */
#pragma once

#include "profile/diff.h"
#include "report/terminal.h"

#include <jansson.h>

void text_growth(const Diff *diff, const Terminal *terminal, size_t most);
void json_add_growth(const Diff *diff, json_t *document);
