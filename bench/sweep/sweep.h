/* bench sweep: settings of the collector, measured in rounds and judged against each other. */
#pragma once

#include "bench/explain/summary.h"
#include "bench/explain/trial.h"

#include <stdio.h>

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
    double excess_ns[CAUSE_COUNT];
    double resolution_ns;
    int perf_refusal;
    bool lost_records;
} Round;

typedef enum Verdict { VERDICT_SAME, VERDICT_BETTER, VERDICT_WORSE } Verdict;

typedef struct MetricEstimate {
    double median; /* of the rounds */
    Interval interval;
    double p; /* against the baseline, adjusted for the number of comparisons */
    Verdict verdict;
} MetricEstimate;

typedef struct Setting {
    char *label;
    char *option;     /* for --gc */
    const char *test; /* of the suite, in place of the program; or NULL */
    GcSettings gc;
    VEC(Round) rounds;
    char *failure; /* if it has one, it has no rounds */

    MetricEstimate estimates[METRIC_COUNT];
    double shares[CAUSE_COUNT]; /* of the excess of all rounds */
    bool unbeaten;
} Setting;

enum { SWEEP_SETTINGS_LIMIT = 64 };
/* The chance that a whole sweep over equal settings finds any difference from the baseline. */
#define SWEEP_LEVEL 0.01
/* A difference smaller than this share of the figure is not reported, however certain. */
#define SWEEP_LEAST_EFFECT 0.02
#define SWEEP_CONFIDENCE 0.95

typedef struct Sweep {
    char *title; /* the command, without the arguments of the program */
    const char *command;
    VEC(Setting) settings; /* the first that has rounds is the baseline */
    size_t rounds;         /* as planned */
    bool interrupted;

    const Setting *baseline;    /* NULL if nothing was measured */
    const Setting *recommended; /* better than the baseline in something, and worse in nothing */
    size_t comparisons;
    bool powerless; /* so few rounds that no difference could be significant */
    double resolution_ns;
} Sweep;

/* The fewest rounds, ten or more, with which a clear difference among so many settings is found. */
size_t sweep_rounds_for(size_t settings);
/* Runs each setting in a new process, `rounds` times over, in a new order each time. */
void sweep_run(Sweep *sweep, const TrialPlan *plan);
void sweep_judge(Sweep *sweep);

void sweep_write_text(const Sweep *sweep, FILE *out);
void sweep_write_html(const Sweep *sweep, FILE *out);
void sweep_write_svg(const Sweep *sweep, FILE *out);
void sweep_write_csv(const Sweep *sweep, FILE *out);
void sweep_write_json(const Sweep *sweep, FILE *out);

/* What was found and what to use; then how it was measured. */
Sentences sweep_conclusion(const Sweep *sweep);
Sentences sweep_notes(const Sweep *sweep);
/* Such as "gc 93%, descheduled 5%". The caller frees it. */
char *sweep_describe_shares(const Setting *setting);
