/* Reads a table's columns, and leaves out what is not a measurement: text, row numbers, totals. */
#include "base/stats.h"
#include "bench/plot/plain.h"
#include "report/units.h"

#include <math.h>
#include <stdio.h>

typedef struct NumberColumn {
    TextSpan name;
    VEC(double) values;
    Stats stats; /* of the first stats.count values */
    size_t texts, garbled;
    CellPlace first_other; /* the first cell that is neither empty nor a number */
    TextSpan unit;         /* the first cell that names one */
} NumberColumn;

typedef struct NumberColumns {
    LineReader *reader;
    NumberColumn *at;
    size_t count;
    size_t rows_left_out;
    unsigned labels_seen; /* a bit for each Summary whose word has named a row of data */
} NumberColumns;

typedef enum Summary {
    SUMMARY_NONE,
    SUMMARY_SURELY, /* the other words could also name a benchmark */
    SUMMARY_SUM,
    SUMMARY_MEAN,
    SUMMARY_MEDIAN,
    SUMMARY_MIN,
    SUMMARY_MAX,
    SUMMARY_DEVIATION,
    SUMMARY_COUNT
} Summary;

static const char *const summary_words[SUMMARY_COUNT][10] = {
    [SUMMARY_SURELY] = {"total", "totals", "subtotal", "grand total", "overall", "geomean"},
    [SUMMARY_SUM] = {"sum", "all"},
    [SUMMARY_MEAN] = {"mean", "average", "avg"},
    [SUMMARY_MEDIAN] = {"median"},
    [SUMMARY_MIN] = {"min", "minimum"},
    [SUMMARY_MAX] = {"max", "maximum"},
    [SUMMARY_DEVIATION] = {"stddev", "stdev", "std", "sd", "std dev", "standard deviation"},
};

/* "Total:" and "Total (ms)" are "Total". */
static Summary summary_named(TextSpan label)
{
    const char *bracket = memchr(label.at, '(', span_length(label));
    label = span_trimmed((TextSpan){label.at, bracket ? bracket : label.end});
    label.end -= label.at < label.end && label.end[-1] == ':';
    for (Summary summary = SUMMARY_SURELY; summary < SUMMARY_COUNT; summary++)
        if (field_is_among(label, summary_words[summary]))
            return summary;
    return SUMMARY_NONE;
}

/* Whether the cell is that summary of the values above it, as nearly as its digits say. */
static bool summarises(NumberColumn *column, Summary summary, TextSpan cell, double value)
{
    Stats *stats = &column->stats;
    while (stats->count < column->values.count)
        stats_add(stats, column->values.at[stats->count]);
    if (stats->count < 2)
        return false;
    const char *point = memchr(cell.at, '.', span_length(cell));
    double slack = 0.501 * pow(10, point ? (double)(point + 1 - cell.end) : 0) + 1e-9 * fabs(value);
    double deviation = stats_stddev(stats), count = stats->weight;
    const double ranges[SUMMARY_COUNT][2] = {
        [SUMMARY_SUM] = {stats->mean * count, stats->mean * count},
        [SUMMARY_MEAN] = {stats->mean, stats->mean},
        [SUMMARY_MEDIAN] = {stats->mean - deviation, stats->mean + deviation},
        [SUMMARY_MIN] = {stats->min, stats->min},
        [SUMMARY_MAX] = {stats->max, stats->max},
        [SUMMARY_DEVIATION] = {deviation, deviation * sqrt(count / (count - 1))},
    };
    return value >= ranges[summary][0] - slack && value <= ranges[summary][1] + slack;
}

/* Whether the line has numbers, and each is that summary of its column. */
static bool row_summarises(NumberColumns *columns, Summary summary)
{
    TextSpan rest = columns->reader->line, cell;
    bool has_numbers = false;
    double value = 0;
    for (size_t i = 0; i < columns->count && next_field(&rest, columns->reader->separator, &cell);
         i++) {
        if (!field_number(cell, &value))
            continue;
        if (!summarises(&columns->at[i], summary, cell, value))
            return false;
        has_numbers = true;
    }
    return has_numbers;
}

