/* Puts the instruments together, and switches them on and off. */
#include "cost/collect/collection.h"

#include "exec/position.h"
#include "exec/slot.h"

/* The sampler's records are drained after at most so many instructions. */
enum { LONGEST_RUN = 8192 };

static void grow_ledger(Collection *collection)
{
    ledger_grow(&collection->ledger);
    if (collection->options.memory)
        allocations_grow(&collection->ledger, collection->vm->codes.count);
}

static void add_code(Collection *collection, Code *code)
{
    atlas_add(&collection->atlas, code);
    grow_ledger(collection);
    if (collection->measuring && !collection->options.only_counts)
        stepper_set_traps(&collection->stepper, code, true);
}

static void count_thread(Ledger *ledger, uint32_t id, CodeAddress entry)
{
    uint32_t row = ledger_thread_row(ledger, id, entry);
    ledger->threads.at[row].threads++;
}

static void add_thread(Collection *collection, uint32_t id, CodeAddress entry)
{
    if (collection->program == 0)
        collection->program = entry;
    count_thread(&collection->ledger, id, entry);
    if (!collection->measuring || !collection->vm->current)
        return;
    const Atlas *atlas = &collection->atlas;
    CodeAddress site = position_now(collection->vm);
    if (atlas_has(atlas, site) && atlas->sites.at[site].op == OP_MSPAWN)
        ledger_add_sighting(&collection->ledger, site, atlas->sites.at[entry].function, 1);
}

static void notice(Listener *listener, const Event *event)
{
    Collection *collection = CONTAINER_OF(listener, Collection, listener);
    if (event->kind == EVENT_NEW_CODE)
        add_code(collection, collection->vm->codes.at[event->subject]);
    else
        add_thread(collection, event->subject, (CodeAddress)event->amount);
}

/* The ledger keeps the sum of the counts at each end, less those at each beginning. */
static void add_counts(Collection *collection, int64_t sign)
{
    Ledger *ledger = &collection->ledger;
    VEC_EACH (code, &collection->vm->codes) {
        uint32_t length = (*code)->module->code_count;
        int64_t *counts = NEW_ARRAY(int64_t, length);
        code_counts(collection->vm, *code, counts);
        for (uint32_t pc = 0; pc < length; pc++) {
            CodeAddress address = (*code)->first + pc;
            ledger->counts.at[address] += sign * counts[pc];
            ledger->taken.at[address] += sign * (*code)->notes[pc].taken;
            ledger->picked.at[address] += sign * (*code)->notes[pc].picked;
        }
        free(counts);
    }
}

static void begin_measuring(Collection *collection)
{
    Vm *vm = collection->vm;
    collection->measuring = collection->allocations.counting = true;
    add_counts(collection, -1);
    if (collection->options.only_counts)
        return;
    VEC_EACH (code, &vm->codes)
        stepper_set_traps(&collection->stepper, *code, true);
    probe_listen(&vm->probe, &collection->pauses.listener);
    collection->host_began = collection->sampler.host.last = host_read();
    ticker_resume(&collection->sampler.ticker);
    collection->began = sampler_open_window(&collection->sampler);
    stepper_begin(&collection->stepper, collection->began);
}

static void end_measuring(Collection *collection)
{
    Vm *vm = collection->vm;
    if (collection->options.only_counts) {
        collection->measuring = false;
        add_counts(collection, 1);
        return;
    }
    uint64_t now = sampler_close_window(&collection->sampler);
    ticker_pause(&collection->sampler.ticker);
    HostReading host = host_read();
    collection->off_processor_ns += (double)(host.wall_ns - collection->host_began.wall_ns) -
                                    (double)(host.cpu_ns - collection->host_began.cpu_ns);
    collection->ledger.elapsed_ticks += (double)clock_elapsed(collection->began, now);
    collection->recorder.program_ticks = recorder_program_clock(&collection->recorder, now);
    collection->measuring = collection->allocations.counting = false;
    probe_unlisten(&vm->probe, &collection->pauses.listener);
    sampler_drain(&collection->sampler, &collection->walker);
    pauses_settle(&collection->pauses);
    VEC_EACH (code, &vm->codes)
        stepper_set_traps(&collection->stepper, *code, false);
    add_counts(collection, 1);
}

static void clear(Collection *collection)
{
    ledger_clear(&collection->ledger);
    grow_ledger(collection);
    walker_forget(&collection->walker);
    owners_free(&collection->allocations.owners);
    collection->off_processor_ns = 0;
    VEC_EACH (thread, &collection->vm->threads)
        count_thread(&collection->ledger, (*thread)->id, (*thread)->entry);
}

static void obey_timer(Collection *collection)
{
    if (collection->measuring)
        end_measuring(collection);
    if (collection->clearing)
        clear(collection);
    collection->clearing = false;
    recorder_forget(&collection->recorder);
    pauses_forget(&collection->pauses);
    if (collection->wanted)
        begin_measuring(collection);
}

