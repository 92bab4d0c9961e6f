/* A chart of one or more series, drawn on a terminal, in SVG or in grap. However many points
 * there are, the output stays small and no extreme point is lost. */
#pragma once

#include "report/terminal.h"

#include <stddef.h>

typedef enum ChartKind { CHART_DOTS, CHART_LINES, CHART_HISTOGRAM } ChartKind;

typedef enum ChartColour {
    COLOUR_AUTO, /* by the series' position */
    COLOUR_BLUE,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_PURPLE,
    COLOUR_CYAN,
    COLOUR_BROWN,
    COLOUR_GREY,
    COLOUR_FAINT, /* for a background to the others; never chosen by COLOUR_AUTO */
} ChartColour;

/* Later series are drawn over earlier ones. Values are finite. */
typedef struct ChartSeries {
    const char *name; /* for the legend, which appears when there are several */
    const double *y;
    const double *x; /* NULL for 0, 1, 2, ...; a histogram ignores it */
    size_t count;
    ChartColour colour;
    const double *low, *high;  /* an interval round each y, drawn as a bar; or NULL */
    const char *const *labels; /* a few characters that stand by each point; or NULL */
    const char *const *tips;   /* in SVG, each point's tooltip; or NULL */
    const double *areas;       /* in SVG, of each dot, up to 1; or NULL */
} ChartSeries;

/* Any string may be NULL. */
typedef struct Chart {
    ChartKind kind;
    const char *title;
    const char *x_label;     /* "Observation"; a histogram has none */
    const char *value_label; /* "Time (us)"; a histogram has the values along its bottom */
    const ChartSeries *series;
    size_t series_count;
    bool log_values; /* values of zero and less are drawn on the axis, and a note says so */
    bool log_x;      /* of dots or lines, whose x are then positive */
    bool log_counts; /* of a histogram */
    bool zero_origin;
    unsigned bins;    /* about how many a histogram has; 0 chooses */
    const char *note; /* goes below the chart */
} Chart;

/* As wide as the terminal; `rows` is the height of the plotting area, and 0 chooses. */
void chart_write_text(const Chart *chart, const Terminal *terminal, int rows);
/* One <svg> element, light or dark as the reader prefers: a file by itself, or part of a page. */
void chart_write_svg(const Chart *chart, FILE *out);
/* Several in one <svg>, each below the last. */
void charts_write_svg(const Chart *charts, size_t count, FILE *out);
/* As figures of a page, of which the one that suits the window's width is shown. */
void chart_write_html(const Chart *chart, FILE *out);
/* From .G1 to .G2. */
void chart_write_grap(const Chart *chart, FILE *out);
