#include "cost/collect/sampler.h"

#include "exec/position.h"

#include <math.h>

/*
 * The driver drains after a few thousand instructions at most, and each makes at most one record.
 * Only the pages that are used are ever touched.
 */
enum { MOST_RECORDS = 1 << 14, MOST_FRAMES = 1 << 20 };

/* No period is longer than this many times the mean. */
#define LONGEST_PERIOD 1.25

void sampler_init(Sampler *sampler, Vm *vm, Ledger *ledger, uint32_t hz)
{
    double period_ns = 1e9 / hz;
    double slack_ns = LONGEST_PERIOD * period_ns;
    /* At a low rate one ordinary tick could pass for a stall, so the bar rises. */
    double least_stall_ns = fmax(STALL_NS - slack_ns, slack_ns + fmin(STALL_NS / 6, slack_ns));
    *sampler = (Sampler){.vm = vm,
                         .ledger = ledger,
                         .ns_per_tick = clock_ns_per_tick(&vm->clock),
                         .period = clock_from_ns(&vm->clock, period_ns),
                         .least_stall = clock_from_ns(&vm->clock, least_stall_ns),
                         .host.last = host_read(),
                         .records = NEW_ARRAY(SampleRecord, MOST_RECORDS),
                         .frames = NEW_ARRAY(CodeAddress, MOST_FRAMES)};
}

static void on_tick(Ticker *ticker, const ucontext_t *context, uint64_t elapsed_ns)
{
    (void)elapsed_ns;
    sampler_tick(CONTAINER_OF(ticker, Sampler, ticker), context);
}

bool sampler_make_timer(Sampler *sampler, uint32_t hz, Error *error)
{
    return ticker_open(&sampler->ticker, hz, on_tick, error);
}

void sampler_free(Sampler *sampler)
{
    ticker_close(&sampler->ticker);
    free(sampler->records);
    free(sampler->frames);
}

uint64_t sampler_claim_sleep(Sampler *sampler, uint64_t span)
{
    if (sampler->vm->clock.source == SOURCE_SCRIPT)
        return 0;
    uint64_t span_ns = (uint64_t)((double)span * sampler->ns_per_tick);
    uint64_t asleep_ns = host_wait_claim(&sampler->host, host_read(), span_ns);
    return (uint64_t)((double)asleep_ns / sampler->ns_per_tick);
}

/* The last record, if it is of the execution that is running. */
static SampleRecord *running_record(const Sampler *sampler, const ucontext_t *context)
{
    const Vm *vm = sampler->vm;
    if (sampler->record_count == 0 || !vm->current)
        return NULL;
    SampleRecord *last = &sampler->records[sampler->record_count - 1];
    CodeAddress address = 0;
    position_stack(vm, context, &address, 1);
    bool same = last->thread == position_thread(vm, context)->id &&
                last->progress == position_progress(vm, context) &&
                sampler->frames[last->first_frame] == address;
    return same ? last : NULL;
}

static SampleRecord *new_record(Sampler *sampler, const ucontext_t *context)
{
    const Vm *vm = sampler->vm;
    if (sampler->record_count == MOST_RECORDS)
        return NULL;
    SampleRecord *record = &sampler->records[sampler->record_count];
    uint32_t first = sampler->record_count ? record[-1].first_frame + record[-1].depth : 0;
    if (first + STACK_DEPTH > MOST_FRAMES)
        return NULL;
    size_t depth = position_stack(vm, context, &sampler->frames[first], STACK_DEPTH);
    if (depth == 0)
        return NULL;
    const Thread *thread = position_thread(vm, context);
    *record = (SampleRecord){.thread = thread->id,
                             .entry = thread->entry,
                             .first_frame = first,
                             .depth = (uint32_t)depth,
                             .resumed = !sampler->in_loop,
                             .progress = position_progress(vm, context)};
    sampler->record_count++;
    return record;
}

