/* The formats that show stacks: pprof, folded stacks and the flame graph. */
#include "report/stacks.h"

#include "profile/format/formats.h"
#include "profile/format/label.h"
#include "profile/format/native.h"

#include <math.h>

typedef enum Metric {
    METRIC_TIME,
    METRIC_RUNNING,
    METRIC_COLLECTOR,
    METRIC_WAITING,
    METRIC_INSTRUCTIONS,
    METRIC_ALLOCATIONS,
    METRIC_BYTES,
    METRIC_LIVE_BYTES,
    METRICS
} Metric;

static const StackMetric metrics[METRICS] = {
    {"time", "nanoseconds"},    {"running", "nanoseconds"}, {"collector", "nanoseconds"},
    {"waiting", "nanoseconds"}, {"instructions", "count"},  {"alloc_objects", "count"},
    {"alloc_space", "bytes"},   {"inuse_space", "bytes"},
};

typedef struct Builder {
    const View *view;
    Stacks *stacks;
    uint32_t *functions; /* each of the profile's, in `stacks`, plus one; 0 until it is needed */
    /* A picture has one value, so builtins, the collector and waiting get frames of their own. */
    bool is_picture;
    double carried[METRICS]; /* what rounding has left over, so that the sum stays right */
} Builder;

static uint32_t named_child(Builder *builder, uint32_t parent, const char *name, FrameKind kind)
{
    uint32_t function =
        stacks_function(builder->stacks, (StackFunction){.name = name, .kind = kind});
    return stacks_child(builder->stacks, parent, function, 0);
}

static uint32_t instruction_child(Builder *builder, uint32_t parent, uint32_t index)
{
    if (index == NO_INDEX)
        return named_child(builder, parent, "(frames left out)", FRAME_KIND_NATIVE);
    const Profile *profile = builder->view->profile;
    const ProfileInstruction *instruction = &profile->instructions.at[index];
    uint32_t *known = &builder->functions[instruction->function];
    if (!*known) {
        const ProfileFunction *own = &profile->functions.at[instruction->function];
        char *name = label_qualified(profile, instruction->function);
        StackFunction function = {name, profile->modules.at[own->module].path, 0, FRAME_KIND_LIMBO};
        if (own->first_line != NO_INDEX) {
            const ProfileLine *first = &profile->lines.at[own->first_line];
            function.file = label_path(&profile->files.at[first->file]);
            function.line = first->number;
        }
        *known = stacks_function(builder->stacks, function) + 1;
        free(name);
    }
    uint32_t line = instruction->line == NO_INDEX ? 0 : profile->lines.at[instruction->line].number;
    return stacks_child(builder->stacks, parent, *known - 1, line);
}

static void add(Builder *builder, uint32_t node, Metric metric, double value)
{
    if (value <= 0)
        return;
    double whole = floor(builder->carried[metric] + value + 0.5);
    builder->carried[metric] += value - whole;
    stacks_add(builder->stacks, node, metric, (int64_t)whole);
}

static void add_spent(Builder *builder, uint32_t node, Spent spent)
{
    if (!builder->is_picture) {
        add(builder, node, METRIC_TIME, spent_ns(spent));
        add(builder, node, METRIC_RUNNING, spent.running_ns);
        add(builder, node, METRIC_COLLECTOR, spent.collector_ns);
        add(builder, node, METRIC_WAITING, spent.waiting_ns);
        return;
    }
    add(builder, node, METRIC_TIME, spent.running_ns);
    if (spent.collector_ns > 0)
        add(builder, named_child(builder, node, "(collector)", FRAME_KIND_COLLECTOR), METRIC_TIME,
            spent.collector_ns);
    if (spent.waiting_ns > 0)
        add(builder, named_child(builder, node, "(waiting)", FRAME_KIND_WAITING), METRIC_TIME,
            spent.waiting_ns);
}

