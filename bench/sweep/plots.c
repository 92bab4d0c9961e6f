/* A sweep's charts. */
#include "bench/sweep/sweep.h"

#include <math.h>

/* More lines than this cannot be told apart. */
enum { MOST_CURVES = 6 };

#define TEXT_IN(arena, ...) move_text(arena, xsprintf(__VA_ARGS__))

static const char *move_text(Arena *arena, char *text)
{
    const char *kept = arena_strdup(arena, text);
    free(text);
    return kept;
}

typedef struct SeriesDraft {
    double *x, *y, *low, *high, *areas;
    const char **labels, **tips;
} SeriesDraft;

static SeriesDraft draft_for(size_t points, Arena *arena)
{
    double *numbers = arena_alloc(arena, 5 * points * sizeof(double));
    const char **texts = (const char **)arena_alloc(arena, 2 * points * sizeof(char *));
    return (SeriesDraft){
        numbers, numbers + points, numbers + 2 * points, numbers + 3 * points, numbers + 4 * points,
        texts,   texts + points};
}

typedef enum Standing {
    STANDING_SEARCHED,
    STANDING_UNFIT,
    STANDING_OTHER,
    STANDING_BASELINE,
    STANDING_RECOMMENDED,
    STANDING_COUNT
} Standing;

static Standing standing_of(const Sweep *sweep, const Setting *setting)
{
    return setting == sweep->recommended ? STANDING_RECOMMENDED
           : setting == sweep->baseline  ? STANDING_BASELINE
           : setting->objection          ? STANDING_UNFIT
                                         : STANDING_OTHER;
}

static Figure figure_of(const Setting *setting, SweepMetric metric)
{
    return metric_figure(metric, setting->estimates[metric].median);
}

static double greatest(const Sweep *sweep, SweepMetric metric)
{
    double most = 0;
    VEC_EACH (setting, &sweep->settings)
        most = fmax(most, setting->estimates[metric].median);
    VEC_EACH (setting, &sweep->searched)
        most = fmax(most, setting->estimates[metric].median);
    return most;
}

static ChartSeries place_settings(const Sweep *sweep, Standing standing, double unit, Arena *arena)
{
    static const ChartSeries looks[STANDING_COUNT] = {
        [STANDING_SEARCHED] = {"searched", .colour = COLOUR_FAINT},
        [STANDING_UNFIT] = {"not advisable", .colour = COLOUR_RED},
        [STANDING_OTHER] = {"other", .colour = COLOUR_YELLOW},
        [STANDING_BASELINE] = {"baseline", .colour = COLOUR_BLUE},
        [STANDING_RECOMMENDED] = {"recommended", .colour = COLOUR_GREEN}};
    bool is_judged = standing != STANDING_SEARCHED;
    const Settings *settings = is_judged ? &sweep->settings : &sweep->searched;
    SeriesDraft draft = draft_for(settings->count + 1, arena);
    ChartSeries series = looks[standing];
    VEC_EACH (setting, settings) {
        if (setting->rounds.count == 0 || (is_judged && standing_of(sweep, setting) != standing))
            continue;
        const MetricEstimate *estimates = setting->estimates;
        size_t i = series.count++;
        draft.x[i] = estimates[METRIC_THROUGHPUT].median / unit;
        draft.y[i] = estimates[METRIC_P99].median / 1e3;
        draft.low[i] = estimates[METRIC_P99].interval.low / 1e3;
        draft.high[i] = estimates[METRIC_P99].interval.high / 1e3;
        draft.areas[i] = estimates[METRIC_PEAK_HEAP].median / greatest(sweep, METRIC_PEAK_HEAP);
        if (is_judged)
            draft.labels[i] = TEXT_IN(arena, "#%zu", sweep_number_of(sweep, setting));
        draft.tips[i] =
            TEXT_IN(arena, "%s: p99 %s, throughput %s, peak heap %s%s%s", setting->label,
                    figure_of(setting, METRIC_P99).text, figure_of(setting, METRIC_THROUGHPUT).text,
                    figure_of(setting, METRIC_PEAK_HEAP).text, setting->objection ? "; " : "",
                    objection_name(setting->objection));
    }
    series.x = draft.x;
    series.y = draft.y;
    series.areas = draft.areas;
    series.tips = draft.tips;
    series.low = is_judged ? draft.low : NULL;
    series.high = is_judged ? draft.high : NULL;
    series.labels = is_judged ? draft.labels : NULL;
    return series;
}

