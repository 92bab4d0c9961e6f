/* Measures the settings, each run in a process of its own. */
#include "bench/sweep/sweep.h"

#include "base/file.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "bench/child.h"
#include "bench/explain/analysis.h"
#include "heap/gc_log.h"
#include "heap/statistics.h"
#include "report/terminal.h"

#include <math.h>
#include <string.h>

static const char command[] = "bench sweep";

/* What one process is to do, and what came of it. */
typedef struct Reply {
    Child child;
    const TrialPlan *plan;
    const Setting *setting;
    bool seeks_causes;
    double rate, probe_ns;

    bool measured, without_perf, lost_records;
    Round round;
    double shares[CAUSE_COUNT];
} Reply;

/* Puts a trial's observations on a timeline. */
typedef struct Stopwatch {
    ObservationListener listener;
    const Tracer *tracer;
    double probe_ns;
    GcLog log;
    VEC(PauseSpan) pauses;
    ServiceLog timeline;
} Stopwatch;

static void notice_observation(ObservationListener *listener, const Observation *observation)
{
    Stopwatch *watch = CONTAINER_OF(listener, Stopwatch, listener);
    const Tracer *tracer = watch->tracer;
    const Heap *heap = &tracer->vm->heap;
    const Collector *collector = &heap->collector;
    double ns_per_tick = tracer->attribution.ns_per_tick;
    if (tracer->store.all.count == 1) /* The tracer may have started over. */
        timeline_free(&watch->timeline);
    watch->pauses.count = 0;
    VEC_EACH (pause, &watch->log.pauses)
        if (pause->cause != GC_BY_IDLENESS || collector->settings.idle == GC_IDLE_HOLD)
            VEC_PUSH(&watch->pauses,
                     (PauseSpan){(double)clock_elapsed(tracer->origin, pause->start) * ns_per_tick,
                                 (double)clock_elapsed(pause->start, pause->end) * ns_per_tick});
    watch->log.pauses.count = 0;
    ObservedSpan observed = {observation->start_ns,
                             fmax(observation->ns - watch->probe_ns, tracer->store.resolution_ns),
                             observation->parts[CAUSE_DESCHEDULED]};
    timeline_add(&watch->timeline, observed, watch->pauses.at, watch->pauses.count,
                 (HeapReading){heap->bytes_in_use, (uint64_t)heap->space.held << PAGE_BITS,
                               collector->cycles, collector->steps});
}

static void notice_absence(ObservationListener *listener, uint64_t from, uint64_t to)
{
    GcLog *log = &CONTAINER_OF(listener, Stopwatch, listener)->log;
    size_t after = log->pauses.count;
    while (after > 0 && log->pauses.at[after - 1].start > from)
        after--;
    /* Moving its start keeps a later absence within it. */
    if (after > 0 && log->pauses.at[after - 1].end >= to)
        log->pauses.at[after - 1].start += to - from;
}

static double two_digits(double value)
{
    double unit = pow(10, floor(log10(value)) - 1);
    return round(value / unit) * unit;
}

static double count_cycles(const ServiceLog *timeline, const Collector *collector)
{
    if (timeline->cycle_ends.count > 0)
        return (double)timeline->cycle_ends.count;
    return (double)clock_elapsed(timeline->checkpoints[0].least_bytes, timeline->last.bytes) /
           fmax((double)clock_elapsed(collector->survived_bytes, collector->trigger_bytes), 1);
}

static Round round_of(const ServiceLog *timeline, Tracer *tracer, double rate)
{
    Heap *heap = &tracer->vm->heap;
    SteadyState steady = steady_find(timeline, heap->collector.settings.policy == GC_PACED);
    double capacity = steady_capacity(timeline, steady);
    rate = rate > 0 ? rate : two_digits(capacity / 2);
    Latency latency = steady_latency(timeline, steady, rate);
    Round round = {
        .metrics = {[METRIC_MEDIAN] = latency.median,
                    [METRIC_P99] = latency.p99,
                    [METRIC_P999] = latency.p999,
                    [METRIC_MAX] = latency.max,
                    [METRIC_STDDEV] = latency.stddev,
                    [METRIC_THROUGHPUT] = capacity,
                    [METRIC_PEAK_HEAP] = (double)heap_statistics(heap).peak_heap_bytes},
        .rate = rate,
        .drift = steady_drift(timeline, steady),
        .strained_p99_ns = steady_latency(timeline, steady, SWEEP_STRAIN * rate).p99,
        .resolution_ns = tracer->store.resolution_ns,
        .observations = tracer->store.all.count,
        .steady = steady,
        .cycles = count_cycles(timeline, &heap->collector),
        .checkpoint_count = timeline_checkpoint_count(timeline),
        .stride = timeline->stride,
    };
    steady_utilisation(timeline, steady, round.utilisation);
    for (size_t i = 0; i < round.checkpoint_count; i++)
        round.heap_bytes[i] = (float)timeline->checkpoints[i].most_bytes;
    return round;
}

static void find_shares(const Tracer *tracer, double shares[CAUSE_COUNT])
{
    Analysis analysis;
    analysis_make(&analysis, &tracer->store);
    for (Cause cause = 0; analysis.enough && cause < CAUSE_COUNT; cause++)
        shares[cause] = analysis_share(&analysis, analysis.causes[cause].ns);
    analysis_free(&analysis);
}

/* Says whether the run ended well. If not, that has been said. */
static bool run_trial(Trial *trial)
{
    Error error;
    trial_run(trial);
    if (signals_stop())
        cli_fail(command, "%s", signals_describe_stop());
    if (signals_stop() || launch_status(trial->launch) != STATUS_OK)
        return false;
    /* Only this process knows which files the program used. */
    if (overwrite_check_plans(&error) && trial_has_observations(trial, &error))
        return true;
    cli_fail(command, "%s", error.text);
    return false;
}

