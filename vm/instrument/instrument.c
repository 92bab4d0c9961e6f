/* Puts the parts together, and switches them on and off. */
#include "instrument/parts.h"

#include "exec/counts.h"
#include "exec/position.h"

/* The samples are taken after at most so many instructions. */
enum { LONGEST_RUN = 8192 };

static void add_code(Instrument *instrument, Code *code)
{
    code_map_add(&instrument->code_map, code);
    size_t known = instrument->recorder.instructions.count;
    recorder_notice_code(&instrument->recorder);
    for (size_t i = known; i < instrument->code_map.sites.count; i++) {
        const Site *site = &instrument->code_map.sites.at[i];
        instrument->recorder.instructions.at[i].is_inner = site->is_inner;
        instrument->recorder.instructions.at[i].next = site->next;
    }
    counts_clear_work(instrument->vm, code);
    if (!instrument->options.only_counts)
        stepper_set_traps(instrument, code, instrument->measuring);
}

static uint32_t count_thread(Instrument *instrument, uint32_t id, CodeAddress address)
{
    Recorder *recorder = &instrument->recorder;
    uint32_t entry = code_map_instruction(&instrument->code_map, address);
    uint32_t row = recorder_thread_row(recorder, id, entry);
    recorder->profile->threads.at[row].threads++;
    return recorder->profile->threads.at[row].function;
}

static void add_thread(Instrument *instrument, uint32_t id, CodeAddress entry)
{
    const Vm *vm = instrument->vm;
    Profile *profile = instrument->recorder.profile;
    uint32_t function = count_thread(instrument, id, entry);
    if (!vm->current) {
        profile->modules.at[profile->functions.at[function].module].is_program = true;
        counts_add_thread(&instrument->code_map, NO_INDEX, function);
    } else if (instrument->measuring) {
        counts_add_thread(&instrument->code_map,
                          code_map_instruction(&instrument->code_map, position_now(vm)), function);
    }
}

/* The profile takes all that it will need of the code. */
static void notice_unload(Listener *listener, const Event *event)
{
    Instrument *instrument = CONTAINER_OF(listener, Instrument, unload_listener);
    Sampler *sampler = &instrument->recorder.sampler;
    const Code *code = instrument->vm->codes_by_id.at[event->subject];
    Blindness blindness = instrument->recorder.running ? sampler_go_blind(sampler) : (Blindness){0};
    if (instrument->measuring)
        counts_take_code(&instrument->code_map, instrument->vm, code);
    threads_take_code(instrument);
    instrument->allocations.levels.count = 0;
    code_map_describe(&instrument->code_map, code);
    if (instrument->recorder.running)
        sampler_see_again(sampler, blindness);
}

static void notice(Listener *listener, const Event *event)
{
    Instrument *instrument = CONTAINER_OF(listener, Instrument, listener);
    Sampler *sampler = &instrument->recorder.sampler;
    if (event->kind == EVENT_ASIDE_BEGIN || event->kind == EVENT_ASIDE_END) {
        if (instrument->recorder.running && event->kind == EVENT_ASIDE_BEGIN)
            instrument->aside = sampler_go_blind(sampler);
        else if (instrument->recorder.running)
            sampler_see_again(sampler, instrument->aside);
        return;
    }
    if (event->kind == EVENT_NEW_CODE && instrument->recorder.running) {
        Blindness blindness = sampler_go_blind(sampler);
        add_code(instrument, instrument->vm->codes_by_id.at[event->subject]);
        sampler_see_again(sampler, blindness);
        return;
    }
    SamplerState state = sampler_enter_light_probe(sampler);
    if (event->kind == EVENT_NEW_CODE)
        add_code(instrument, instrument->vm->codes_by_id.at[event->subject]);
    else if (event->kind == EVENT_THREAD_START)
        add_thread(instrument, event->subject, (CodeAddress)event->amount);
    else if (instrument->code_map.owns_work)
        counts_take_calls(&instrument->code_map, instrument->vm, position_now(instrument->vm));
    sampler_leave_light_probe(sampler, state);
}

static void begin_measuring(Instrument *instrument)
{
    Vm *vm = instrument->vm;
    instrument->measuring = instrument->allocations.counting = instrument->is_stale = true;
    counts_begin(&instrument->code_map, vm);
    if (instrument->options.only_counts)
        return;
    VEC_EACH (code, &vm->codes)
        stepper_set_traps(instrument, *code, true);
    probe_listen(&vm->probe, &instrument->spans.listener);
    stepper_begin(instrument);
    threads_drop_counts(instrument);
    recorder_start(&instrument->recorder);
    threads_begin(instrument);
}

