/* What reports say about threads and their waits. */
#pragma once

#include "base/buffer.h"
#include "profile/view.h"
#include "report/table.h"

/* --blocking: by line, with what ended the waits, and by channel. */
void text_blocking(const View *view, const Terminal *terminal, size_t most);
/* For --threads: their lives by origin, those that are left, and those that died. */
void text_thread_groups(const View *view, const Terminal *terminal, size_t most);

/* The variable that an instruction put its new channel in, or NULL. A line may make several. */
const char *threads_channel_name(const Profile *profile, uint32_t instruction);

/* A sentence for the wait that takes most of the run, and for the place where most threads queue.
 */
void threads_name_bottleneck(const View *view, Sentences *notes);
/* A sentence each for threads that leaked, and for threads that died. */
void threads_warn(const View *view, Sentences *warnings);
