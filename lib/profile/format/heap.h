/* What the text report says about who holds the memory, and which calls allocate it. */
#pragma once

#include "profile/view.h"
#include "report/terminal.h"

/* Holders by type, with their paths, and then cycles by line. */
void text_holders(const View *view, const Terminal *terminal, size_t most);
/* For the functions under which most is allocated, who called them. */
void text_allocating_callers(const View *view, const Terminal *terminal, size_t most);
