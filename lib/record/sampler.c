#include "record/sampler.h"

#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

/*
 * A client takes the samples after a few thousand instructions at most, and each makes at most one.
 * Only the pages that are used are ever touched.
 */
enum { MOST_SAMPLES = 1 << 14, MOST_FRAMES = 1 << 20 };

/* The period is this part of the run so far, so that a run of any length has enough samples. */
enum { SAMPLES_WANTED = 320, SHORTEST_PERIOD_NS = 50000, LEAST_PERIODS_PER_COST = 5 };

/* Anything that takes longer than this is worth asking the host about. */
enum { SUSPECT_NS = 50000 };

enum { CALIBRATION_TICKS = 7, CALIBRATION_PERIOD_NS = 60000, CALIBRATION_LIMIT_NS = 20000000 };

void sampler_open(Sampler *sampler, Clock *clock, uint32_t hz)
{
    sampler->clock = clock;
    sampler->ns_per_tick = clock_ns_per_tick(clock);
    sampler->opened = clock_ticks(clock);
    sampler->longest_period_ns = 1e9 / hz;
    sampler->ticker.mean_period_ns = (uint64_t)sampler->longest_period_ns;
    sampler->state = SAMPLER_BLIND;
    sampler->samples = NEW_ARRAY(Sample, MOST_SAMPLES);
    sampler->frames = NEW_ARRAY(uint32_t, MOST_FRAMES);
    if (clock->source != SOURCE_SCRIPT)
        host_meter_open(&sampler->host);
}

void sampler_close(Sampler *sampler)
{
    ticker_close(&sampler->ticker);
    host_meter_close(&sampler->host);
    free(sampler->samples);
    free(sampler->frames);
}

static double wall_ns(const Sampler *sampler, uint64_t ticks)
{
    return (double)clock_elapsed(sampler->opened, ticks) * sampler->ns_per_tick;
}

static void add_absence(Sampler *sampler, double ns)
{
    sampler->seen.away_ns += ns;
    sampler->seen.stolen_ns += sampler->raw ? 0 : ns;
}

static HostEvents take_host_events(Sampler *sampler)
{
    HostEvents events = host_meter_advance(&sampler->host);
    add_absence(sampler, events.away_ns);
    sampler->seen.asleep_ns += events.asleep_ns;
    sampler->seen.faults += events.faults;
    return events;
}

Instant sampler_ask_host(Sampler *sampler)
{
    sampler->reading_host = true;
    take_host_events(sampler);
    sampler->reading_host = false;
    return sampler_now(sampler);
}

static void choose_period(Sampler *sampler, double run_ns)
{
    double ns =
        sampler->rate_is_fixed ? INFINITY : fmax(run_ns / SAMPLES_WANTED, SHORTEST_PERIOD_NS);
    ns = fmin(ns, sampler->longest_period_ns);
    sampler->ticker.mean_period_ns =
        (uint64_t)fmax(ns, LEAST_PERIODS_PER_COST * sampler->tick_cost_ns);
}

/* The sample of the execution that is running, which is new unless the last tick found it too. */
static Sample *find_sample(Sampler *sampler, const ucontext_t *context)
{
    size_t count = sampler->sample_count;
    Sample *last = count > 0 ? &sampler->samples[count - 1] : NULL;
    Position position = {.frames =
                             last ? last->position.frames + last->position.depth : sampler->frames};
    if (count == MOST_SAMPLES || position.frames + STACK_DEPTH > sampler->frames + MOST_FRAMES)
        return NULL;
    sampler->find_position(sampler, context, &position);
    if (position.depth == 0)
        return NULL;
    if (count > sampler->first_open_sample && last && last->position.thread == position.thread &&
        last->position.execution == position.execution &&
        last->position.frames[0] == position.frames[0])
        return last;
    sampler->samples[count] = (Sample){.position = position};
    sampler->sample_count = count + 1;
    return &sampler->samples[count];
}

/* The processor sets this flag when it starts an instruction again, as after a page fault. */
static bool was_faulting(const ucontext_t *context)
{
#if defined(__x86_64__)
    enum { RESUME_FLAG = 1 << 16 };
    return context && context->uc_mcontext.gregs[REG_EFL] & RESUME_FLAG;
#else
    (void)context;
    return false;
#endif
}

static void add_tick(Sampler *sampler, Sample *sample, double weight_ns, HostEvents events)
{
    /* The kernel does not report all that holds a thread up: interrupts, and a hypervisor. */
    double most_ns = sample->ticks > 0 ? 0 : 2 * (double)sampler->ticker.mean_period_ns;
    if (sample->position.cannot_stall && events.faults == 0 && weight_ns > most_ns &&
        !sampler->raw) {
        add_absence(sampler, weight_ns - most_ns);
        sampler->last_tick_ns -= weight_ns - most_ns;
        weight_ns = most_ns;
    }
    double asleep_ns = sampler->in_span ? 0 : fmin(events.asleep_ns, weight_ns);
    weight_ns -= asleep_ns;
    if (sample->ticks++ == 0)
        sample->first_ns = weight_ns;
    sample->running_ns += weight_ns;
    sample->squares += weight_ns * weight_ns;
    sample->asleep_ns += asleep_ns;
    sample->faults += events.faults;
}

