/* What the three ways of drawing a chart share: axes, bins, notes and the points worth drawing. */
#pragma once

#include "base/vec.h"
#include "report/chart.h"
#include "report/chart_axis.h"
#include "report/sentences.h"

/* How much a medium has room for. */
typedef struct ChartRoom {
    unsigned characters; /* along the bottom */
    unsigned y_intervals;
    unsigned bars;
} ChartRoom;

typedef struct ChartLayout {
    const Chart *chart;
    Axis x, y;
    const char *x_label, *y_label; /* never NULL */
    size_t bin_count;              /* they divide the x axis evenly */
    double *counts;                /* bin_count for each series */
    Sentences notes;               /* lines that go below the chart */
} ChartLayout;

typedef struct ChartPoint {
    double x, y;
    size_t index; /* in its series */
} ChartPoint;

typedef VEC(ChartPoint) ChartPoints;

/* A histogram's bar, with its sides as positions along the x axis. */
typedef struct ChartBar {
    double left, right;
    double count;
} ChartBar;

ChartLayout chart_lay_out(const Chart *chart, ChartRoom room);
void chart_layout_free(ChartLayout *layout);

/*
 * As few of a series' points as draw the same picture on a grid of this size: of dots, one for each
 * cell, and of a line, each column's ends and extremes. The least and greatest are always there.
 */
ChartPoints chart_points(const ChartLayout *layout, const ChartSeries *series, size_t columns,
                         size_t rows);
/* The series stand side by side within a bin. */
ChartBar chart_bar(const ChartLayout *layout, size_t series, size_t bin);
/* Never COLOUR_AUTO. */
ChartColour chart_colour(const Chart *chart, size_t series);

static inline double chart_x(const ChartSeries *series, size_t i)
{
    return series->x ? series->x[i] : (double)i;
}

static inline const char *chart_series_name(const ChartSeries *series)
{
    return series->name ? series->name : "";
}
