#include "native/recorder.h"

#include "base/file.h"
#include "native/process.h"
#include "profile/format/label.h"
#include "profile/namesakes.h"
#include "record/stack_tree.h"
#include "report/units.h"

#include <inttypes.h>
#include <math.h>

enum { NATIVE_DEPTH = 128, CAUSES = 256, MOST_NODES = 1 << 18 };
/* A root's owner is a phase and a cause. Positions follow it, and then symbols with this bit. */
#define SYMBOL_BIT UINT32_C(0x80000000)
#define NOTABLE_SHARE 0.02
/* How long one sample from inside a C call stands for, where Linux has 250 ticks a second. */
#define CPU_TICK_NS 4e6

/* Innermost first. */
typedef struct NativeStack {
    uint64_t pc;
    uint32_t phase;
    uint32_t symbols[NATIVE_DEPTH];
    size_t depth;
} NativeStack;

struct NativeRecorder {
    const NativeMachine *machine;
    NativeProcess process;
    const LoadedFile *kernel;
    TextRange interpreter;
    uint32_t loop_symbol; /* the interpreter's, if its range is not known; or NO_INDEX */
    Kpdata kpdata;
    StackTree tree;
    NativeParts symbols, phases;
    VEC(NativeStack) inside_calls; /* the last that was seen while ticks were held, by position */
    Map symbol_by_name, inside_by_position;
    uint32_t waiting_phase;
    double outside_ns, absent_ns, collector_absent_ns;
};

NativeRecorder *native_recorder_new(const NativeMachine *machine)
{
    NativeRecorder *recorder = NEW(NativeRecorder);
    recorder->machine = machine;
    if (machine->interpreter_name)
        recorder->process.merged = (TextRange){machine->interpreter.start, machine->interpreter.end,
                                               .name = machine->interpreter_name};
    for (uint32_t i = 0; i < machine->phase_count; i++) {
        VEC_PUSH(&recorder->phases, machine->phases[i]);
        if (machine->phases[i].kind == PHASE_KIND_WAITING)
            recorder->waiting_phase = i;
    }
    return recorder;
}

void native_recorder_free(NativeRecorder *recorder)
{
    process_close(&recorder->process);
    kpdata_free(&recorder->kpdata);
    stack_tree_free(&recorder->tree);
    VEC_FREE(&recorder->symbols);
    VEC_FREE(&recorder->phases);
    VEC_FREE(&recorder->inside_calls);
    map_free(&recorder->symbol_by_name);
    map_free(&recorder->inside_by_position);
    free(recorder);
}

/* The strings must outlive the recorder. */
static uint32_t symbol_named(NativeRecorder *recorder, const char *name, const char *library)
{
    return native_part(&recorder->symbols, &recorder->symbol_by_name, name, library);
}

static uint32_t symbol_at(NativeRecorder *recorder, uint64_t address)
{
    const LoadedFile *file = process_file_at(&recorder->process, address);
    if (!file)
        return symbol_named(recorder, "[unknown]", "no file");
    const TextRange *symbol = image_find(&file->image.symbols, address - file->bias);
    const char *name = symbol ? symbol->name : "[unknown]";
    return symbol_named(recorder, name, file == recorder->kernel ? NULL : path_base(file->path));
}

static uint64_t ktzero_of(const NativeRecorder *recorder)
{
    return kpdata_ktzero(recorder->kernel->image.start);
}

/* Returns the node of the sample's innermost position, under the root of `owner`. */
static NodeId enter_bytecode(StackTree *tree, const NativeSample *sample, uint32_t owner)
{
    const uint32_t *positions = sample_positions(sample);
    NodeId node = stack_tree_root(tree, owner);
    if (sample->depth == SAMPLE_POSITIONS_MAX)
        node = stack_tree_child(tree, node, 0);
    for (size_t i = sample->depth; i-- > 1;)
        node = stack_tree_call(tree, node, positions[i] & ~SYMBOL_BIT);
    return sample->depth > 0 ? stack_tree_child(tree, node, positions[0] & ~SYMBOL_BIT) : node;
}

