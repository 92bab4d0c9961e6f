#include "record/timing.h"

#include <math.h>

static uint64_t whole_ns(double ns)
{
    /* Steps read on both sides of zero, so a branch here would often be guessed wrong. */
    int64_t whole = (int64_t)(ns + 0.5);
    return (uint64_t)(whole & ~(whole >> 63));
}

static void stratum_add(Stratum *stratum, double ns, double weight)
{
    if (UNLIKELY(stratum->count < 2)) {
        if (stratum->count == 0)
            stratum->min = stratum->max = ns;
        else
            histogram_add(&stratum->histogram, whole_ns(stratum_mean(stratum)), stratum->weight);
    }
    if (stratum->count++ > 0)
        histogram_add(&stratum->histogram, whole_ns(ns), weight);
    stratum->weight += weight;
    stratum->sum += weight * ns;
    stratum->squares += weight * ns * ns;
    stratum->min = ns < stratum->min ? ns : stratum->min;
    stratum->max = ns > stratum->max ? ns : stratum->max;
}

static double stratum_variance(const Stratum *stratum)
{
    double mean = stratum_mean(stratum);
    return stratum->weight > 0 ? fmax(stratum->squares / stratum->weight - mean * mean, 0) : 0;
}

void timing_draw(Timing *timing, double ns, double weight)
{
    stratum_add(&timing->drawn, ns, weight);
}

static void close_execution(Timing *timing)
{
    if (timing->open_ns <= 0)
        return;
    if (timing->open_ns > timing->measured.max) {
        timing->max_cause = timing->open_cause;
        timing->max_size = timing->open_size;
    }
    stratum_add(&timing->measured, timing->open_ns, 1);
    timing->open_ns = timing->longest_span_ns = 0;
}

bool timing_add_span(Timing *timing, uint64_t execution, const Span *span)
{
    bool begins = timing->open_ns <= 0 || timing->open_execution != execution;
    if (begins)
        close_execution(timing);
    double ns = spent_ns(span->spent);
    timing->open_execution = execution;
    timing->open_ns += ns;
    if (ns > timing->longest_span_ns) {
        timing->longest_span_ns = ns;
        timing->open_cause = span->cause;
        timing->open_size = span->size;
    }
    return begins;
}

void timing_add_tail(Timing *timing, const Span *usual, double least_ns, double weight)
{
    double max_ns = timing->measured.max;
    stratum_add(&timing->measured, spent_ns(usual->spent), weight);
    timing->measured.max = fmax(max_ns, least_ns);
    if (least_ns > max_ns) {
        timing->max_cause = usual->cause;
        timing->max_size = usual->size;
    }
}

/* A stratum as it stands in the whole: `count` executions, each of scale * value + shift. */
typedef struct Part {
    const Stratum *stratum;
    double count, scale, shift;
} Part;

static double part_value(const Part *part, double ns)
{
    return fmax(part->scale * ns + part->shift, 0);
}

/*
 * The measured executions keep their times, and the others share what is left of the total. A timed
 * execution is slower than an untimed one, so the drawn times are scaled down to their share.
 */
static void fit_parts(const Executions *all, Part *measured, Part *body)
{
    double count = (double)all->count;
    double sum = measured->stratum->sum;
    measured->count = measured->stratum->weight;
    if (measured->count > count - 0.5) {
        /* There can be more of them than executions, if spans of one were not joined. */
        measured->scale = fmax(measured->count / count, 1);
        measured->count = count;
        double mean_ns = measured->scale * stratum_mean(measured->stratum);
        measured->shift = all->total_ns / count - mean_ns;
        return;
    }
    if (sum > all->total_ns) {
        measured->count *= all->total_ns / sum;
        sum = all->total_ns;
    }
    body->count = count - measured->count;
    double rest_ns = all->total_ns - sum;
    double drawn_ns = stratum_mean(body->stratum);
    /* A span leaves out a little of its execution, which must not pile up on a few fast ones. */
    double mean_ns = fmin(rest_ns / body->count, 2 * fmax(rest_ns / count, drawn_ns));
    if (measured->count > 0)
        measured->shift = (rest_ns - mean_ns * body->count) / measured->count;
    if (drawn_ns > mean_ns)
        body->scale = mean_ns / drawn_ns;
    else if (body->stratum->count == 0)
        body->shift = mean_ns;
}

static void add_part(Histogram *histogram, const Part *part, double min_ns, double max_ns)
{
    const Histogram *from = &part->stratum->histogram;
    if (from->count == 0 && part->count > 0)
        histogram_add(histogram, whole_ns(part_value(part, stratum_mean(part->stratum))),
                      part->count);
    for (unsigned i = 0; i < from->count && part->count > 0; i++) {
        if (from->weights[i] <= 0)
            continue;
        unsigned bucket = from->first + i;
        double ns = (double)(histogram_bucket_low(bucket) + histogram_bucket_high(bucket)) / 2;
        histogram_add(histogram, whole_ns(fmin(fmax(part_value(part, ns), min_ns), max_ns)),
                      from->weights[i] * part->count / part->stratum->weight);
    }
}