static void end_measuring(Instrument *instrument)
{
    Vm *vm = instrument->vm;
    recorder_stop(&instrument->recorder);
    instrument->measuring = instrument->allocations.counting = false;
    probe_unlisten(&vm->probe, &instrument->spans.listener);
    threads_end(instrument);
    counts_end(&instrument->code_map, vm);
    if (instrument->options.only_counts)
        return;
    VEC_EACH (code, &vm->codes)
        stepper_set_traps(instrument, *code, false);
}

static void clear(Instrument *instrument)
{
    recorder_clear(&instrument->recorder);
    counts_clear(&instrument->code_map);
    allocations_clear(&instrument->allocations);
    census_clear(&instrument->censuses);
    threads_clear(instrument);
    VEC_EACH (site, &instrument->stepper.sites)
        *site = (SiteSteps){0};
    instrument->stepper.cost_ns = instrument->stepper.draw.cost_ns = 0;
    VEC_EACH (thread, &instrument->vm->threads)
        count_thread(instrument, (*thread)->id, (*thread)->entry);
}

static void obey_timer(Instrument *instrument)
{
    if (!instrument->clearing && instrument->wanted == instrument->measuring)
        return;
    instrument_pause(instrument);
    if (instrument->clearing)
        clear(instrument);
    instrument->clearing = false;
    instrument_resume(instrument);
}

static void run_measured(Instrument *instrument)
{
    RunStop stop = RUN_PAUSED;
    while (stop != RUN_OVER) {
        int64_t leeway = stop == RUN_TRAPPED ? 0 : stepper_leeway(instrument, LONGEST_RUN);
        instrument->in_loop = true;
        stop = leeway > 0 ? run_loop(instrument->vm, leeway) : stepper_run(instrument);
        instrument->in_loop = false;
        if (UNLIKELY(instrument->recorder.sampler.has_ticked)) {
            recorder_take_samples(&instrument->recorder);
            stepper_plan(instrument);
        }
    }
}

static void drive(Driver *driver, Vm *vm)
{
    Instrument *instrument = CONTAINER_OF(driver, Instrument, driver);
    obey_timer(instrument);
    if (LIKELY(instrument->measuring))
        run_measured(instrument);
    else
        while (run_loop(vm, LONGEST_RUN) != RUN_OVER) {
        }
    obey_timer(instrument);
}

/* The first `start` bounds the profile, so it drops what came before. In later runs it adds on. */
static bool take_command(DisTimer *timer, Vm *vm, TimerCommand command, Error *error)
{
    (void)error;
    Instrument *instrument = CONTAINER_OF(timer, Instrument, timer);
    instrument->wanted = command != TIMER_STOP;
    instrument->clearing |= command == TIMER_START_CLEAR
                                ? instrument->recorder.profile->runs == 1 || instrument->has_started
                                : command == TIMER_START && !instrument->bounded;
    instrument->has_started |= instrument->wanted;
    instrument->bounded = true;
    vm->unloading.is_forbidden = true; /* Its reports go through the machine's code. */
    instrument->starts_stopped |= instrument->clearing;
    run_request_pause(vm);
    return true;
}

static void finish(Instrument *instrument)
{
    if (!instrument->is_stale || instrument->measuring)
        return;
    recorder_count_lines(&instrument->recorder);
    counts_fill(&instrument->code_map);
    if (!instrument->options.only_counts)
        recorder_finish(&instrument->recorder);
    instrument->is_stale = false;
}

static Stats times_of(DisTimer *timer, CodeAddress address)
{
    Instrument *instrument = CONTAINER_OF(timer, Instrument, timer);
    if (instrument->measuring)
        return (Stats){0};
    finish(instrument);
    const ProfileInstruction *row = &instrument->recorder.profile->instructions
                                         .at[code_map_instruction(&instrument->code_map, address)];
    return stats_from_summary(row->count, (double)row->count, row->times.mean_ns, row->times.min_ns,
                              row->times.max_ns, row->times.stddev_ns);
}

static void attach(Instrument *instrument, Vm *vm)
{
    instrument->vm = vm;
    instrument->wanted = !instrument->starts_stopped;
    instrument->has_started = false;
    instrument->code_map.instructions.count = 0;
    VEC_EACH (code, &vm->codes)
        add_code(instrument, *code);
    if (!instrument->options.only_counts) {
        vm->driver = &instrument->driver;
        vm->timer = &instrument->timer;
    }
    probe_listen(&vm->probe, &instrument->listener);
    probe_listen(&vm->probe, &instrument->unload_listener);
    threads_attach(instrument);
    if (instrument->options.memory)
        allocations_attach(instrument);
}

