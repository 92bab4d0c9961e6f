/* kprof run: samples the Dis machine while it runs a program. */
#include "base/signals.h"
#include "cost/commands.h"
#include "exec/position.h"
#include "heap/statistics.h"
#include "kprof/commands.h"
#include "kprof/dump.h"
#include "native/process.h"
#include "native/recorder.h"

#include <string.h>
#include <sys/auxv.h>

enum { DRAIN_BYTES = 256 << 10 };

/* The linker marks out the sections of exec/loop.h and heap/internal.h. */
extern const char handlers_start[] __asm__("__start_" HANDLERS_SECTION);
extern const char handlers_end[] __asm__("__stop_" HANDLERS_SECTION);
extern const char allocates_start[] __asm__("__start_dis_allocates");
extern const char allocates_end[] __asm__("__stop_dis_allocates");
extern const char frees_start[] __asm__("__start_dis_frees");
extern const char frees_end[] __asm__("__stop_dis_frees");

static const NativePart phases[ACTIVITY_COUNT] = {
    [ACTIVITY_INTERPRETING] = {.name = "interpreting", .kind = PHASE_KIND_BYTECODE},
    [ACTIVITY_BUILTIN] = {.name = "builtins", .kind = PHASE_KIND_RUNNING},
    [ACTIVITY_ALLOCATING] = {.name = "allocation", .kind = PHASE_KIND_RUNNING},
    [ACTIVITY_FREEING] = {.name = "freeing", .kind = PHASE_KIND_RUNNING},
    [ACTIVITY_ROOTS] = {.name = "roots", .kind = PHASE_KIND_COLLECTOR},
    [ACTIVITY_MARKING] = {.name = "marking", .kind = PHASE_KIND_COLLECTOR},
    [ACTIVITY_SWEEPING] = {.name = "sweeping", .kind = PHASE_KIND_COLLECTOR},
    [ACTIVITY_SCHEDULING] = {.name = "scheduling", .kind = PHASE_KIND_RUNNING},
    [ACTIVITY_LOADING] = {.name = "compiling and loading", .kind = PHASE_KIND_RUNNING},
    [ACTIVITY_WAITING] = {.name = "waiting", .kind = PHASE_KIND_WAITING},
};

static const char *const causes[] = {[GC_BY_ALLOCATION] = "allocation",
                                     [GC_BY_QUANTUM] = "quantum",
                                     [GC_BY_IDLENESS] = "idleness",
                                     [GC_BY_REQUEST] = "request"};

typedef struct SampledRun {
    const KprofOptions *options;
    Launch *launch;
    Vm *vm;
    Instrument *counts;
    NativeSampler sampler;
    NativeRecorder *recorder;
    Listener listener;
    SnapshotTaker snapshot_taker;
} SampledRun;

static uint32_t phase_at(uint32_t announced, uint64_t pc)
{
    if (announced != ACTIVITY_INTERPRETING && announced != ACTIVITY_BUILTIN)
        return announced;
    if (pc >= (uintptr_t)allocates_start && pc < (uintptr_t)allocates_end)
        return ACTIVITY_ALLOCATING;
    return pc >= (uintptr_t)frees_start && pc < (uintptr_t)frees_end ? ACTIVITY_FREEING : announced;
}

static bool locate(NativeSampler *sampler, const ucontext_t *context, NativeSample *sample,
                   uint32_t *positions)
{
    const Vm *vm = CONTAINER_OF(sampler, SampledRun, sampler)->vm;
    Activity phase = vm->probe.activity;
    sample->phase = (uint8_t)phase;
    sample->cause = (uint8_t)vm->heap.collector.cause;
    if (vm->current)
        sample->depth = (uint32_t)position_stack(vm, context, positions, SAMPLE_POSITIONS_MAX);
    if (sample->depth == 0 && activity_is_collecting(phase)) {
        positions[0] = position_now(vm);
        sample->depth = positions[0] != 0;
    }
    return phase == ACTIVITY_WAITING;
}

/* An address may pass to other code, so the recorder gets each instruction's index plus one. */
static void number_positions(SampledRun *run)
{
    size_t count = 0;
    const uint32_t *instructions = instrument_instructions(run->counts, &count);
    for (size_t at = 0; at < run->sampler.length;) {
        const NativeSample *sample = (const NativeSample *)(run->sampler.bytes + at);
        uint32_t *positions = (uint32_t *)sample_positions(sample);
        for (uint32_t i = 0; i < sample->depth; i++)
            positions[i] = positions[i] < count ? instructions[positions[i]] + 1 : 0;
        at += sample_bytes(sample);
    }
}

