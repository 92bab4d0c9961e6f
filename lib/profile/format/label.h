/* The names and the marked figures that every readable format shows alike. */
#pragma once

#include "base/buffer.h"
#include "profile/view.h"
#include "report/units.h"

/* Rows for the time that belongs to no instruction. */
#define LABEL_COLLECTOR "(collector between quanta)"
#define LABEL_MACHINE "(scheduler and idle)"
#define LABEL_LEFT_OUT "(frames left out)"
#define LABEL_HOST "(the host ran something else)"

/* "Bufio.open". The caller frees it. */
char *label_qualified(const Profile *profile, uint32_t function);
/* As label_qualified, but without the module for a function of the program's own. */
void label_function(Buffer *out, const Profile *profile, uint32_t function);
/* "bench.src:52"; or for code without lines, "step pc 17". */
void label_location(Buffer *out, const Profile *profile, uint32_t instruction);
/* The location, and then the text of its line. */
void label_source(Buffer *out, const View *view, uint32_t instruction);
/* "mcall 48(fp), $1, 8(mp)". */
void label_code(Buffer *out, const Profile *profile, const ProfileInstruction *instruction);
/* Its operands by name, and what it called: "p.x, $1, sum", or "64(fp) -> step". */
void label_operands(Buffer *out, const Profile *profile, uint32_t index);
/* Its name in full, or its label if that says more. */
const char *label_file(const ProfileFile *file);
/* Where a file can be opened: its path if it was found, or else its name. */
const char *label_path(const ProfileFile *file);

typedef enum TimeFigure {
    TIME_MEAN,
    TIME_MIN,
    TIME_MAX,
    TIME_STDDEV,
    TIME_P50,
    TIME_P99,
    TIME_FIGURES
} TimeFigure;

extern const char *const time_figure_names[TIME_FIGURES];

/* Up to TIME_STDDEV, or all with --percentiles. */
TimeFigure time_figures_shown(const View *view);
/* False if nothing was measured that would give the figure. */
bool time_figure(const Times *times, TimeFigure figure, double *ns);
/* "." below the clock's resolution, "~2.1 us" if it is rough, "-" if unknown. */
Figure label_time(const Method *method, const Times *times, uint64_t count, TimeFigure figure);
/* Why the max is large, as "(gc)" or "(12.0 MB)"; or "". */
Figure label_cause(const Times *times);
/* As a percentage of the whole. */
Figure label_share(const View *view, double ns);
/* The share with callees, with a ~ if that part is an estimate. */
Figure label_total_share(const View *view, const Totals *totals);
