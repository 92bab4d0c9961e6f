/* What a report says in sentences, whatever its format. The caller frees each result. */
#pragma once

#include "profile/view.h"

/* The whole time and its parts. */
char *prose_whole(const View *view);
/* The heap's totals, of a profile that has them. */
char *prose_memory(const View *view);
/* What makes the profile less than it seems: it is partial, a source has changed, and so on. */
Sentences prose_warnings(const View *view);
/* What else bears on the figures. */
Sentences prose_notes(const View *view);
/* Where the shares came from. */
char *prose_shares(const View *view);
/* What the times include, and what their marks mean. */
char *prose_times(const View *view);

/* That a function's calls vary wildly, and the command that says why; or both are NULL. */
typedef struct Advice {
    char *finding, *command;
} Advice;

Advice prose_advice(const View *view);
