/* bench sweep: settings of the collector, measured in rounds and judged against each other. */
#pragma once

#include "base/stats_verdict.h"
#include "bench/explain/trial.h"
#include "bench/sweep/timeline.h"
#include "report/article.h"
#include "report/units.h"

#include <stdio.h>

/* Those up to the deviation are of latency at the sweep's rate. */
typedef enum SweepMetric {
    METRIC_MEDIAN,
    METRIC_P99,
    METRIC_P999,
    METRIC_MAX,
    METRIC_STDDEV,
    METRIC_THROUGHPUT,
    METRIC_PEAK_HEAP,
    METRIC_COUNT
} SweepMetric;

typedef struct MetricInfo {
    const char *name, *key, *unit;
    bool higher_is_better;
} MetricInfo;

extern const MetricInfo metric_table[METRIC_COUNT];

/* What one run of one setting gave. */
typedef struct Round {
    double metrics[METRIC_COUNT];
    double rate, resolution_ns;
    double drift;           /* see steady_drift */
    double strained_p99_ns; /* at SWEEP_STRAIN times the rate */
    uint64_t observations;
    SteadyState steady;
    double cycles; /* among the observations; if there was none, how much of the way to one */
    float utilisation[UTILISATION_WINDOWS];
    float heap_bytes[CHECKPOINTS]; /* the most, in each `stride` observations */
    size_t checkpoint_count, stride;
} Round;

typedef struct MetricEstimate {
    double median; /* of the rounds */
    Interval interval;
    double p; /* against the setting's reference, adjusted for the number of comparisons */
    Verdict verdict;
} MetricEstimate;

/* Why a setting cannot be recommended, however it compares. */
typedef enum Objection {
    OBJECTION_NONE,
    OBJECTION_OTHER_CLOCK,
    OBJECTION_GROWING,
    OBJECTION_UNBOUNDED,
    OBJECTION_TOO_LARGE,
    OBJECTION_UNSETTLED,
    OBJECTION_TOO_SLOW,
    OBJECTION_COUNT
} Objection;

typedef struct Setting {
    char *label;
    char *option;     /* for --gc */
    const char *test; /* of the suite, in place of the program; or NULL */
    GcSettings gc;
    VEC(Round) rounds;
    char *failure;              /* if it has one, it has no rounds */
    double shares[CAUSE_COUNT]; /* of the outliers' excess, in a run of its own */

    MetricEstimate estimates[METRIC_COUNT];
    double utilisation[UTILISATION_WINDOWS];
    double drift; /* of throughput; 0 unless the rounds agree on it */
    HeapTrend trend;
    Objection objection;
    /* Its verdicts are against the first setting with the same test, or else the baseline. */
    const struct Setting *reference;
    bool unbeaten;
} Setting;

typedef VEC(Setting) Settings;

enum { SWEEP_SETTINGS_LIMIT = 64 };
/* The chance that a whole sweep over equal settings finds any difference from the baseline. */
#define SWEEP_LEVEL 0.01
/* A difference smaller than this share of the figure is not reported, however certain. */
#define SWEEP_LEAST_EFFECT 0.02
#define SWEEP_CONFIDENCE 0.95
/* A queue forms suddenly, so the search wants a setting that could also bear this much more load.
 */
#define SWEEP_STRAIN 1.4

typedef struct Sweep {
    char *title; /* the command, without the arguments of the program */
    const char *command;
    Settings settings; /* the first that has rounds is the baseline */
    Settings searched; /* by --tune, on runs of their own */
    size_t rounds;     /* as planned */
    double rate;       /* arrivals a second; if it is not given, the first run sets it */
    double max_heap;   /* bytes, or 0 */
    double probe_ns;   /* what observing adds to a call, and is taken off it */
    bool tunes, has_own_rate, has_own_limit;
    bool interrupted, without_perf, lost_records, lost_causes;

    const Setting *baseline; /* NULL if nothing was measured */
    const Setting *recommended;
    size_t comparisons;
    bool powerless; /* so few rounds that no difference could be significant */
    double resolution_ns;
} Sweep;

/* Exits if the option is wrong. */
Setting setting_make(const char *label, const char *option, const char *test);
void settings_free(Settings *settings);

/* Before any other run, if calls are observed. */
void sweep_time_probe(Sweep *sweep, const TrialPlan *plan);
/* Runs each setting in a new process, `rounds` times over, in a new order each time. */
void sweep_run(Sweep *sweep, const TrialPlan *plan, Setting *const *settings, size_t count,
               size_t rounds, const char *stage);
/* After sweep_judge: one more run of each, for the causes of its outliers and for --gc-log. */
void sweep_find_causes(Sweep *sweep, const TrialPlan *plan);

/* Adds rounds to some settings. */
typedef struct Measurer Measurer;
struct Measurer {
    void (*run)(Measurer *measurer, Setting *const *settings, size_t count, size_t rounds);
};

/*
 * Searches from the sweep's one setting, and adds the best that it finds, without rounds. If it
 * cannot go on, it returns false and leaves the baseline its rounds so far.
 */
bool sweep_search(Sweep *sweep, Measurer *measurer);

/* The fewest rounds, ten or more, with which a clear difference among so many settings is found. */
size_t sweep_rounds_for(size_t settings);
/* Of a setting that has rounds: its estimates, trend and objection, but no verdicts. */
void sweep_estimate(const Sweep *sweep, Setting *setting);
/* Less is better. It is a logarithm, of tail latency and memory over throughput. */
double sweep_score(const double metrics[METRIC_COUNT]);
bool setting_has_verdict(const Setting *setting, Verdict verdict);
void sweep_judge(Sweep *sweep);

void sweep_write_text(const Sweep *sweep, FILE *out);
void sweep_write_html(const Sweep *sweep, FILE *out);
void sweep_write_svg(const Sweep *sweep, FILE *out);
void sweep_write_csv(const Sweep *sweep, FILE *out);
void sweep_write_json(const Sweep *sweep, FILE *out);

typedef enum SweepPlot { PLOT_TRADE_OFF, PLOT_HEAP, PLOT_UTILISATION, PLOT_COUNT } SweepPlot;

/* Its data lie in the arena. */
Chart sweep_chart(const Sweep *sweep, SweepPlot plot, Arena *arena);

/* What was found and what to use; then how it was measured. */
Sentences sweep_conclusion(const Sweep *sweep);
Sentences sweep_notes(const Sweep *sweep);
/* Such as "gc 93%, descheduled 5%". The caller frees it. */
char *sweep_describe_shares(const Setting *setting);
/* A word or two; "" for none. */
const char *objection_name(Objection objection);
Figure metric_figure(SweepMetric metric, double value);

static inline size_t sweep_number_of(const Sweep *sweep, const Setting *setting)
{
    return (size_t)(setting - sweep->settings.at) + 1;
}