static void add_time(NativeRecorder *recorder, const NativeSample *sample, const NativeStack *stack,
                     Sampled time)
{
    uint32_t phase = stack->phase;
    uint32_t cause = recorder->phases.at[phase].kind == PHASE_KIND_COLLECTOR ? sample->cause : 0;
    NodeId node = enter_bytecode(&recorder->tree, sample, phase * CAUSES + cause);
    for (size_t i = stack->depth; i-- > 0;)
        node = stack_tree_child(&recorder->tree, node, stack->symbols[i] | SYMBOL_BIT);
    recorder->tree.nodes.at[node].time.sampled += time.ns;
    recorder->tree.nodes.at[node].time.visits += (double)time.samples;
    sampled_add(&recorder->symbols.at[stack->symbols[0]].self, time);
    sampled_add(&recorder->phases.at[phase].self, time);
    uint64_t offset = stack->pc - recorder->kernel->bias - ktzero_of(recorder);
    kpdata_add(&recorder->kpdata, offset, (uint64_t)time.ns);
    if (offset >= recorder->kernel->image.end - ktzero_of(recorder))
        recorder->outside_ns += time.ns;
}

static void unwind(NativeRecorder *recorder, const NativeSample *sample, NativeStack *stack)
{
    uint64_t addresses[NATIVE_DEPTH];
    stack->pc = sample->stack.at.pc;
    stack->phase = sample->phase;
    stack->depth = process_unwind(&recorder->process, &sample->stack, recorder->interpreter,
                                  addresses, NATIVE_DEPTH);
    for (size_t i = 0; i < stack->depth; i++) {
        stack->symbols[i] = symbol_at(recorder, addresses[i]);
        if (recorder->machine->phase_at)
            stack->phase = recorder->machine->phase_at(stack->phase, addresses[i]);
        if (stack->symbols[i] == recorder->loop_symbol)
            stack->depth = i + 1;
    }
}

static NativeStack stack_named(NativeRecorder *recorder, uint32_t phase, const char *name)
{
    return (NativeStack){
        .phase = phase, .symbols = {symbol_named(recorder, name, NULL)}, .depth = 1};
}

/*
 * A tick that was held through a C call knows only which instruction made the call. It borrows the
 * native stack that was last seen inside a call from there.
 */
static void find_native_stack(NativeRecorder *recorder, const NativeSample *sample,
                              NativeStack *stack)
{
    uint32_t position = sample->depth ? sample_positions(sample)[0] : 0;
    uint32_t inside = map_get(&recorder->inside_by_position, position);
    if (sample->kind != TICK_RELEASED)
        unwind(recorder, sample, stack);
    else if (inside != MAP_ABSENT)
        *stack = recorder->inside_calls.at[inside];
    else
        *stack = stack_named(recorder, sample->phase, "[in a C call]");
    if (sample->kind == TICK_WHILE_HELD && inside != MAP_ABSENT) {
        recorder->inside_calls.at[inside] = *stack;
    } else if (sample->kind == TICK_WHILE_HELD) {
        map_put(&recorder->inside_by_position, position, (uint32_t)recorder->inside_calls.count);
        VEC_PUSH(&recorder->inside_calls, *stack);
    }
}

static void add_sample(NativeRecorder *recorder, const NativeSample *sample)
{
    NativeStack stack;
    find_native_stack(recorder, sample, &stack);
    PhaseKind kind = recorder->phases.at[sample->phase].kind;
    double ns = (double)sample->running_ns, absent_ns = (double)sample->absent_ns;
    /* A tick that comes late has measured its wait, and leaves only one period in doubt. */
    double tick_ns = (double)recorder->machine->tick_ns;
    if (kind == PHASE_KIND_WAITING) {
        add_time(recorder, sample, &stack, (Sampled){1, ns + absent_ns, tick_ns * tick_ns});
        return;
    }
    if (ns > 0)
        add_time(recorder, sample, &stack,
                 (Sampled){1, ns, ns * fmax(ns, sample->kind == TICK_USUAL ? 0 : CPU_TICK_NS)});
    if (absent_ns <= 0)
        return;
    stack = stack_named(recorder, recorder->waiting_phase, "[off the CPU]");
    add_time(recorder, sample, &stack,
             (Sampled){ns <= 0, absent_ns, absent_ns > tick_ns ? tick_ns * tick_ns : 0});
    recorder->absent_ns += absent_ns;
    recorder->collector_absent_ns += kind == PHASE_KIND_COLLECTOR ? absent_ns : 0;
}

static void find_kernel(NativeRecorder *recorder)
{
    static const LoadedFile unknown = {.path = ""};
    const NativeMachine *machine = recorder->machine;
    const LoadedFile *kernel = process_file_at(&recorder->process, machine->entry);
    recorder->kernel = kernel ? kernel : &unknown;
    recorder->kpdata = kpdata_new(recorder->kernel->image.end - ktzero_of(recorder),
                                  (uint32_t)((machine->tick_ns + 500) / 1000));
    recorder->interpreter =
        (TextRange){.address = machine->interpreter.start, .end = machine->interpreter.end};
}

