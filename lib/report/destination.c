#include "report/destination.h"

#include "base/cli.h"

#include <string.h>

bool destination_is_standard(const Destination *destination)
{
    return strcmp(destination->path, "-") == 0;
}

Destination destination_for_snapshot(const Destination *destination)
{
    return destination_is_standard(destination) ? (Destination){"-", FORMAT_TEXT, true}
                                                : *destination;
}

void destinations_default(Destinations *destinations)
{
    if (destinations->count == 0)
        VEC_PUSH(destinations, (Destination){.path = "-"});
}

void destination_choose_format(Destination *destination, const char *command,
                               const char *format_name, FormatSet allowed)
{
    Error error;
    if (!format_choose(format_name, destination->path, allowed, &destination->format, &error))
        cli_usage_error(command, "%s", error.text);
}

bool destinations_prepare(Destinations *destinations, const char *command, const char *format_name,
                          FormatSet allowed, Error *error)
{
    destinations_default(destinations);
    VEC_EACH (destination, destinations) {
        destination_choose_format(destination, command, format_name, allowed);
        if (!file_check_writable(destination->path, error))
            return false;
    }
    return true;
}

FILE *destination_begin(const Destination *destination, OutputFile *file)
{
    if (!destination_is_standard(destination))
        return output_begin(file);
    return destination->is_aside ? stderr : stdout;
}

bool destination_commit(const Destination *destination, const char *command, OutputFile *file)
{
    Error error;
    if (destination_is_standard(destination) || output_commit(file, destination->path, &error))
        return true;
    cli_fail(command, "%s", error.text);
    return false;
}
