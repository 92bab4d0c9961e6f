#include "kprof/from_run.h"

#include "base/file.h"
#include "base/map.h"
#include "exec/code.h"
#include "kprof/phase.h"
#include "kprof/process.h"
#include "module/symbols.h"
#include "probe/native_text.h"
#include "report/units.h"

#include <inttypes.h>
#include <math.h>

#define NOTABLE_SHARE 0.02

/* A sampled Limbo frame, as a node of the profile's stacks. */
typedef struct LimboPlace {
    uint32_t node, function_id, line;
    const char *file, *function;
} LimboPlace;

typedef struct Builder {
    KernelProfile *profile;
    Process process;
    LimboPlace *places; /* by sample frame */
    bool handlers;
} Builder;

/* All but the node. */
static LimboPlace describe_address(Stacks *stacks, const Code *code, CodeAddress address)
{
    uint32_t pc = address - code->first;
    const FunctionExtent *extent = code_function_at(code, pc);
    const SourceFile *source = symbols_file_at(code->module, pc);
    Buffer name = {0};
    buffer_printf(&name, "%s.", code->module->name);
    code_function_name(code, extent, &name);
    uint32_t function = stacks_function(
        stacks, (StackFunction){buffer_text(&name), source ? source->name : code->path,
                                symbols_line_at(code->module, extent->first_pc), FRAME_KIND_LIMBO});
    buffer_free(&name);
    return (LimboPlace){STACKS_ROOT, function, symbols_line_at(code->module, pc),
                        stacks->functions.at[function].file, stacks->functions.at[function].name};
}

static LimboPlace *place_frames(Stacks *stacks, const Vm *vm, const Samples *samples)
{
    LimboPlace *places = NEW_ARRAY(LimboPlace, samples->frame_count);
    places[0] = (LimboPlace){.node = STACKS_ROOT, .file = "", .function = ""};
    Map described = {0}; /* from an address to the first frame that had it */
    for (uint32_t i = 1; i < samples->frame_count; i++) {
        SampleFrame frame = samples->frames[i];
        uint32_t earlier = map_get(&described, frame.address);
        const Code *code = earlier == MAP_ABSENT ? vm_code_at(vm, frame.address) : NULL;
        if (code) {
            places[i] = describe_address(stacks, code, frame.address);
            map_put(&described, frame.address, i);
        } else if (earlier != MAP_ABSENT) {
            places[i] = places[earlier];
        } else {
            places[i] = places[frame.caller];
            continue;
        }
        places[i].node =
            stacks_child(stacks, places[frame.caller].node, places[i].function_id, places[i].line);
    }
    map_free(&described);
    return places;
}

static FrameKind kind_of(Activity phase)
{
    if (phase == ACTIVITY_WAITING)
        return FRAME_KIND_WAITING;
    return activity_is_collecting(phase) ? FRAME_KIND_COLLECTOR : FRAME_KIND_NATIVE;
}

/* The phase stands for the native frames between the Limbo function and the symbol. */
static uint32_t phase_node(Stacks *stacks, uint32_t caller, Activity phase)
{
    if (phase == ACTIVITY_INTERPRETING)
        return caller;
    char *name = xsprintf("[%s]", phase_name(phase));
    uint32_t function = stacks_function(stacks, (StackFunction){name, NULL, 0, kind_of(phase)});
    free(name);
    return stacks_child(stacks, caller, function, 0);
}