/* The max may be known from elsewhere than these times. One execution is then moved up to it. */
static void include_max(Histogram *histogram, double max_ns)
{
    unsigned top = histogram_bucket(whole_ns(max_ns));
    double *heaviest = NULL;
    for (unsigned i = 0; i < histogram->count; i++) {
        if (histogram->weights[i] > 0 && histogram->first + i + 1 >= top)
            return;
        if (!heaviest || histogram->weights[i] > *heaviest)
            heaviest = &histogram->weights[i];
    }
    if (!heaviest)
        return;
    double moved = fmin(*heaviest, 1);
    *heaviest -= moved;
    histogram_add(histogram, whole_ns(max_ns), moved);
}

static void add_buckets(Times *times, const Part *measured, const Part *body, Arena *arena)
{
    Histogram histogram = {0};
    add_part(&histogram, measured, times->min_ns, times->max_ns);
    add_part(&histogram, body, times->min_ns, times->max_ns);
    include_max(&histogram, times->max_ns);
    size_t used = 0;
    for (unsigned i = 0; i < histogram.count; i++)
        used += histogram.weights[i] > 0;
    times->buckets = ARENA_ARRAY(arena, TimeBucket, used);
    for (unsigned i = 0; i < histogram.count; i++)
        if (histogram.weights[i] > 0)
            times->buckets[times->bucket_count++] = (TimeBucket){
                (double)histogram_bucket_low(histogram.first + i),
                (double)histogram_bucket_high(histogram.first + i) + 1, histogram.weights[i]};
    histogram_free(&histogram);
}

static double variance_of(const Executions *all, const Part *measured, const Part *body)
{
    double mean_ns = all->total_ns / (double)all->count;
    double measured_ns = part_value(measured, stratum_mean(measured->stratum));
    double squares =
        measured->count * (measured->scale * measured->scale * stratum_variance(measured->stratum) +
                           (measured_ns - mean_ns) * (measured_ns - mean_ns));
    if (body->count > 0) {
        double body_ns = (all->total_ns - measured->count * measured_ns) / body->count;
        double own = fmax(stratum_variance(body->stratum) - all->noise, 0);
        squares += body->count *
                   (body->scale * body->scale * own + (body_ns - mean_ns) * (body_ns - mean_ns));
    }
    return squares / (double)all->count;
}

/* The figures come from different instruments, so each is held to what the others allow. */
static void make_possible(Times *times, double count, double variance)
{
    double mean = times->mean_ns;
    if (count < 2) {
        times->min_ns = times->max_ns = mean;
        return;
    }
    double above = fmin(fmax(times->max_ns - mean, 0), mean * (count - 1));
    double below = fmax(mean - times->min_ns, above / (count - 1));
    above = fmax(above, below / (count - 1));
    times->min_ns = fmax(mean - below, 0);
    times->max_ns = mean + above;
    /* These are the bounds of Samuelson, and of Bhatia and Davis. */
    double least = fmax(above * above, below * below) / (count - 1);
    times->stddev_ns = sqrt(fmin(fmax(variance, least), above * below));
}

Times timing_describe(Timing *timing, Executions all, Arena *arena)
{
    if (all.count == 0)
        return (Times){0};
    close_execution(timing);
    Part measured = {&timing->measured, .scale = 1};
    Part body = {&timing->drawn, .scale = 1};
    fit_parts(&all, &measured, &body);
    Times times = {.timed = LEAST(timing->measured.count + timing->drawn.count, all.count),
                   .mean_ns = all.total_ns / (double)all.count,
                   .min_ns = INFINITY,
                   .max_ns = all.least_max_ns};
    if (body.count > 0) {
        times.min_ns = part_value(&body, timing->drawn.min);
        times.max_ns = fmax(times.max_ns, timing->drawn.max);
    }
    if (timing->measured.count > 0) {
        double max_ns = part_value(&measured, timing->measured.max);
        if (max_ns >= times.max_ns) {
            times.max_ns = max_ns;
            times.max_cause = timing->max_cause;
            times.max_size = timing->max_size;
        }
        times.min_ns = fmin(times.min_ns, part_value(&measured, timing->measured.min));
    }
    make_possible(&times, (double)all.count, variance_of(&all, &measured, &body));
    /* The cause is of a span, which may be a small part of its execution. */
    if (timing->measured.max < times.max_ns / 2) {
        times.max_cause = SLOW_UNKNOWN;
        times.max_size = 0;
    }
    if (all.count > 1 && times.timed > 0)
        add_buckets(&times, &measured, &body, arena);
    return times;
}

void timing_free(Timing *timing)
{
    histogram_free(&timing->measured.histogram);
    histogram_free(&timing->drawn.histogram);
    *timing = (Timing){0};
}
