/* What a report says in sentences, whatever its format. The caller frees each result. */
#pragma once

#include "profile/view.h"

/* The whole time and its parts. */
char *notes_whole(const View *view);
/* The heap's totals, of a profile that has them. */
char *notes_memory(const View *view);
/* What makes the profile less than it seems: it is partial, a source has changed, and so on. */
Sentences notes_warnings(const View *view);
/* What else bears on the figures. */
Sentences notes_caveats(const View *view);
/* Where the shares came from. */
char *notes_shares(const View *view);
/* What the times include, and what their marks mean. */
char *notes_times(const View *view);

/* That a function's calls vary wildly, and the command that says why; or both are NULL. */
typedef struct Advice {
    char *finding, *command;
} Advice;

Advice notes_advice(const View *view);
