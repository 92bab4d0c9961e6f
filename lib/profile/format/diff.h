/* What `cost diff` prints. Errors are left in the stream. */
#pragma once

#include "profile/diff.h"

#include <stdio.h>

void write_diff_text(const Diff *diff, FILE *out);
void write_diff_json(const Diff *diff, FILE *out);

/* Why the new version fails a gate of `percent`, with the lines that grew; nothing if it passes. */
Sentences diff_gate_failures(const Diff *diff, double percent);
