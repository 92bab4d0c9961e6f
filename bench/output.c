#include "bench/output.h"

#include "base/cli.h"
#include "base/file.h"
#include "base/signals.h"
#include "report/format.h"

#include <stdlib.h>
#include <string.h>

BenchOutput bench_output_begin(const char *name, int argc, char **argv)
{
    return (BenchOutput){.name = name, .command = document_command(name, argc - 1, argv + 1)};
}

void bench_output_check(const BenchOutput *output)
{
    Format format = FORMAT_JSON;
    Error error;
    if (!output->path)
        return;
    if (format_choose(NULL, output->path, ~0U, &format, &error) && format != FORMAT_JSON &&
        *path_ending(output->path))
        cli_usage_error(output->name, "%s: the result is saved as JSON, not as %s", output->path,
                        format_name(format));
    if (!file_check_writable(output->path, &error))
        exit(cli_fail(output->name, "%s", error.text));
}

bool bench_output_wants_report(const BenchOutput *output)
{
    return !output->path || strcmp(output->path, "-") != 0;
}

json_t *bench_output_document(const BenchOutput *output, const char *format, Clock *clock,
                              double floor_ns)
{
    json_t *document =
        document_new(&(DocumentHeader){.format = format,
                                       .version = 1,
                                       .command = output->command,
                                       .clock = clock ? clock_name(clock) : NULL,
                                       .resolution_ns = clock ? clock_resolution_ns(clock) : 0,
                                       .floor_ns = floor_ns});
    document_set_flag(document, "partial", signals_stop());
    return document;
}

int bench_output_end(BenchOutput *output, json_t *document)
{
    Error error;
    bool saved = true;
    if (output->path) {
        OutputFile file;
        document_write(document, output_begin(&file));
        saved = output_commit(&file, output->path, &error);
    }
    json_decref(document);
    if (!saved)
        return bench_output_fail(output, &error);
    free(output->command);
    return STATUS_OK;
}

int bench_output_fail(BenchOutput *output, const Error *error)
{
    free(output->command);
    return cli_fail(output->name, "%s", error->text);
}