static bool is_last(LineReader reader)
{
    return !reader_next(&reader);
}

/* A last row with any other label is a total if chance could hardly have made it the sum. */
static bool is_summary_row(NumberColumns *columns, TextSpan label)
{
    enum { BEYOND_CHANCE = 6 };
    Summary summary = summary_named(label);
    if (summary == SUMMARY_NONE) {
        if (!is_last(*columns->reader) || !row_summarises(columns, SUMMARY_SUM))
            return false;
        uint64_t terms = 0;
        for (const NumberColumn *each = columns->at; each < columns->at + columns->count; each++)
            terms += each->stats.count > 2 && each->stats.min > 0 ? each->stats.count : 0;
        return terms >= BEYOND_CHANCE;
    }
    bool has_named_data = columns->labels_seen & 1U << summary;
    bool is_summary =
        summary == SUMMARY_SURELY || (!has_named_data && row_summarises(columns, summary));
    columns->labels_seen |= (unsigned)!is_summary << summary;
    return is_summary;
}

static Buffer *next_left_out(const NumberColumns *columns)
{
    Buffer *text = &columns->reader->observations->left_out;
    buffer_add_text(text, text->length ? ", " : "");
    return text;
}

/* The label is the first cell that is not empty, unless that is a number. */
static bool leaves_out_row(NumberColumns *columns)
{
    enum { MOST_NAMED = 8 };
    const LineReader *reader = columns->reader;
    TextSpan rest = reader->line, label = {rest.at, rest.at};
    size_t fields = 0;
    double ignored = 0;
    while (span_length(label) == 0 && next_field(&rest, reader->separator, &label))
        fields++;
    if (field_number(label, &ignored)) {
        if (fields == 1 || columns->at[0].texts == 0)
            return false;
        label.end = label.at;
    }
    if (!is_summary_row(columns, label))
        return false;
    if (++columns->rows_left_out <= MOST_NAMED)
        buffer_printf(next_left_out(columns), "line %zu (a summary of other rows)",
                      reader->line_number);
    else if (columns->rows_left_out == MOST_NAMED + 1)
        buffer_add_text(next_left_out(columns), "more such lines");
    return true;
}

static bool refuse_at(const LineReader *reader, CellPlace place, const char *problem)
{
    return error_set(reader->error, "%s: line %zu, field %zu: '%.*s' %s", reader->file,
                     place.line_number, place.field_number, reader_quoted_length(place.field),
                     place.field.at, problem);
}

static bool is_same_text(TextSpan a, TextSpan b)
{
    return span_length(a) == span_length(b) && memcmp(a.at, b.at, span_length(a)) == 0;
}

static bool add_other(const LineReader *reader, NumberColumn *column, CellPlace place)
{
    CellKind kind = field_kind(place.field);
    if (kind == CELL_EMPTY)
        return true;
    if (!column->first_other.field.at)
        column->first_other = place;
    column->texts += kind >= CELL_UNIT;
    column->garbled += kind == CELL_GARBLED;
    if (kind != CELL_UNIT || place.field_number == 1)
        return true;
    if (!column->unit.at)
        column->unit = place.field;
    return is_same_text(column->unit, place.field) ||
           refuse_at(reader, place, "is not the unit of the lines above; convert them to one");
}