void native_recorder_add(NativeRecorder *recorder, const char *map, const uint8_t *bytes,
                         size_t length)
{
    process_set_map(&recorder->process, map);
    if (!recorder->kernel)
        find_kernel(recorder);
    const NativeText loop = recorder->machine->interpreter;
    recorder->loop_symbol = loop.start && !loop.end ? symbol_at(recorder, loop.start) : NO_INDEX;
    for (size_t at = 0; at < length; at += sample_bytes((const NativeSample *)(bytes + at)))
        add_sample(recorder, (const NativeSample *)(bytes + at));
    if (recorder->tree.nodes.count > 2 * (size_t)MOST_NODES)
        stack_tree_thin(&recorder->tree, MOST_NODES);
}

const Kpdata *native_recorder_kpdata(const NativeRecorder *recorder)
{
    return &recorder->kpdata;
}

typedef struct Filling {
    NativeRecorder *recorder;
    Profile *profile;
    const uint32_t *instructions;
    size_t position_count;
    Map frames, native_frames; /* by parent and instruction; those of phases by frame and phase */
    Map triggers;              /* by line or function, and owner */
} Filling;

static uint32_t instruction_at(const Filling *filling, uint32_t position)
{
    return position > 0 && position < filling->position_count ? filling->instructions[position]
                                                              : NO_INDEX;
}

/* The phases share their frames of bytecode. */
static uint32_t bytecode_frame(Filling *filling, uint32_t parent, uint32_t instruction)
{
    uint32_t index = map_get(&filling->frames, map_pair(parent, instruction));
    if (index != MAP_ABSENT)
        return index;
    index = (uint32_t)filling->profile->frames.count;
    map_put(&filling->frames, map_pair(parent, instruction), index);
    VEC_PUSH(&filling->profile->frames,
             (ProfileFrame){.parent = parent, .instruction = instruction, .thread = NO_INDEX});
    return index;
}

static uint32_t phase_frame(Filling *filling, uint32_t frame, uint32_t phase)
{
    ProfileNative *native = &filling->profile->native;
    uint32_t index = map_get(&filling->native_frames, map_pair(frame, phase));
    if (index != MAP_ABSENT || native->phases.at[phase].kind == PHASE_KIND_BYTECODE)
        return index == MAP_ABSENT ? NO_INDEX : index;
    map_put(&filling->native_frames, map_pair(frame, phase), (uint32_t)native->frames.count);
    VEC_PUSH(&native->frames, (ProfileNativeFrame){frame, NO_INDEX, phase, NO_INDEX, 0, 0});
    return (uint32_t)native->frames.count - 1;
}

static void charge_bytecode(Profile *profile, const ProfileNativeFrame *native)
{
    Spent spent = spent_in_phase(native_frame_kind(&profile->native, native), native->ns);
    ProfileFrame *frame = native->frame == NO_INDEX ? NULL : &profile->frames.at[native->frame];
    if (frame && frame->instruction != NO_INDEX) {
        spent_add(&frame->self, spent);
        profile->instructions.at[frame->instruction].self_variance +=
            native->ns * profile->native.tick_ns;
        spent_add(&profile->instructions.at[frame->instruction].self, spent);
    } else {
        profile->collector.ns += spent.collector_ns;
        profile->machine.running_ns += spent.running_ns;
        profile->machine.waiting_ns += spent.waiting_ns;
    }
}

static void add_trigger(Filling *filling, const ProfileNativeFrame *frame, uint32_t owner)
{
    Profile *profile = filling->profile;
    ProfileNative *native = &profile->native;
    uint32_t index =
        frame->frame == NO_INDEX ? NO_INDEX : profile->frames.at[frame->frame].instruction;
    const ProfileInstruction *at = index == NO_INDEX ? NULL : &profile->instructions.at[index];
    const ProfileLine *line = at && at->line != NO_INDEX ? &profile->lines.at[at->line] : NULL;
    uint32_t place = at ? at->function : NO_INDEX;
    uint64_t key = map_pair(line ? at->line : place, 2 * owner + !line);
    if (map_get(&filling->triggers, key) == MAP_ABSENT) {
        const char *const *causes = filling->recorder->machine->causes;
        ProfileTrigger row = {native->phases.at[frame->phase].name,
                              causes ? causes[owner % CAUSES] : "",
                              "",
                              "",
                              line ? line->number : 0,
                              {0}};
        if (at) {
            row.function = profile_keep(profile, label_qualified(profile, at->function));
            row.file = line ? profile->files.at[line->file].name
                            : profile->modules.at[profile->functions.at[at->function].module].path;
        }
        map_put(&filling->triggers, key, (uint32_t)native->triggers.count);
        VEC_PUSH(&native->triggers, row);
    }
    sampled_add(&native->triggers.at[map_get(&filling->triggers, key)].self,
                (Sampled){frame->samples, frame->ns, frame->ns * native->tick_ns});
}