/* With -m or --function, only the stacks that pass through what was chosen count. */
static void add_frames(Builder *builder)
{
    const View *view = builder->view;
    const Profile *profile = view->profile;
    uint32_t *nodes = NEW_ARRAY(uint32_t, profile->frames.count);
    bool *chosen = NEW_ARRAY(bool, profile->frames.count);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const ProfileFrame *frame = &profile->frames.at[i];
        bool is_root = frame->parent == NO_INDEX;
        nodes[i] = instruction_child(builder, is_root ? STACKS_ROOT : nodes[frame->parent],
                                     frame->instruction);
        chosen[i] = !is_root && chosen[frame->parent];
        if (frame->instruction == NO_INDEX)
            continue;
        const ProfileInstruction *instruction = &profile->instructions.at[frame->instruction];
        chosen[i] |= view->chosen_functions[instruction->function];
        if (!chosen[i] || spent_ns(frame->self) <= 0)
            continue;
        uint32_t leaf = nodes[i];
        if (builder->is_picture && instruction->builtin)
            leaf = named_child(builder, leaf, instruction->builtin, FRAME_KIND_NATIVE);
        add_spent(builder, leaf, frame->self);
    }
    free(chosen);
    free(nodes);
}

static void add_outside(Builder *builder)
{
    const Profile *profile = builder->view->profile;
    if (view_is_filtered(builder->view))
        return;
    if (profile->collector.ns > 0) {
        uint32_t node = named_child(builder, STACKS_ROOT, LABEL_COLLECTOR, FRAME_KIND_COLLECTOR);
        add(builder, node, METRIC_TIME, profile->collector.ns);
        if (!builder->is_picture)
            add(builder, node, METRIC_COLLECTOR, profile->collector.ns);
    }
    if (spent_ns(profile->machine) > 0)
        add_spent(builder, named_child(builder, STACKS_ROOT, LABEL_MACHINE, FRAME_KIND_NATIVE),
                  profile->machine);
}

static void add_memory(Builder *builder, uint32_t node, const Memory *memory)
{
    if (builder->is_picture) {
        stacks_add(builder->stacks, node, 0, (int64_t)memory->bytes);
        return;
    }
    add(builder, node, METRIC_ALLOCATIONS, (double)memory->allocations);
    add(builder, node, METRIC_BYTES, (double)memory->bytes);
    add(builder, node, METRIC_LIVE_BYTES, (double)memory->live_bytes);
}

static void add_allocations(Builder *builder)
{
    const View *view = builder->view;
    const Profile *profile = view->profile;
    size_t count = profile->heap.allocations.count;
    uint32_t *nodes = NEW_ARRAY(uint32_t, count);
    bool *chosen = NEW_ARRAY(bool, count);
    for (size_t i = 0; i < count; i++) {
        const ProfileAllocation *frame = &profile->heap.allocations.at[i];
        bool is_root = frame->parent == NO_INDEX;
        nodes[i] = instruction_child(builder, is_root ? STACKS_ROOT : nodes[frame->parent],
                                     frame->instruction);
        chosen[i] = (!is_root && chosen[frame->parent]) ||
                    (frame->instruction != NO_INDEX &&
                     view->chosen_functions[profile->instructions.at[frame->instruction].function]);
        if (chosen[i])
            add_memory(builder, nodes[i],
                       &(Memory){frame->objects, frame->bytes, frame->live_bytes, 0});
    }
    free(chosen);
    free(nodes);
    /* Format version 1 has no such stacks. */
    for (uint32_t i = 0; count == 0 && i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        if (instruction->memory.allocations > 0 && view->chosen_functions[instruction->function])
            add_memory(builder, instruction_child(builder, STACKS_ROOT, i), &instruction->memory);
    }
    if (profile->unplaced_memory.allocations > 0 && !view_is_filtered(view))
        add_memory(builder, named_child(builder, STACKS_ROOT, LABEL_MACHINE, FRAME_KIND_NATIVE),
                   &profile->unplaced_memory);
}

/* Counts are exact by instruction and have no stacks, so each stands in a frame without callers. */
static void add_counts(Builder *builder)
{
    const Profile *profile = builder->view->profile;
    for (uint32_t i = 0; i < profile->instructions.count; i++) {
        const ProfileInstruction *instruction = &profile->instructions.at[i];
        if (instruction->count > 0 && builder->view->chosen_functions[instruction->function])
            add(builder, instruction_child(builder, STACKS_ROOT, i), METRIC_INSTRUCTIONS,
                (double)instruction->count);
    }
}