static void add_site(Builder *builder, const SampleSite *site)
{
    KernelProfile *profile = builder->profile;
    Tally tally = {site->count, site->ns, site->squares};
    /* A tick that was held back through a wait has measured it, and leaves one period in doubt. */
    if (site->key.activity == ACTIVITY_WAITING)
        tally.squares = (double)site->count * (double)profile->tick_ns * (double)profile->tick_ns;
    NativePlace native = process_find(&builder->process, site->key.native_pc);
    bool in_kernel = native.file == builder->process.files.at;
    Activity phase = phase_of(site->key.activity, site->key.native_pc);
    tally_add(&profile->total, tally);
    tally_add(&profile->phases[phase], tally);
    if (!in_kernel)
        tally_add(&profile->outside, tally);

    const LimboPlace *limbo = &builder->places[site->key.frame];
    if (activity_is_collecting(phase))
        VEC_PUSH(&profile->triggers, (TriggerRow){phase, site->key.cause, limbo->file,
                                                  limbo->function, limbo->line, tally});
    SymbolRow row = {native.symbol ? native.symbol : "[unknown]", NULL, tally};
    if (site->key.native_pc == ABSENT_PC)
        row.name = "[off the CPU]";
    else if (in_kernel)
        row.name = profile_listed_name(row.name, builder->handlers);
    else
        row.library = native.file ? native.file->name : "no file";
    profile_add_symbol(profile, row, phase_node(profile->stacks, limbo->node, phase),
                       kind_of(phase));
}

static void warn_of_stripped_files(KernelProfile *profile, const Process *process)
{
    VEC_EACH (file, &process->files) {
        if (file->image.stripped && file == process->files.at)
            SAY(&profile->warnings, "%s is stripped, so its functions have no names.",
                path_base(profile->text));
        else if (file->image.stripped)
            SAY(&profile->warnings,
                "%s is stripped, so only the functions that it exports have names.", file->name);
    }
}

static void warn_of_sampling(KernelProfile *profile, const Sampler *sampler)
{
    double absent = share_of((Tally){.ns = sampler->absent_ns}, profile->total);
    if (absent > NOTABLE_SHARE)
        SAY(&profile->warnings,
            "for %s of the time the machine was off the CPU: the host ran something else, "
            "or a system call blocked. That time counts as waiting.",
            units_percent(absent).text);
    if (sampler->samples.shortened > 0)
        SAY(&profile->warnings,
            "there were too many different stacks: %" PRIu64
            " samples lost their callers, and %" PRIu64 " of them are left out.",
            sampler->samples.shortened, sampler->samples.dropped);
}

static void open_process(Process *process, const Samples *samples)
{
    uint64_t *addresses = NEW_ARRAY(uint64_t, samples->site_count + 1);
    for (uint32_t i = 0; i < samples->site_count; i++)
        addresses[i] = samples->sites[i].key.native_pc;
    process_open(process, addresses, samples->site_count);
    free(addresses);
}

void profile_from_run(KernelProfile *profile, const Sampler *sampler, Vm *vm, bool handlers)
{
    Builder builder = {.profile = profile, .handlers = handlers};
    open_process(&builder.process, &sampler->samples);
    char *path = realpath(OWN_EXECUTABLE, NULL);
    profile_open(profile, path ? path : OWN_EXECUTABLE, builder.process.files.at[0].image.ktzero,
                 sampler->ticker.mean_period_ns);
    free(path);
    profile->from_run = true;
    profile->stacks->program = path_base(profile->text);
    profile->heap = heap_statistics(&vm->heap);
    profile->heap.collector_ns =
        fmax(profile->heap.collector_ns - (double)sampler->collector_absent_ns, 0);
    builder.places = place_frames(profile->stacks, vm, &sampler->samples);
    for (uint32_t i = 0; i < sampler->samples.site_count; i++)
        add_site(&builder, &sampler->samples.sites[i]);
    warn_of_stripped_files(profile, &builder.process);
    warn_of_sampling(profile, sampler);
    profile_finish(profile);
    free(builder.places);
    process_close(&builder.process);
}

bool kpdata_from_run(const Sampler *sampler, Buffer *bytes, Error *error)
{
    NativeText text;
    if (!native_text_find(&text, error))
        return false;
    uint32_t tick_us = (uint32_t)((sampler->ticker.mean_period_ns + 500) / 1000);
    Kpdata data = kpdata_new(text.end - text.start, tick_us);
    const SampleSite *sites = sampler->samples.sites;
    for (uint32_t i = 0; i < sampler->samples.site_count; i++)
        kpdata_add(&data, sites[i].key.native_pc - text.start, sites[i].ns);
    kpdata_encode(&data, bytes);
    kpdata_free(&data);
    return true;
}