static void take_samples(Collection *collection)
{
    Sampler *sampler = &collection->sampler;
    uint64_t start = sampler_close_window(sampler);
    sampler_drain(sampler, &collection->walker);
    if (ledger_thin(&collection->ledger, TREE_SLACK))
        walker_forget(&collection->walker);
    stepper_plan(&collection->stepper, start);
    double cost_ticks = (double)clock_elapsed(start, sampler_open_window(sampler));
    collection->ledger.probe_ticks += cost_ticks;
    collection->recorder.program_ticks -= cost_ticks;
}

static void run_measured(Collection *collection)
{
    Sampler *sampler = &collection->sampler;
    RunStop stop = RUN_PAUSED;
    while (stop != RUN_OVER) {
        int64_t leeway =
            stop == RUN_TRAPPED ? 0 : stepper_leeway(&collection->stepper, LONGEST_RUN);
        sampler->in_loop = true;
        stop = leeway > 0 ? run_loop(collection->vm, leeway) : stepper_run(&collection->stepper);
        sampler->in_loop = false;
        if (UNLIKELY(sampler->has_ticked))
            take_samples(collection);
    }
}

static void drive(Driver *driver, Vm *vm)
{
    Collection *collection = CONTAINER_OF(driver, Collection, driver);
    if (LIKELY(collection->measuring))
        run_measured(collection);
    else
        while (run_loop(vm, LONGEST_RUN) != RUN_OVER) {
        }
    if (UNLIKELY(collection->clearing || collection->wanted != collection->measuring))
        obey_timer(collection);
}

/* The first `start` bounds the profile, so it drops what came before. */
static void take_command(DisTimer *timer, Vm *vm, TimerCommand command)
{
    Collection *collection = CONTAINER_OF(timer, Collection, timer);
    collection->wanted = command != TIMER_STOP;
    collection->clearing |=
        command == TIMER_START_CLEAR || (command == TIMER_START && !collection->bounded);
    collection->bounded = true;
    run_request_pause(vm);
}

static Stats times_of(const DisTimer *timer, CodeAddress address, double *floor_ticks)
{
    const Collection *collection = CONTAINER_OF(timer, Collection, timer);
    const Ledger *ledger = &collection->ledger;
    Timing *timing = ledger->tallies.at[address].timing;
    *floor_ticks = collection->options.raw ? 0 : ledger->floor.ticks;
    int64_t count = collection->measuring ? 0 : ledger->counts.at[address];
    return timing ? timing_whole(timing, (uint64_t)count, NULL) : (Stats){0};
}

Collection *collect_open(Vm *vm, const CollectOptions *options, Error *error)
{
    Collection *collection = NEW(Collection);
    collection->vm = vm;
    collection->options = *options;
    uint32_t hz = collection->options.hz = options->hz ? options->hz : COLLECT_DEFAULT_HZ;
    collection->ledger.atlas = &collection->atlas;
    collection->walker = (Walker){.vm = vm, .ledger = &collection->ledger};
    sampler_init(&collection->sampler, vm, &collection->ledger, hz);
    /* A test that scripts the clock gives the ticks as well. */
    bool ticks = !options->exact && !options->only_counts && vm->clock.source != SOURCE_SCRIPT;
    if (ticks && !sampler_make_timer(&collection->sampler, hz, error)) {
        sampler_free(&collection->sampler);
        free(collection);
        return NULL;
    }
    recorder_init(&collection->recorder, &collection->walker, &vm->clock, options->raw);
    pauses_init(&collection->pauses, &collection->sampler, &collection->recorder);
    stepper_init(&collection->stepper, &collection->pauses, options->exact);
    VEC_EACH (code, &vm->codes)
        add_code(collection, *code);

    collection->wanted = true;
    collection->driver.run = drive;
    collection->timer = (DisTimer){.command = take_command, .times = times_of};
    collection->listener = (Listener){
        .wanted = EVENT_BIT(EVENT_NEW_CODE) | EVENT_BIT(EVENT_THREAD_START), .notice = notice};
    vm->driver = options->only_counts ? NULL : &collection->driver;
    vm->timer = options->only_counts ? NULL : &collection->timer;
    probe_listen(&vm->probe, &collection->listener);
    if (options->memory) {
        allocations_init(&collection->allocations, &collection->sampler);
        probe_listen(&vm->probe, &collection->allocations.listener);
        heap_notice_listeners(&vm->heap);
    }
    return collection;
}

void collect_resume(Collection *collection)
{
    if (collection->wanted && !collection->measuring)
        begin_measuring(collection);
}

void collect_pause(Collection *collection)
{
    if (collection->measuring)
        end_measuring(collection);
}

void collect_close(Collection *collection)
{
    Vm *vm = collection->vm;
    collect_pause(collection);
    probe_unlisten(&vm->probe, &collection->listener);
    probe_unlisten(&vm->probe, &collection->allocations.listener);
    vm->driver = NULL;
    vm->timer = NULL;
    owners_free(&collection->allocations.owners);
    pauses_forget(&collection->pauses);
    recorder_free(&collection->recorder);
    sampler_free(&collection->sampler);
    walker_free(&collection->walker);
    ledger_clear(&collection->ledger);
    atlas_free(&collection->atlas);
    free(collection);
}
