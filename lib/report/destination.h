/* The files that -o names, and their formats. `command` heads any message. */
#pragma once

#include "base/file.h"
#include "base/vec.h"
#include "report/format.h"

typedef struct Destination {
    const char *path; /* "-" for standard output */
    Format format;
    bool is_aside; /* standard error stands in for standard output */
} Destination;

typedef VEC(Destination) Destinations;

bool destination_is_standard(const Destination *destination);
/* In a snapshot the program still owns standard output, so text on standard error stands in. */
Destination destination_for_snapshot(const Destination *destination);

/*
 * Before the run, so that no work is lost to a bad path: gives each its format, by `format_name` if
 * that is not NULL, else by its ending. With none, it adds standard output. Exits if a format is
 * not allowed. False if a file cannot be written.
 */
bool destinations_prepare(Destinations *destinations, const char *command, const char *format_name,
                          FormatSet allowed, Error *error);
/* Its first steps, for a command that has more to check. */
void destinations_default(Destinations *destinations);
void destination_choose_format(Destination *destination, const char *command,
                               const char *format_name, FormatSet allowed);

/* As output_begin, but standard output is written directly, since it may be a terminal. */
FILE *destination_begin(const Destination *destination, OutputFile *file);
/* False, with a message on standard error, if the file was not written. */
bool destination_commit(const Destination *destination, const char *command, OutputFile *file);