/*
 * Ticks fall evenly on the wall clock, so each stands for the time since the one before, whether
 * or not that one took a sample.
 */
void sampler_tick(Sampler *sampler, const ucontext_t *context, double late_ns)
{
    HostEvents events = sampler->reading_host ? (HostEvents){0} : take_host_events(sampler);
    uint64_t now = clock_ticks(sampler->clock);
    sampler->seen.stolen_ns += sampler->tick_cost_ns;
    double now_ns = wall_ns(sampler, now) - sampler->seen.stolen_ns;
    double weight_ns = fmax(now_ns - sampler->last_tick_ns, 0);
    sampler->last_tick_ns = now_ns;
    sampler->last_tick = now;
    sampler->seen.ticks++;
    if (!sampler->is_calibrating)
        choose_period(sampler, now_ns - sampler->excluded_ns - sampler->seen.asleep_ns);
    if (sampler->state == SAMPLER_LIGHT_PROBE)
        sampler->probe_ns += weight_ns;
    if (sampler->state != SAMPLER_PROGRAM)
        return;

    Sample *sample = find_sample(sampler, context);
    if (sample) {
        add_tick(sampler, sample, weight_ns, events);
        /* A span needs no such guess. It may also be a long copy, which sets the flag too. */
        if (events.faults > 0 && events.away_ns == 0 && !sampler->in_span &&
            was_faulting(context)) {
            sample->was_faulting = true;
            sample->remainder_ns = fmax(late_ns - sampler->tick_cost_ns / 2, 0);
        }
    } else if (!sampler->in_span) {
        sampler->machine_ns += weight_ns;
        sampler->machine_samples++;
    }
    sampler->has_ticked = true;
    /* More than this would be the host's doing, which the next tick finds. */
    double walk_ns = wall_ns(sampler, clock_ticks(sampler->clock)) - wall_ns(sampler, now);
    sampler->seen.stolen_ns += fmin(walk_ns, SUSPECT_NS);
}

static void on_tick(Ticker *ticker, const ucontext_t *context, uint64_t elapsed_ns)
{
    (void)elapsed_ns;
    Sampler *sampler = CONTAINER_OF(ticker, Sampler, ticker);
    sampler_tick(sampler, context, (double)clock_elapsed(ticker->due_ns, ticker->last_tick_ns));
    if (sampler->after_tick)
        sampler->after_tick(sampler);
}

/* Most of a tick's cost lies in the kernel, so it is taken from the gaps in a loop of reads. */
static double measure_tick_cost(Sampler *sampler)
{
    double gaps[CALIBRATION_TICKS];
    size_t count = 0;
    sampler->ticker.mean_period_ns = CALIBRATION_PERIOD_NS;
    ticker_redraw(&sampler->ticker);
    ticker_resume(&sampler->ticker);
    Instant last = sampler_now(sampler);
    for (double end_ns = last.ns + CALIBRATION_LIMIT_NS;
         count < CALIBRATION_TICKS && last.ns < end_ns;) {
        Instant now = sampler_now(sampler);
        uint64_t ticks = now.before.ticks - last.before.ticks;
        if (ticks > 0)
            gaps[count++] = fmax(now.ns - last.ns, 0) / (double)ticks;
        last = now;
    }
    ticker_pause(&sampler->ticker);
    stats_sort(gaps, count);
    return stats_median(gaps, count);
}

bool sampler_make_timer(Sampler *sampler, Error *error)
{
    if (!ticker_open(&sampler->ticker, (uint32_t)lround(1e9 / sampler->longest_period_ns), on_tick,
                     error))
        return false;
    sampler->is_calibrating = true;
    sampler->tick_cost_ns = measure_tick_cost(sampler);
    sampler->is_calibrating = false;
    choose_period(sampler, 0);
    ticker_redraw(&sampler->ticker);
    return true;
}

Blindness sampler_go_blind(Sampler *sampler)
{
    SamplerState outer = sampler->state;
    sampler->state = SAMPLER_BLIND;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return (Blindness){outer, sampler_now(sampler).ns, sampler->accounted_ns};
}

void sampler_see_again(Sampler *sampler, Blindness blindness)
{
    double now_ns = sampler_now(sampler).ns;
    if (now_ns - blindness.start_ns > SUSPECT_NS && !sampler->ticker.running)
        now_ns = sampler_ask_host(sampler).ns;
    sampler->excluded_ns +=
        now_ns - blindness.start_ns - (sampler->accounted_ns - blindness.accounted_ns);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sampler->state = blindness.outer;
}

/* While the timer is stopped, `last_tick_ns` counts back from the moment that it stopped. */
void sampler_pause(Sampler *sampler)
{
    ticker_pause(&sampler->ticker);
    sampler->last_tick_ns -= sampler_now(sampler).ns + sampler->excluded_ns;
}

void sampler_resume(Sampler *sampler)
{
    sampler->last_tick_ns += sampler_ask_host(sampler).ns + sampler->excluded_ns;
    ticker_resume(&sampler->ticker);
}
