/*
 * Keeps an output from replacing a file that the command, or its program, has used. Files are told
 * apart by device and inode, so no other spelling or link gets past it. There is one record for the
 * process, and it stays empty until an output is planned.
 */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* file_check_writable calls this, so a command checks its outputs before it reads anything. */
void overwrite_plan(const char *output);

/* file_read protects what it reads. Call one of these for a file that is opened in another way. */
void overwrite_protect(const struct stat *file);
void overwrite_protect_path(const char *path);
/* Once we have written a file, it is an output, whichever file had its inode before. */
void overwrite_allow(const char *path);

/* False, with a message, if the output would replace a protected file. file_write asks this. */
bool overwrite_check(const char *output, Error *error);
/* The same for every planned output. Ask before a long run, so that no work is lost. */
bool overwrite_check_plans(Error *error);
