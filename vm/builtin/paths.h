/* What can be done to a file by its name. A failure sets the process's error. */
#pragma once

#include "builtin/file.h"

File *name_open(Process *process, const char *path, uint32_t mode);
File *name_create(Process *process, const char *path, uint32_t mode, uint32_t permissions);
bool name_remove(Process *process, const char *path);
bool name_status(Process *process, const char *path, Status *status);
bool name_change(Process *process, const char *path, const Status *changes);
bool name_enter(Process *process, const char *path);
/* All the entries of an open folder. */
bool folder_list(Process *process, const File *folder, Listing *listing);
