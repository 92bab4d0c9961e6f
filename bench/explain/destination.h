/* The files that -o names, and their formats. */
#pragma once

#include "base/file.h"
#include "base/vec.h"
#include "report/format.h"

typedef struct Destination {
    const char *path; /* "-" for standard output */
    Format format;
} Destination;

typedef VEC(Destination) Destinations;

/*
 * Before the run: gives each its format, by `format_name` if that is not NULL, else by its ending.
 * With none, it adds standard output. Exits if a format is not allowed or a file cannot be written.
 */
void destinations_check(Destinations *destinations, const char *command, const char *format_name,
                        FormatSet allowed);
bool destination_is_standard_output(const Destination *destination);

/* As output_begin and output_commit, but standard output is written directly, as a terminal. */
FILE *destination_begin(const Destination *destination, OutputFile *file);
bool destination_commit(const Destination *destination, OutputFile *file, Error *error);