/* The native frames hold all of the time, and the bytecode only leads to them. */
static Stacks *build_native(const View *view)
{
    static const StackMetric sampled[] = {{"wall", "nanoseconds"}, {"samples", "count"}};
    static const FrameKind kinds[] = {FRAME_KIND_NATIVE, FRAME_KIND_NATIVE, FRAME_KIND_COLLECTOR,
                                      FRAME_KIND_WAITING};
    const Profile *profile = view->profile;
    const ProfileNative *native = &profile->native;
    Builder builder = {.view = view,
                       .stacks = stacks_new(sampled, COUNT_OF(sampled)),
                       .functions = NEW_ARRAY(uint32_t, profile->functions.count)};
    /* By index plus one, so that NO_INDEX finds the root. */
    uint32_t *frames = NEW_ARRAY(uint32_t, profile->frames.count + 1);
    uint32_t *nodes = NEW_ARRAY(uint32_t, native->frames.count + 1);
    VEC_EACH (frame, &profile->frames)
        frames[frame - profile->frames.at + 1] =
            instruction_child(&builder, frames[frame->parent + 1], frame->instruction);
    VEC_EACH (frame, &native->frames) {
        StackFunction function = {
            native_frame_name(native, frame),
            frame->symbol == NO_INDEX ? NULL : native->symbols.at[frame->symbol].library, 0,
            kinds[native_frame_kind(native, frame)]};
        uint32_t node = nodes[frame - native->frames.at + 1] = stacks_child(
            builder.stacks,
            frame->parent == NO_INDEX ? frames[frame->frame + 1] : nodes[frame->parent + 1],
            stacks_function(builder.stacks, function), 0);
        add(&builder, node, METRIC_TIME, frame->ns);
        stacks_add(builder.stacks, node, 1, (int64_t)frame->samples);
    }
    free(nodes);
    free(frames);
    free(builder.functions);
    return builder.stacks;
}

/* With --memory, a picture is of the bytes allocated. */
static Stacks *build(const View *view, bool is_picture)
{
    if (view->options->native)
        return build_native(view);
    const Profile *profile = view->profile;
    size_t pprof_metrics = profile->method.memory ? METRICS : METRIC_ALLOCATIONS;
    bool of_bytes = is_picture && view->options->memory;
    Builder builder = {.view = view,
                       .stacks = stacks_new(metrics + (of_bytes ? METRIC_BYTES : 0),
                                            is_picture ? 1 : pprof_metrics),
                       .functions = NEW_ARRAY(uint32_t, profile->functions.count),
                       .is_picture = is_picture};
    if (!of_bytes) {
        add_frames(&builder);
        add_outside(&builder);
    }
    if (of_bytes || (!is_picture && profile->method.memory))
        add_allocations(&builder);
    if (!is_picture)
        add_counts(&builder);
    free(builder.functions);
    return builder.stacks;
}

void write_pprof(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Stacks *stacks = build(view, false);
    stacks->program = profile->method.command;
    stacks->duration_ns = (int64_t)profile->elapsed_ns;
    stacks->period_ns = profile->method.hz ? 1000000000 / profile->method.hz : 0;
    stacks->default_metric = view->options->memory ? METRIC_BYTES : METRIC_TIME;
    stacks_write_pprof(stacks, out);
    stacks_free(stacks);
}

void write_folded(const View *view, FILE *out)
{
    Stacks *stacks = build(view, true);
    stacks_write_folded(stacks, 0, out);
    stacks_free(stacks);
}

void write_flame(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Stacks *stacks = build(view, true);
    char *title = xsprintf("%s%s%s", profile->method.command, profile->partial ? " (partial)" : "",
                           view->options->memory       ? " (bytes allocated)"
                           : profile->frames_estimated ? " (stacks estimated from call counts)"
                                                       : "");
    stacks_write_flame(stacks, 0, title, out);
    free(title);
    stacks_free(stacks);
}

void write_native_callgrind(const View *view, FILE *out)
{
    Stacks *stacks = build_native(view);
    stacks->program = view->profile->method.command;
    stacks_write_callgrind(stacks, METRIC_TIME, out);
    stacks_free(stacks);
}