/* Words after the last column are a remark. An empty cell lets columns differ in length. */
static bool read_cells(NumberColumns *columns, NumberColumn *remarks)
{
    const LineReader *reader = columns->reader;
    TextSpan rest = reader->line;
    CellPlace place = {.line_number = reader->line_number};
    double value = 0;
    while (next_field(&rest, reader->separator, &place.field)) {
        if (place.field_number++ < columns->count) {
            NumberColumn *column = &columns->at[place.field_number - 1];
            if (field_number(place.field, &value))
                VEC_PUSH(&column->values, value);
            else if (!add_other(reader, column, place))
                return false;
        } else if (field_kind(place.field) == CELL_WORD || field_kind(place.field) == CELL_UNIT) {
            return add_other(reader, remarks, place);
        } else if (span_length(place.field) > 0) {
            char problem[100];
            snprintf(problem, sizeof problem, "is one field too many for %zu column%s%s",
                     columns->count, units_plural(columns->count),
                     reader->separator == ',' ? " (is that a decimal comma?)" : "");
            return refuse_at(reader, place, problem);
        }
    }
    if (place.field_number >= columns->count || reader->separator != BLANKS ||
        columns->at[place.field_number].texts > 0)
        return true;
    return error_set(reader->error, "%s: line %zu, field %zu: missing; the line is cut short",
                     reader->file, reader->line_number, place.field_number + 1);
}

/* Names such as "64" may be among words. Sizes such as "4 KB" may name the rows. */
static bool is_text(const NumberColumns *columns, const NumberColumn *column)
{
    bool names_rows = column == columns->at && columns->count > 1;
    size_t numbers = column->values.count + column->garbled;
    if (names_rows && column->values.count == 0 && column->garbled > 0)
        return column->texts > 0 || (column->first_other.field.end[-1] == 'B');
    return column->texts > (names_rows ? numbers : 2 * numbers);
}

/* pandas and R save the rows' numbers under an empty heading. */
static bool numbers_rows(const NumberColumns *columns, const NumberColumn *column)
{
    if (column != columns->at || columns->count < 2 || span_length(column->name) > 0 ||
        span_length(column[1].name) == 0)
        return false;
    VEC_EACH (value, &column->values)
        if (*value != floor(*value))
            return false;
    return true;
}

static const CellPlace *first_mistake(const NumberColumns *columns)
{
    const CellPlace *first = NULL;
    bool has_numbers = false;
    for (const NumberColumn *column = columns->at; column < columns->at + columns->count; column++)
        has_numbers |= !is_text(columns, column) && (column->values.count || column->garbled);
    for (const NumberColumn *column = columns->at; column < columns->at + columns->count; column++)
        if (column->first_other.field.at && !(has_numbers && is_text(columns, column)) &&
            (!first || column->first_other.line_number < first->line_number))
            first = &column->first_other;
    return first;
}

/* Takes the values of the columns that it keeps. */
static bool add_columns(NumberColumns *columns)
{
    LineReader *reader = columns->reader;
    size_t before = reader->observations->series.count;
    const CellPlace *mistake = first_mistake(columns);
    if (mistake)
        return reader_refuse_value(reader, *mistake);
    for (NumberColumn *column = columns->at; column < columns->at + columns->count; column++) {
        if (is_text(columns, column) && column > columns->at && !column->unit.at)
            buffer_printf(next_left_out(columns), "column %zu (text, such as '%.*s')",
                          column->first_other.field_number,
                          reader_quoted_length(column->first_other.field),
                          column->first_other.field.at);
        if (is_text(columns, column) || numbers_rows(columns, column) || !column->values.count)
            continue;
        Series *series = reader_add_series(reader, column->name);
        if (!series)
            return false;
        series->values.at = column->values.at;
        series->values.count = series->values.capacity = column->values.count;
        column->values.at = NULL;
    }
    return reader->observations->series.count > before ||
           error_set(reader->error, "%s: no numbers", reader->file);
}

bool plain_read_columns(LineReader *reader, TextSpan heading, const TextSpan *names, size_t count)
{
    NumberColumns columns = {
        .reader = reader, .at = NEW_ARRAY(NumberColumn, count), .count = count};
    NumberColumn remarks = {0};
    for (size_t i = 0; i < count; i++)
        columns.at[i].name = names[i];
    bool read = true;
    /* Files that were joined repeat their heading. */
    do {
        if (!is_same_text(reader->line, heading) && !leaves_out_row(&columns))
            read = read_cells(&columns, &remarks);
    } while (read && reader_next(reader));
    read = read && add_columns(&columns);
    for (size_t i = 0; i < count; i++)
        VEC_FREE(&columns.at[i].values);
    free(columns.at);
    return read;
}
