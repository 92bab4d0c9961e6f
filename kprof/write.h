/* kprof's own formats. The stacks have theirs in report/stacks.h. */
#pragma once

#include "kprof/profile.h"
#include "report/document.h"

/* Lists the `top` costliest symbols, or all for 0. */
void write_text(const KernelProfile *profile, size_t top, FILE *out);
void write_json(const KernelProfile *profile, DocumentHeader header, FILE *out);
