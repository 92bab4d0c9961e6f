#include "report/chart_layout.h"

enum { FEWEST_INTERVALS = 3, MOST_INTERVALS = 10, LABEL_GAP = 3 };

typedef Axis AxisMaker(Range range, unsigned intervals);

/* With as many ticks as there is room to label. */
static Axis horizontal_axis(AxisMaker *make, Range range, ChartRoom room)
{
    unsigned intervals = MOST_INTERVALS;
    Axis axis = make(range, intervals);
    while (intervals > FEWEST_INTERVALS &&
           axis.tick_count * (axis_label_width(&axis) + LABEL_GAP) > room.characters)
        axis = make(range, --intervals);
    return axis;
}

static Range value_range(const Chart *chart)
{
    Range range = EMPTY_RANGE;
    for (const ChartSeries *s = chart->series; s < chart->series + chart->series_count; s++) {
        range_add(&range, s->y, s->count);
        if (s->low && s->high) {
            range_add(&range, s->low, s->count);
            range_add(&range, s->high, s->count);
        }
    }
    if (chart->zero_origin && !chart->log_values)
        range_add(&range, &(double){0}, 1);
    return range;
}

static Range x_range(const Chart *chart)
{
    Range range = EMPTY_RANGE;
    for (const ChartSeries *s = chart->series; s < chart->series + chart->series_count; s++)
        if (s->x)
            range_add(&range, s->x, s->count);
        else if (s->count > 0)
            range_add(&range, (double[]){0, (double)(s->count - 1)}, 2);
    if (chart->zero_origin && !chart->log_x)
        range_add(&range, &(double){0}, 1);
    return range;
}

static unsigned wanted_bins(const Chart *chart, ChartRoom room)
{
    double values = 0;
    for (size_t i = 0; i < chart->series_count; i++)
        values = fmax(values, (double)chart->series[i].count);
    double most = floor(room.bars / fmax((double)chart->series_count, 1));
    double wanted = chart->bins ? chart->bins : fmin(fmax(4 * sqrt(values), 12), 120);
    return (unsigned)fmax(fmin(wanted, most), 2);
}

/* Bins of a round width from a round value, so that whole numbers fill them evenly. */
static void choose_linear_bins(ChartLayout *layout, Range range, ChartRoom room)
{
    unsigned wanted = wanted_bins(layout->chart, room);
    range = range_widened(range);
    double width = round_step((range.high - range.low) / (wanted - 0.999));
    width = range.whole ? fmax(width, 1) : width;
    double first = floor(range.low / width + 1e-9), end = floor(range.high / width + 1e-9) + 1;
    layout->bin_count = (size_t)(end - first);
    range.low = first * width;
    range.high = end * width;
    layout->x = horizontal_axis(axis_exact, range, room);
    SAY(&layout->notes, "Each bin is %s wide.", units_number(width, 6).text);
}

static void choose_log_bins(ChartLayout *layout, Range range, ChartRoom room)
{
    layout->x = horizontal_axis(axis_log, range, room);
    size_t wanted = wanted_bins(layout->chart, room);
    size_t decades = (size_t)(layout->x.high - layout->x.low);
    layout->bin_count = wanted > decades ? wanted - wanted % decades : wanted;
}

static void count_bins(ChartLayout *layout)
{
    const Chart *chart = layout->chart;
    size_t bins = layout->bin_count;
    layout->counts = NEW_ARRAY(double, bins * chart->series_count + 1);
    for (size_t s = 0; s < chart->series_count; s++)
        for (size_t i = 0; i < chart->series[s].count; i++) {
            double position = axis_position(&layout->x, chart->series[s].y[i]);
            size_t bin = (size_t)(position * (double)bins + 1e-9);
            layout->counts[s * bins + (bin < bins ? bin : bins - 1)]++;
        }
}

static void lay_out_histogram(ChartLayout *layout, Range values, ChartRoom room)
{
    const Chart *chart = layout->chart;
    if (chart->log_values)
        choose_log_bins(layout, values, room);
    else
        choose_linear_bins(layout, values, room);
    count_bins(layout);
    Range counts = {0, 1, 1, true};
    range_add(&counts, layout->counts, layout->bin_count * chart->series_count);
    if (chart->log_counts) {
        counts.low = 1;
        layout->y = axis_log(counts, room.y_intervals);
        layout->y.low = log10(0.5); /* so that a count of one has a height */
    } else {
        layout->y = axis_rounded(counts, room.y_intervals);
    }
    layout->x_label = layout->y_label;
    layout->y_label = "Count";
}