static Chart trade_off(const Sweep *sweep, ChartSeries *series, Arena *arena)
{
    double most = greatest(sweep, METRIC_THROUGHPUT), unit = most > 1e6   ? 1e6
                                                             : most > 1e3 ? 1e3
                                                                          : 1;
    Chart chart = {.kind = CHART_DOTS,
                   .title = "Throughput, tail latency and memory",
                   .x_label = unit == 1e6   ? "Throughput (millions a second)"
                              : unit == 1e3 ? "Throughput (thousands a second)"
                                            : "Throughput (a second)",
                   .value_label = TEXT_IN(arena, "p99 at %s (us)",
                                          metric_figure(METRIC_THROUGHPUT, sweep->rate).text),
                   .series = series,
                   .log_values = true};
    for (Standing standing = 0; standing < STANDING_COUNT; standing++) {
        series[chart.series_count] = place_settings(sweep, standing, unit, arena);
        chart.series_count += series[chart.series_count].count > 0;
    }
    chart.note = TEXT_IN(arena, "A disc's area is the peak heap, up to %s.",
                         units_bytes(greatest(sweep, METRIC_PEAK_HEAP)).text);
    return chart;
}

/* The heap takes the same course in every round, unless the program waits for the host. */
static ChartSeries heap_curve(const Setting *setting, Arena *arena)
{
    const Round *round = setting->rounds.at;
    SeriesDraft draft = draft_for(CHECKPOINTS, arena);
    for (size_t i = 0; i < round->checkpoint_count; i++) {
        draft.x[i] = (double)(i * round->stride);
        draft.y[i] = (double)round->heap_bytes[i] / (1 << 20);
        draft.tips[i] =
            TEXT_IN(arena, "%s: %s at observation %s", setting->label,
                    units_bytes(round->heap_bytes[i]).text, units_count(i * round->stride).text);
    }
    return (ChartSeries){
        .x = draft.x, .y = draft.y, .count = round->checkpoint_count, .tips = draft.tips};
}

static ChartSeries utilisation_curve(const Setting *setting, Arena *arena)
{
    SeriesDraft draft = draft_for(UTILISATION_WINDOWS, arena);
    size_t i = 0;
    for (; i < UTILISATION_WINDOWS && !isnan(setting->utilisation[i]); i++) {
        draft.x[i] = utilisation_window_ns(i) / 1e3;
        draft.y[i] = 100 * setting->utilisation[i];
        draft.tips[i] = TEXT_IN(arena, "%s: at least %s of any %s", setting->label,
                                units_percent(setting->utilisation[i]).text,
                                units_time(utilisation_window_ns(i)).text);
    }
    return (ChartSeries){.x = draft.x, .y = draft.y, .count = i, .tips = draft.tips};
}

/* The recommended setting and the baseline are always among them, and keep their colours. */
static Chart curves(const Sweep *sweep, Chart chart, ChartSeries *series,
                    ChartSeries (*curve)(const Setting *, Arena *), Arena *arena)
{
    static const ChartColour others[MOST_CURVES] = {COLOUR_YELLOW, COLOUR_PURPLE, COLOUR_RED,
                                                    COLOUR_CYAN, COLOUR_BROWN};
    size_t other_count = 0, room = MOST_CURVES - 1 - (sweep->recommended != NULL);
    chart.kind = CHART_LINES;
    chart.series = series;
    chart.zero_origin = true;
    VEC_EACH (setting, &sweep->settings) {
        Standing standing = standing_of(sweep, setting);
        if (setting->rounds.count == 0)
            continue;
        if (standing < STANDING_BASELINE && other_count == room) {
            chart.note = "The other settings are left out; the JSON has their curves.";
            continue;
        }
        ChartSeries *line = &series[chart.series_count++];
        *line = curve(setting, arena);
        line->name = TEXT_IN(arena, "#%zu %s", sweep_number_of(sweep, setting), setting->label);
        line->colour = standing == STANDING_RECOMMENDED ? COLOUR_GREEN
                       : standing == STANDING_BASELINE  ? COLOUR_BLUE
                                                        : others[other_count++];
    }
    return chart;
}

Chart sweep_chart(const Sweep *sweep, SweepPlot plot, Arena *arena)
{
    ChartSeries *series = arena_alloc(arena, (MOST_CURVES + STANDING_COUNT) * sizeof *series);
    if (plot == PLOT_TRADE_OFF)
        return trade_off(sweep, series, arena);
    if (plot == PLOT_HEAP)
        return curves(sweep,
                      (Chart){.title = "The heap",
                              .x_label = "Observation",
                              .value_label = "In objects (MB)"},
                      series, heap_curve, arena);
    return curves(sweep,
                  (Chart){.title = "Minimum mutator utilisation",
                          .x_label = "Window (us)",
                          .value_label = "Left to the program (%)",
                          .log_x = true},
                  series, utilisation_curve, arena);
}
