#include "cost/options.h"

#include <string.h>
#include <unistd.h>

bool report_option(ReportOptions *options, const Cli *cli)
{
    ViewOptions *view = &options->view;
    switch (cli->option->id) {
    case 's':
        view->listing = true;
        break;
    case 'f':
        VEC_PUSH(&view->files, cli->value);
        break;
    case 'm':
        VEC_PUSH(&view->modules, cli->value);
        break;
    case 'o':
        VEC_PUSH(&options->outputs, (Destination){.path = cli->value});
        break;
    case OPTION_FORMAT:
        options->format_name = cli->value;
        break;
    case OPTION_FUNCTION:
        VEC_PUSH(&view->functions, cli->value);
        break;
    case OPTION_TOP:
        view->top = (size_t)cli_integer(cli, 1, INT32_MAX);
        break;
    case OPTION_SORT:
        view->sort = (SortKey)cli_choice(cli, sort_key_names);
        view->has_sort = true;
        break;
    case OPTION_BY:
        view->csv_rows = (RowKind)cli_choice(cli, row_kind_names);
        break;
    case OPTION_CALLERS:
        view->callers = true;
        break;
    case OPTION_THREADS:
        view->threads = true;
        break;
    case OPTION_BLOCKING:
        view->blocking = true;
        break;
    case OPTION_MEMORY:
        view->memory = true;
        break;
    case OPTION_COVERAGE:
        view->coverage = true;
        break;
    case OPTION_NO_INSTRUCTIONS:
        view->listing = view->lines_alone = true;
        break;
    case OPTION_PERCENTILES:
        view->percentiles = true;
        break;
    default:
        return false;
    }
    return true;
}

bool report_options_finish(ReportOptions *options, const char *command, FormatSet offered)
{
    const ViewOptions *view = &options->view;
    if (view->has_sort && view->sort >= SORT_ALLOCATIONS && view->sort <= SORT_PEAK &&
        !view->memory)
        cli_usage_error(command, "--sort %s needs --memory", sort_key_names[view->sort]);
    destinations_default(&options->outputs);
    VEC_EACH (output, &options->outputs) {
        destination_choose_format(output, command, options->format_name, offered);
        if (output->format == FORMAT_PPROF && destination_is_standard(output) &&
            isatty(STDOUT_FILENO))
            cli_usage_error(command, "pprof is not for a terminal: name a file with -o");
    }
    VEC_EACH (output, &options->outputs) {
        Error error;
        if (!file_check_writable(output->path, &error)) {
            cli_fail(command, "%s", error.text);
            return false;
        }
    }
    return true;
}

void report_options_free(ReportOptions *options)
{
    VEC_FREE(&options->view.files);
    VEC_FREE(&options->view.modules);
    VEC_FREE(&options->view.functions);
    VEC_FREE(&options->outputs);
}