static SampleRecord *find_record(Sampler *sampler, const ucontext_t *context, Activity activity)
{
    /* The scheduler lets a blocked builtin go on outside the loop. */
    bool at_instruction =
        (sampler->in_loop && activity != ACTIVITY_SCHEDULING) || activity == ACTIVITY_BUILTIN;
    if (!at_instruction || !sampler->vm->current)
        return NULL;
    SampleRecord *record = running_record(sampler, context);
    return record ? record : new_record(sampler, context);
}

void sampler_tick(Sampler *sampler, const ucontext_t *context)
{
    Vm *vm = sampler->vm;
    Ledger *ledger = sampler->ledger;
    if (!sampler->window_open) {
        sampler->unweighed = 0;
        return;
    }
    uint64_t now = clock_ticks(&vm->clock);
    uint64_t span = clock_elapsed(sampler->mark, now);
    uint64_t weight = span + sampler->unweighed;
    ledger->loop_ticks += (double)span;
    sampler->mark = vm->probe.stamp = now;
    sampler->unweighed = 0;
    sampler->has_ticked = true;
    sampler->punctual_ticks = span > 2 * sampler->period ? 0 : sampler->punctual_ticks + 1;

    Activity activity = vm->probe.activity;
    SampleRecord *record = find_record(sampler, context, activity);
    if (record)
        record->span += span;
    if (sampler->in_listener && !activity_is_collecting(activity)) {
        ledger->unsampled_ticks += (double)weight;
        return;
    }
    ledger->samples++;
    if (!record) {
        ledger->machine_sampled += activity_is_collecting(activity) ? 0 : (double)weight;
    } else if (activity_is_collecting(activity)) {
        record->collector += weight;
    } else {
        bool may_sleep = activity == ACTIVITY_BUILTIN || activity == ACTIVITY_LOADING;
        uint64_t asleep = may_sleep ? sampler_claim_sleep(sampler, weight) : 0;
        record->waiting += asleep;
        record->running += clock_elapsed(asleep, weight);
    }
}

uint64_t sampler_open_window(Sampler *sampler)
{
    uint64_t now = clock_ticks(&sampler->vm->clock);
    sampler->mark = sampler->vm->probe.stamp = now;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sampler->window_open = true;
    return now;
}

uint64_t sampler_close_window(Sampler *sampler)
{
    sampler->window_open = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    uint64_t now = clock_ticks(&sampler->vm->clock);
    uint64_t span = clock_elapsed(sampler->mark, now);
    sampler->ledger->loop_ticks += (double)span;
    sampler->unweighed += span;
    return now;
}

bool sampler_sees_stall(const Sampler *sampler)
{
    const SampleRecord *record = running_record(sampler, NULL);
    return record && record->span >= sampler->least_stall;
}

static void enter_record(Sampler *sampler, Walker *walker, const SampleRecord *record)
{
    Ledger *ledger = sampler->ledger;
    const CodeAddress *frames = &sampler->frames[record->first_frame];
    for (size_t i = 0; i < record->depth; i++) {
        if (!atlas_has(ledger->atlas, frames[i])) {
            ledger->machine_sampled += (double)record->running;
            return;
        }
    }
    RawStack stack = {record->thread, record->entry, frames, record->depth};
    NodeTime *time = ledger_time_at(ledger, walker_enter(walker, &stack), frames[0]);
    time->collector += (double)record->collector;
    time->waiting += (double)record->waiting;
    ledger->unsampled_ticks += (double)record->waiting;
    if (record->span < sampler->least_stall) {
        time->sampled += (double)record->running;
        return;
    }
    time->measured += (double)record->running;
    ledger->unsampled_ticks += (double)record->running;
    if (!record->resumed)
        ledger_add_singular(ledger, frames[0], (double)record->span);
}

void sampler_drain(Sampler *sampler, Walker *walker)
{
    for (size_t i = 0; i < sampler->record_count; i++)
        enter_record(sampler, walker, &sampler->records[i]);
    sampler->record_count = 0;
    sampler->has_ticked = false;
}

double sampler_surest_stall_ns(const Sampler *sampler)
{
    return floor(((double)sampler->least_stall + LONGEST_PERIOD * (double)sampler->period) *
                 sampler->ns_per_tick / 1e4) *
           1e4;
}