/* With the sampler paused. */
static void drain(SampledRun *run)
{
    number_positions(run);
    char *map = process_own_map();
    native_recorder_add(run->recorder, map, run->sampler.bytes, run->sampler.length);
    run->sampler.length = 0;
    free(map);
}

static void drain_if_due(Listener *listener, const Event *event)
{
    SampledRun *run = CONTAINER_OF(listener, SampledRun, listener);
    if (LIKELY(run->sampler.length < (event->kind == EVENT_UNLOAD ? 1 : DRAIN_BYTES)))
        return;
    native_sampler_pause(&run->sampler);
    drain(run);
    native_sampler_resume(&run->sampler);
}

static void add_samples(SampledRun *run, Profile *profile)
{
    Vm *vm = run->vm;
    size_t count = profile->instructions.count + 1;
    uint32_t *instructions = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        instructions[i] = i - 1;
    clock_calibrate(&vm->clock);
    HeapStatistics heap = heap_statistics(&vm->heap);
    profile->collector.steps = heap.steps;
    profile->native.cycles = heap.cycles;
    profile->native.collector_ns = heap.collector_ns;
    drain(run);
    native_recorder_fill(run->recorder, profile, instructions, count);
    free(instructions);
    if (run->sampler.lost_ns > 0)
        PROFILE_NOTE(profile, "memory ran out, and %.0f ms of samples are left out.",
                     (double)run->sampler.lost_ns / 1e6);
}

static bool report(SampledRun *run, Occasion occasion)
{
    native_sampler_pause(&run->sampler);
    instrument_pause(run->counts);
    Profile *profile = profile_copy_code(command_run_profile(run->launch, run->counts));
    add_samples(run, profile);
    return kprof_write_outputs(profile, native_recorder_kpdata(run->recorder), run->options,
                               occasion);
}

static void take_snapshot(SnapshotTaker *taker)
{
    SampledRun *run = CONTAINER_OF(taker, SampledRun, snapshot_taker);
    report(run, OCCASION_SNAPSHOT);
    instrument_resume(run->counts);
    native_sampler_resume(&run->sampler);
}

static int sample_program(SampledRun *run, const Cli *cli)
{
    run->sampler.stack.end = (uintptr_t)__builtin_frame_address(0);
    native_sampler_resume(&run->sampler);
    if (!launch_start(run->launch, cli->operands, cli->operand_count))
        return launch_status(run->launch);
    probe_listen(&run->vm->probe, &run->listener);
    signals_catch();
    launch_take_snapshots(run->launch, &run->snapshot_taker);
    instrument_resume(run->counts);
    launch_run(run->launch);
    probe_unlisten(&run->vm->probe, &run->listener);
    bool written =
        report(run, signals_stop() == SIGPIPE ? OCCASION_PIPE_CLOSED : OCCASION_RUN_ENDED);
    int status = launch_status(run->launch);
    return status == STATUS_OK && !written ? STATUS_FAILED : status;
}

int kprof_run(const KprofOptions *options, const Cli *cli)
{
    NativeText handlers = {(uintptr_t)handlers_start, (uintptr_t)handlers_end};
    SampledRun run = {.options = options,
                      .launch = launch_open(COMMAND, &options->launch),
                      .sampler = {.locate = locate, .interpreter = handlers},
                      .listener = {.wanted = EVENT_BIT(EVENT_QUANTUM) |
                                             EVENT_BIT(EVENT_IDLE_BEGIN) | EVENT_BIT(EVENT_UNLOAD),
                                   .notice = drain_if_due},
                      .snapshot_taker = {take_snapshot}};
    if (!run.launch)
        return STATUS_FAILED;
    run.vm = launch_vm(run.launch);
    run.recorder = native_recorder_new(&(NativeMachine){
        phases, ACTIVITY_COUNT, causes, getauxval(AT_ENTRY), handlers,
        options->handlers ? NULL : HANDLERS_NAME, 1000000000 / options->hz, phase_at});
    Error error;
    run.counts = instrument_open(
        run.vm, &(InstrumentOptions){.recorder.hz = options->hz, .only_counts = true}, &error);
    int status = run.counts && native_sampler_open(&run.sampler, options->hz, &error)
                     ? sample_program(&run, cli)
                     : (int)cli_fail(COMMAND, "%s", error.text);
    native_sampler_close(&run.sampler);
    if (run.counts)
        instrument_close(run.counts);
    native_recorder_free(run.recorder);
    launch_close(run.launch);
    return status;
}