static void note_values_without_log(ChartLayout *layout)
{
    const Chart *chart = layout->chart;
    uint64_t count = 0;
    for (size_t s = 0; s < chart->series_count; s++)
        for (size_t i = 0; i < chart->series[s].count; i++)
            count += chart->series[s].y[i] <= 0;
    if (count > 0)
        SAY(&layout->notes, "%s of zero or less %s drawn at the low end of the log axis.",
            units_count(count).text, count == 1 ? "is" : "are");
}

ChartLayout chart_lay_out(const Chart *chart, ChartRoom room)
{
    ChartLayout layout = {.chart = chart,
                          .x_label = chart->x_label ? chart->x_label : "",
                          .y_label = chart->value_label ? chart->value_label : ""};
    room.y_intervals = room.y_intervals < FEWEST_INTERVALS ? FEWEST_INTERVALS : room.y_intervals;
    Range values = value_range(chart);
    if (chart->kind == CHART_HISTOGRAM) {
        lay_out_histogram(&layout, values, room);
    } else {
        layout.y = (chart->log_values ? axis_log : axis_rounded)(values, room.y_intervals);
        layout.x = horizontal_axis(chart->log_x ? axis_log : axis_tight, x_range(chart), room);
    }
    if (chart->note)
        SAY(&layout.notes, "%s", chart->note);
    if (chart->log_values)
        note_values_without_log(&layout);
    return layout;
}

void chart_layout_free(ChartLayout *layout)
{
    sentences_free(layout->notes);
    free(layout->counts);
}

static size_t cell_of(const Axis *axis, double value, size_t cells)
{
    return (size_t)(axis_position(axis, value) * (double)(cells - 1) + 0.5);
}

static void add_point(ChartPoints *points, const ChartSeries *series, size_t i)
{
    VEC_PUSH(points, (ChartPoint){chart_x(series, i), series->y[i], i});
}

static ChartPoints thin_dots(const ChartLayout *layout, const ChartSeries *series, size_t columns,
                             size_t rows)
{
    size_t least = 0, greatest = 0;
    for (size_t i = 1; i < series->count; i++) {
        least = series->y[i] < series->y[least] ? i : least;
        greatest = series->y[i] > series->y[greatest] ? i : greatest;
    }
    ChartPoints points = {0};
    bool *taken = NEW_ARRAY(bool, columns *rows);
    for (size_t i = 0; i < series->count; i++) {
        size_t cell = cell_of(&layout->y, series->y[i], rows) * columns +
                      cell_of(&layout->x, chart_x(series, i), columns);
        if (!taken[cell] || i == least || i == greatest)
            add_point(&points, series, i);
        taken[cell] = true;
    }
    free(taken);
    return points;
}

static ChartPoints thin_line(const ChartLayout *layout, const ChartSeries *series, size_t columns)
{
    ChartPoints points = {0};
    for (size_t first = 0, end = 0; first < series->count; first = end) {
        size_t column = cell_of(&layout->x, chart_x(series, first), columns);
        size_t least = first, greatest = first;
        for (end = first + 1;
             end < series->count && cell_of(&layout->x, chart_x(series, end), columns) == column;
             end++) {
            least = series->y[end] < series->y[least] ? end : least;
            greatest = series->y[end] > series->y[greatest] ? end : greatest;
        }
        size_t kept[] = {first, least < greatest ? least : greatest,
                         least < greatest ? greatest : least, end - 1};
        for (size_t i = 0; i < COUNT_OF(kept); i++)
            if (i == 0 || kept[i] != kept[i - 1])
                add_point(&points, series, kept[i]);
    }
    return points;
}

ChartPoints chart_points(const ChartLayout *layout, const ChartSeries *series, size_t columns,
                         size_t rows)
{
    enum { FEW = 2000 };
    if (series->count > FEW)
        return layout->chart->kind == CHART_LINES ? thin_line(layout, series, columns)
                                                  : thin_dots(layout, series, columns, rows);
    ChartPoints points = {0};
    for (size_t i = 0; i < series->count; i++)
        add_point(&points, series, i);
    return points;
}

ChartBar chart_bar(const ChartLayout *layout, size_t series, size_t bin)
{
    size_t per_bin = layout->chart->series_count, slot = bin * per_bin + series;
    double slots = (double)(layout->bin_count * per_bin);
    return (ChartBar){(double)slot / slots, (double)(slot + 1) / slots,
                      layout->counts[series * layout->bin_count + bin]};
}

ChartColour chart_colour(const Chart *chart, size_t series)
{
    ChartColour colour = chart->series[series].colour;
    return colour != COLOUR_AUTO ? colour : (ChartColour)(COLOUR_BLUE + series % COLOUR_GREY);
}
