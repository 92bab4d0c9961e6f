/* plot: draws observations on the terminal, in SVG or in grap. */
#include "base/cli.h"
#include "base/file.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "base/stats.h"
#include "bench/plot/observations.h"
#include "bench/plot/outliers.h"
#include "report/format.h"
#include "report/table.h"
#include "report/units.h"

#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: plot [OPTION...] [FILE...]\n"
    "Draws observation lines, as 'bench -o' prints them, or plain numbers in rows or\n"
    "columns. It reads standard input if no FILE is named. All series share one plot.\n"
    "\n"
    "  -o, --outliers     remove a layer of values beyond two standard deviations;\n"
    "                     repeat it for more layers\n"
    "  -p, --style STYLE  1l for lines, 1d for dots, 1h for a histogram; 2l and 2d take\n"
    "                     the first series as x (default: as the label says, or 1l)\n"
    "  -z, --zero         make the origin part of the plot\n"
    "  -l, --log          put the values on a logarithmic axis\n"
    "      --log-counts   likewise a histogram's counts\n"
    "      --bins N       give a histogram at most N bins\n"
    "  -t, --title TEXT   the title (default: the name of the series)\n"
    "  -g, --grap         write grap, for troff\n"
    "      --svg          write SVG\n"
    "      --format F     text, svg or grap\n"
    "      --output FILE  write to FILE, in the format that its ending names\n"
    "      --width N      columns of text (default: the terminal's)\n"
    "      --height N     rows of the plotting area\n"
    "  -h, --help         show this text\n"
    "      --version      show the version\n"
    "\n"
    "Examples:\n"
    "  bench -o >x; bgrep BASE x | plot\n"
    "  bgrep BASE x | plot -p 1h -o -z        a histogram, less one layer of outliers\n"
    "  plot --log --output both.svg old new   two files in one plot\n";

enum {
    OPTION_LOG_COUNTS = CLI_LONG_ONLY,
    OPTION_BINS,
    OPTION_SVG,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_WIDTH,
    OPTION_HEIGHT,
};

static const CliOption options[] = {{'o', "outliers", NULL},
                                    {'p', "style", "STYLE"},
                                    {'z', "zero", NULL},
                                    {'l', "log", NULL},
                                    {OPTION_LOG_COUNTS, "log-counts", NULL},
                                    {OPTION_BINS, "bins", "N"},
                                    {'t', "title", "TEXT"},
                                    {'g', "grap", NULL},
                                    {OPTION_SVG, "svg", NULL},
                                    {OPTION_FORMAT, "format", "F"},
                                    {OPTION_OUTPUT, "output", "FILE"},
                                    {OPTION_WIDTH, "width", "N"},
                                    {OPTION_HEIGHT, "height", "N"},
                                    {0}};

typedef struct Plot {
    Chart chart;
    bool styled; /* chart.kind was asked for */
    bool paired; /* the first series is the others' x */
    unsigned layers;
    const char *format_name, *output;
    Format format;
    int width, height;

    Observations observations;
    ChartSeries *drawn;
    const char *unit;
    VEC(const char *) remarks; /* in the observations' arena, as are all other strings */
} Plot;

static void set_style(Plot *plot, const char *style)
{
    plot->paired = strcmp(style, "2l") == 0 || strcmp(style, "2d") == 0;
    plot->styled = true;
    if (plot->paired)
        plot->chart.kind = style[1] == 'l' ? CHART_LINES : CHART_DOTS;
    else if (!observations_style(style, &plot->chart.kind))
        cli_usage_error("plot", "unknown style '%s'; choose from 1l, 1d, 1h, 2l, 2d", style);
}

static void take_option(Plot *plot, const Cli *cli)
{
    switch (cli->option->id) {
    case 'o':
        plot->layers++;
        break;
    case 'p':
        set_style(plot, cli->value);
        break;
    case 'z':
        plot->chart.zero_origin = true;
        break;
    case 'l':
        plot->chart.log_values = true;
        break;
    case OPTION_LOG_COUNTS:
        plot->chart.log_counts = true;
        break;
    case OPTION_BINS:
        plot->chart.bins = (unsigned)cli_integer(cli, 2, 1000);
        break;
    case 't':
        plot->chart.title = cli->value;
        break;
    case OPTION_OUTPUT:
        plot->output = cli->value;
        break;
    case OPTION_WIDTH:
        plot->width = (int)cli_integer(cli, 30, 1000);
        break;
    case OPTION_HEIGHT:
        plot->height = (int)cli_integer(cli, 4, 500);
        break;
    default: /* --format, or an option that is a format's name */
        plot->format_name = cli->value ? cli->value : cli->option->name;
    }
}