static void time_trial(Trial *trial, Reply *reply)
{
    Stopwatch watch = {.listener = {notice_observation, notice_absence},
                       .tracer = trial->tracer,
                       .probe_ns = reply->probe_ns};
    Heap *heap = &trial->tracer->vm->heap;
    gc_log_open(&watch.log, heap);
    watch.log.keeps_pauses = true;
    tracer_only_time(trial->tracer, &watch.listener);
    if ((reply->measured = run_trial(trial)))
        reply->round = round_of(&watch.timeline, trial->tracer, reply->rate);
    gc_log_close(&watch.log, heap);
    VEC_FREE(&watch.pauses);
    timeline_free(&watch.timeline);
}

static void measure(Child *child)
{
    Reply *reply = CONTAINER_OF(child, Reply, child);
    const Setting *setting = reply->setting;
    TrialPlan plan = *reply->plan;
    plan.options.config.gc = setting->gc;
    plan.test = setting->test;
    Trial trial;
    if (trial_start(&trial, command, &plan)) {
        if (!reply->seeks_causes)
            time_trial(&trial, reply);
        else if ((reply->measured = run_trial(&trial)))
            find_shares(trial.tracer, reply->shares);
        reply->without_perf = trial.tracer->kernel.refusal != 0;
        reply->lost_records = trial.tracer->attribution.lost_records > 0;
    }
    trial_close(&trial);
}

/* What the child said, on one line. */
static char *failure_of(Buffer *said)
{
    while (said->length > 0 && said->bytes[said->length - 1] == '\n')
        said->bytes[--said->length] = '\0';
    if (said->length == 0)
        return xstrdup("the program failed");
    char *text = said->bytes;
    for (char *each = text; *each; each++)
        if (*each == '\n' || *each == '\t')
            *each = ' ';
    size_t own = strlen(command);
    bool is_signed = strncmp(text, command, own) == 0 && strncmp(text + own, ": ", 2) == 0;
    return xstrdup(is_signed ? text + own + 2 : text);
}

/* A setting that fails loses its rounds. */
static Reply run_once(Sweep *sweep, Setting *setting, const TrialPlan *plan, bool seeks_causes)
{
    Reply reply = {
        {measure}, plan, setting, seeks_causes, .rate = sweep->rate, .probe_ns = sweep->probe_ns};
    Buffer said = {0};
    child_run(&reply.child, sizeof reply, 0, &said);
    if (!reply.measured && !signals_stop())
        setting->failure = failure_of(&said);
    buffer_free(&said);
    sweep->interrupted = signals_stop();
    sweep->without_perf |= reply.without_perf;
    sweep->lost_records |= reply.lost_records;
    reply.measured &= !sweep->interrupted;
    if (setting->failure)
        VEC_FREE(&setting->rounds);
    return reply;
}

static void shuffle(size_t *order, size_t count, Random *random)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, (uint32_t)i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

void sweep_run(Sweep *sweep, const TrialPlan *plan, Setting *const *settings, size_t count,
               size_t rounds, const char *stage)
{
    TrialPlan unlogged = *plan;
    unlogged.options.gc_log = NULL;
    size_t order[SWEEP_SETTINGS_LIMIT];
    Random random = {clock_monotonic_ns()};
    Progress progress = progress_start();
    for (size_t run = 0; run < rounds * count && !sweep->interrupted; run++) {
        if (run % count == 0)
            shuffle(order, count, &random);
        /* The baseline goes first if it has to set the rate. */
        bool is_in_order = run < count && !sweep->has_own_rate && sweep->searched.count == 0;
        Setting *setting = settings[is_in_order ? run : order[run % count]];
        progress_update(&progress, (double)run / (double)(rounds * count), stage);
        Reply reply = setting->failure ? (Reply){0} : run_once(sweep, setting, &unlogged, false);
        if (reply.measured) {
            VEC_PUSH(&setting->rounds, reply.round);
            sweep->rate = reply.round.rate;
        }
    }
    progress_clear(&progress);
}

/* The suite's test MCALL calls an empty function, which shows what observing a call adds to it. */
void sweep_time_probe(Sweep *sweep, const TrialPlan *plan)
{
    enum { BATCHES = 200 };
    TrialPlan empty = trial_plan_default();
    empty.function = "Empty.nothing";
    empty.no_perf = plan->no_perf;
    empty.count = BATCHES;
    empty.live = 0;
    Setting setting = {.test = "MCALL", .gc = gc_default_settings()};
    Reply reply = run_once(&(Sweep){.rate = 1}, &setting, &empty, false);
    sweep->probe_ns = reply.round.metrics[METRIC_MEDIAN];
    sweep->interrupted = signals_stop();
    free(setting.failure);
}

void sweep_find_causes(Sweep *sweep, const TrialPlan *plan)
{
    const Setting *logged = sweep->recommended ? sweep->recommended : sweep->baseline;
    VEC_EACH (setting, &sweep->settings) {
        if (setting->rounds.count == 0 || sweep->interrupted)
            continue;
        TrialPlan own = *plan;
        own.options.gc_log = setting == logged ? plan->options.gc_log : NULL;
        /* The verdicts stand whatever becomes of this run. */
        Setting copy = {.test = setting->test, .gc = setting->gc};
        Reply reply = run_once(sweep, &copy, &own, true);
        memcpy(setting->shares, reply.shares, sizeof reply.shares);
        if (copy.failure) {
            cli_fail(command, "%s: %s", setting->label, copy.failure);
            sweep->lost_causes = true;
        }
        free(copy.failure);
    }
}