static void fill_frames(Filling *filling)
{
    const StackTree *tree = &filling->recorder->tree;
    ProfileNative *native = &filling->profile->native;
    /* For each node, what its children have as `frame` and as `parent`. */
    ProfileNativeFrame *below = NEW_ARRAY(ProfileNativeFrame, tree->nodes.count);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const StackNode *node = &tree->nodes.at[i];
        below[i] = (ProfileNativeFrame){.frame = NO_INDEX, .parent = NO_INDEX};
        if (node->parent == NO_NODE)
            continue;
        below[i] = below[node->parent];
        if (!(node->address & SYMBOL_BIT)) {
            below[i].frame =
                bytecode_frame(filling, below[i].frame, instruction_at(filling, node->address));
            continue;
        }
        uint32_t phase = node->owner / CAUSES;
        uint32_t parent = below[i].parent != NO_INDEX ? below[i].parent
                                                      : phase_frame(filling, below[i].frame, phase);
        below[i].parent = (uint32_t)native->frames.count;
        VEC_PUSH(&native->frames,
                 (ProfileNativeFrame){below[i].frame, parent, phase, node->address & ~SYMBOL_BIT,
                                      (uint64_t)node->time.visits, node->time.sampled});
        charge_bytecode(filling->profile, &VEC_LAST(&native->frames));
        if (native->phases.at[phase].kind == PHASE_KIND_COLLECTOR && node->time.sampled > 0)
            add_trigger(filling, &VEC_LAST(&native->frames), node->owner);
    }
    free(below);
}

static void add_notes(const NativeRecorder *recorder, Profile *profile)
{
    VEC_EACH (file, &recorder->process.files) {
        const char *name = *file == recorder->kernel ? NULL : path_base((*file)->path);
        bool has_time = false;
        VEC_EACH (symbol, &recorder->symbols)
            has_time |= symbol->library == name && symbol->self.ns > 0;
        if ((*file)->image.stripped && (has_time || !name))
            PROFILE_NOTE(profile,
                         "%s is stripped, so only the functions that it exports have names.",
                         path_base((*file)->path));
    }
    if (recorder->absent_ns > NOTABLE_SHARE * profile->elapsed_ns)
        PROFILE_NOTE(profile,
                     "for %s of the time the machine was off the CPU: the host ran something else, "
                     "or a system call blocked. That time counts as waiting.",
                     units_percent(recorder->absent_ns / profile->elapsed_ns).text);
}

void native_recorder_fill(NativeRecorder *recorder, Profile *profile, const uint32_t *instructions,
                          size_t position_count)
{
    ProfileNative *native = &profile->native;
    native->text = arena_strdup(&profile->arena, recorder->kernel->path);
    native->ktzero = profile_keep(profile, xsprintf("0x%" PRIx64, ktzero_of(recorder)));
    native->tick_ns = (double)recorder->machine->tick_ns;
    native->outside_ns = recorder->outside_ns;
    native->collector_ns = fmax(native->collector_ns - recorder->collector_absent_ns, 0);
    VEC_EACH (symbol, &recorder->symbols)
        VEC_PUSH(&native->symbols,
                 (NativePart){.name = arena_strdup(&profile->arena, symbol->name),
                              .library = symbol->library
                                             ? arena_strdup(&profile->arena, symbol->library)
                                             : NULL,
                              .self = symbol->self});
    VEC_EACH (phase, &recorder->phases) {
        VEC_PUSH(&native->phases, *phase);
        profile->samples += phase->self.samples;
        profile->elapsed_ns += phase->self.ns;
    }
    Filling filling = {recorder, profile, instructions, position_count, {0}, {0}, {0}};
    namesakes_label(profile);
    fill_frames(&filling);
    add_notes(recorder, profile);
    map_free(&filling.frames);
    map_free(&filling.triggers);
    map_free(&filling.native_frames);
}