PRINTF_LIKE(2, 3) static const char *text_of(Plot *plot, const char *format, ...)
{
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *kept = arena_strdup(&plot->observations.arena, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

/* Gives the series from `first` on names that tell them from all others. */
static void name_series(Plot *plot, size_t first, const char *file)
{
    size_t count = plot->observations.series.count - first;
    for (size_t i = 0; i < count; i++) {
        Series *series = &plot->observations.series.at[first + i];
        if (!*series->name && count > 1)
            series->name = text_of(plot, "series %zu", i + 1);
        if (file)
            series->name = *series->name ? text_of(plot, "%s: %s", file, series->name) : file;
    }
}

static bool read_file(Plot *plot, const char *path, bool one_of_several, Error *error)
{
    Buffer bytes = {0};
    size_t first = plot->observations.series.count;
    bool read = file_read_operand(path, OBSERVATIONS_MAX_BYTES, &bytes, error) &&
                observations_parse(&plot->observations, file_operand_name(path),
                                   buffer_text(&bytes), bytes.length, error);
    buffer_free(&bytes);
    if (!read)
        return false;
    observations_warn(&plot->observations, "plot", file_operand_name(path));
    name_series(plot, first, one_of_several ? path : NULL);
    return true;
}

/* Plain numbers are taken to be in the unit of the others. */
static bool label_chart(Plot *plot, Error *error)
{
    Series *all = plot->observations.series.at, *first = all + plot->paired, *labelled = first;
    size_t count = plot->observations.series.count;
    if (count == plot->paired)
        return error_set(error, "styles 2l and 2d need a column of x and at least one of y");
    for (Series *series = first; series < all + count; series++) {
        labelled = *labelled->unit ? labelled : series;
        if (*series->unit && !series_convert(series, labelled->unit))
            return error_set(error, "'%s' is in %s and '%s' in %s, so they cannot share an axis",
                             labelled->name, labelled->unit, series->name, series->unit);
        if (plot->paired && series->values.count != all->values.count)
            return error_set(error, "'%s' has %zu values, but x has %zu", series->name,
                             series->values.count, all->values.count);
    }
    Chart *chart = &plot->chart;
    plot->unit = labelled->unit;
    chart->series_count = count - plot->paired;
    chart->kind = plot->styled ? chart->kind : first->kind;
    chart->x_label = plot->paired ? all->name : first->x_label;
    chart->value_label =
        *plot->unit ? text_of(plot, "%s (%s)", labelled->y_label, plot->unit) : labelled->y_label;
    if (!chart->title && chart->series_count == 1)
        chart->title = first->name;
    return true;
}

static const char *with_unit(Plot *plot, double value)
{
    return text_of(plot, "%s%s%s", units_number(value, 4).text, *plot->unit ? " " : "", plot->unit);
}

/* What is left keeps its place along x. Returns those places. */
static double *remove_outliers(Plot *plot, Series *series, const double *x)
{
    double *places = NEW_ARRAY(double, series->values.count);
    for (size_t i = 0; i < series->values.count; i++)
        places[i] = x ? x[i] : (double)i;
    for (unsigned i = 1; i <= plot->layers; i++) {
        OutlierLayer layer = outliers_remove(series->values.at, places, series->values.count);
        VEC_PUSH(&plot->remarks,
                 text_of(plot, "%s%sremoved %s outlier%s of %s values, outside %s to %s (layer %u)",
                         series->name, *series->name ? ": " : "", units_count(layer.removed).text,
                         units_plural(layer.removed), units_count(series->values.count).text,
                         with_unit(plot, layer.low), with_unit(plot, layer.high), i));
        series->values.count -= layer.removed;
    }
    return places;
}

static void choose_points(Plot *plot)
{
    Series *all = plot->observations.series.at;
    plot->chart.series = plot->drawn = NEW_ARRAY(ChartSeries, plot->chart.series_count);
    for (size_t i = 0; i < plot->chart.series_count; i++) {
        Series *series = &all[plot->paired + i];
        const double *x = plot->paired ? all->values.at : NULL;
        if (plot->layers > 0)
            x = remove_outliers(plot, series, x);
        plot->drawn[i] = (ChartSeries){
            .name = series->name, .x = x, .y = series->values.at, .count = series->values.count};
    }
}

static void write_summary(Plot *plot, const Terminal *terminal)
{
    static const char *const headings[] = {"n", "mean", "min", "max", "stddev"};
    Table table = {0};
    bool several = plot->chart.series_count > 1;
    if (several)
        table_column(&table, "", ALIGN_LEFT_CUT);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, headings[i], ALIGN_RIGHT);
    for (const ChartSeries *s = plot->drawn; s < plot->drawn + plot->chart.series_count; s++) {
        Stats stats = stats_of(s->y, s->count);
        if (several)
            table_text(&table, s->name);
        table_count(&table, s->count);
        table_text(&table, with_unit(plot, stats.mean));
        table_text(&table, with_unit(plot, stats.min));
        table_text(&table, with_unit(plot, stats.max));
        table_text(&table, with_unit(plot, stats_stddev(&stats)));
    }
    table_write_text(&table, terminal);
    table_free(&table);
}

static void write_plot(Plot *plot, FILE *out)
{
    enum { SUMMARY_LINES = 3 };
    Terminal terminal = terminal_of(plot->format == FORMAT_TEXT ? out : stderr);
    terminal.width = plot->width ? plot->width : terminal.width;
    terminal.height -= terminal.is_tty ? SUMMARY_LINES : -SUMMARY_LINES / 2;
    if (plot->format == FORMAT_SVG) {
        chart_write_svg(&plot->chart, out);
    } else if (plot->format == FORMAT_GRAP) {
        chart_write_grap(&plot->chart, out);
    } else {
        chart_write_text(&plot->chart, &terminal, plot->height);
        write_summary(plot, &terminal);
    }
    for (size_t i = 0; i < plot->remarks.count; i++)
        terminal_paragraph(&terminal, plot->remarks.at[i]);
}

static bool run(Plot *plot, char *const *paths, int path_count, Error *error)
{
    if (plot->output && !file_check_writable(plot->output, error))
        return false;
    for (int i = 0; i < path_count || i == 0; i++)
        if (!read_file(plot, path_count ? paths[i] : "-", path_count > 1, error))
            return false;
    if (!overwrite_check_plans(error) || !label_chart(plot, error))
        return false;
    choose_points(plot);
    OutputFile file;
    write_plot(plot, plot->output ? output_begin(&file) : stdout);
    return !plot->output || output_commit(&file, plot->output, error);
}

static void plot_free(Plot *plot)
{
    for (size_t i = 0; plot->drawn && plot->layers > 0 && i < plot->chart.series_count; i++)
        free((double *)plot->drawn[i].x);
    free(plot->drawn);
    VEC_FREE(&plot->remarks);
    observations_free(&plot->observations);
}

int main(int argc, char **argv)
{
    signals_begin();
    Plot plot = {0};
    Error error;
    Cli cli = cli_begin("plot", help, options, argc, argv);
    while (cli_next(&cli))
        take_option(&plot, &cli);
    FormatSet formats = FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_SVG) | FORMAT_BIT(FORMAT_GRAP);
    if (!format_choose(plot.format_name, plot.output, formats, &plot.format, &error))
        cli_usage_error("plot", "%s", error.text);
    if (cli.operand_count == 0 && isatty(STDIN_FILENO))
        cli_usage_error("plot", "name a file, or pipe observations in");
    if (plot.chart.zero_origin && plot.chart.log_values)
        cli_usage_error("plot", "a log axis has no zero: drop --zero or --log");
    bool done = run(&plot, cli.operands, cli.operand_count, &error);
    plot_free(&plot);
    return cli_finish("plot", (int)(done ? STATUS_OK : cli_fail("plot", "%s", error.text)));
}