Instrument *instrument_open(Vm *vm, const InstrumentOptions *options, Error *error)
{
    Instrument *instrument = NEW(Instrument);
    instrument->options = *options;
    instrument->clock = vm->clock;
    RecorderOptions recording = options->recorder;
    recording.is_untimed = options->only_counts;
    if (!recorder_open(&instrument->recorder, &instrument->clock, recording, error)) {
        free(instrument);
        return NULL;
    }
    instrument->code_map.profile = instrument->recorder.profile;
    instrument->recorder.profile->method.memory = options->memory;
    instrument->driver.run = drive;
    instrument->timer = (DisTimer){.command = take_command, .times = times_of};
    instrument->listener =
        (Listener){.wanted = EVENT_BIT(EVENT_NEW_CODE) | EVENT_BIT(EVENT_THREAD_START) |
                             EVENT_BIT(EVENT_CALLEE) | EVENT_BIT(EVENT_ASIDE_BEGIN) |
                             EVENT_BIT(EVENT_ASIDE_END),
                   .notice = notice};
    instrument->unload_listener =
        (Listener){.wanted = EVENT_BIT(EVENT_UNLOAD), .notice = notice_unload};
    stacks_open(instrument);
    spans_open(instrument);
    attach(instrument, vm);
    return instrument;
}

void instrument_attach(Instrument *instrument, Vm *vm)
{
    recorder_next_run(&instrument->recorder);
    attach(instrument, vm);
}

void instrument_resume(Instrument *instrument)
{
    if (instrument->wanted && !instrument->measuring)
        begin_measuring(instrument);
}

void instrument_pause(Instrument *instrument)
{
    if (instrument->measuring)
        end_measuring(instrument);
}

static void describe_code(Instrument *instrument)
{
    VEC_EACH (code, &instrument->vm->codes)
        code_map_describe(&instrument->code_map, *code);
}

static void detach(Instrument *instrument)
{
    Vm *vm = instrument->vm;
    instrument_pause(instrument);
    probe_unlisten(&vm->probe, &instrument->listener);
    probe_unlisten(&vm->probe, &instrument->unload_listener);
    threads_detach(instrument);
    allocations_detach(instrument);
    if (vm->timer == &instrument->timer) {
        vm->driver = NULL;
        vm->timer = NULL;
    }
    stacks_close(&instrument->stacks);
    instrument->vm = NULL;
}

void instrument_detach(Instrument *instrument)
{
    describe_code(instrument);
    instrument_pause(instrument);
    threads_end_run(instrument);
    if (instrument->options.memory)
        census_end_run(instrument);
    detach(instrument);
}

Profile *instrument_profile(Instrument *instrument)
{
    Profile *profile = instrument->recorder.profile;
    if (instrument->vm)
        describe_code(instrument);
    threads_fill(instrument);
    if (instrument->options.memory)
        census_fill(instrument);
    instrument->is_stale = true;
    finish(instrument);
    profile->notes.count = 0;
    if (instrument->bounded)
        VEC_PUSH(&profile->notes, "The program bounded this profile with `dis timer`.");
    if (instrument->options.recorder.exact)
        VEC_PUSH(&profile->notes, "Timing every instruction makes the cheap ones look dearer: "
                                  "take means and shares from a run without --exact.");
    return profile;
}

const uint32_t *instrument_instructions(const Instrument *instrument, size_t *count)
{
    *count = instrument->code_map.instructions.count;
    return instrument->code_map.instructions.at;
}

void instrument_close(Instrument *instrument)
{
    if (instrument->vm)
        detach(instrument);
    VEC_FREE(&instrument->stepper.sites);
    threads_close(instrument);
    allocations_clear(&instrument->allocations);
    census_clear(&instrument->censuses);
    code_map_free(&instrument->code_map);
    recorder_close(&instrument->recorder);
    free(instrument);
}

static void close_own(DisTimer *timer)
{
    instrument_close(CONTAINER_OF(timer, Instrument, timer));
}

static bool open_own(DisTimer *timer, Vm *vm, TimerCommand command, Error *error)
{
    (void)timer;
    if (vm->driver)
        return error_set(error, "another tool is timing this program");
    Instrument *instrument =
        instrument_open(vm, &(InstrumentOptions){.recorder.exact = true}, error);
    if (!instrument)
        return false;
    instrument->timer.close = close_own;
    return take_command(&instrument->timer, vm, command, error);
}

void instrument_offer_timer(Vm *vm)
{
    static DisTimer offer = {.command = open_own};
    vm->timer = &offer;
}
