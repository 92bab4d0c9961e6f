#include "bench/explain/destination.h"

#include "base/cli.h"
#include "base/file.h"

#include <string.h>

bool destination_is_standard_output(const Destination *destination)
{
    return strcmp(destination->path, "-") == 0;
}

void destinations_check(Destinations *destinations, const char *command, const char *format_name,
                        FormatSet allowed)
{
    Error error;
    if (destinations->count == 0)
        VEC_PUSH(destinations, (Destination){.path = "-"});
    VEC_EACH (destination, destinations) {
        if (!format_choose(format_name, destination->path, allowed, &destination->format, &error))
            cli_usage_error(command, "%s", error.text);
        if (!file_check_writable(destination->path, &error))
            exit(cli_fail(command, "%s", error.text));
    }
}

FILE *destination_begin(const Destination *destination, OutputFile *file)
{
    return destination_is_standard_output(destination) ? stdout : output_begin(file);
}

bool destination_commit(const Destination *destination, OutputFile *file, Error *error)
{
    return destination_is_standard_output(destination) ||
           output_commit(file, destination->path, error);
}
