#include "profile/format/stacks.h"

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
    bool is_picture;     /* it has one metric */
    StackGrain grain;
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
        return named_child(builder, parent, LABEL_LEFT_OUT, FRAME_KIND_NATIVE);
    const Profile *profile = builder->view->profile;
    const ProfileInstruction *instruction = &profile->instructions.at[index];
    uint32_t *known = &builder->functions[instruction->function];
    if (!*known) {
        const ProfileFunction *own = &profile->functions.at[instruction->function];
        char *name = label_qualified(profile, instruction->function);
        StackFunction function = {name, profile->modules.at[own->module].path, 0,
                                  FRAME_KIND_BYTECODE};
        if (own->first_line != NO_INDEX) {
            const ProfileLine *first = &profile->lines.at[own->first_line];
            function.file = label_path(&profile->files.at[first->file]);
            function.line = first->number;
        }
        *known = stacks_function(builder->stacks, function) + 1;
        free(name);
    }
    uint32_t place = builder->grain == STACKS_BY_INDEX ? index + 1 : 0;
    if (builder->grain == STACKS_BY_LINE && instruction->line != NO_INDEX)
        place = profile->lines.at[instruction->line].number;
    return stacks_child(builder->stacks, parent, *known - 1, place);
}

/* A frame of one of the profile's trees. Lists of them begin with the root, which NO_INDEX finds.
 */
typedef struct Placed {
    uint32_t node;
    bool chosen;
} Placed;

static Placed place_frame(Builder *builder, Placed parent, uint32_t instruction)
{
    return (Placed){instruction_child(builder, parent.node, instruction),
                    parent.chosen || view_chooses_instruction(builder->view, instruction)};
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

/* The native frames hold all of the time, and the bytecode only leads to them. */
static void add_native(Builder *builder, const Placed *bytecode)
{
    static const FrameKind kinds[] = {FRAME_KIND_NATIVE, FRAME_KIND_NATIVE, FRAME_KIND_COLLECTOR,
                                      FRAME_KIND_WAITING};
    const ProfileNative *native = &builder->view->profile->native;
    uint32_t *nodes = NEW_ARRAY(uint32_t, native->frames.count);
    VEC_EACH (frame, &native->frames) {
        StackFunction function = {
            native_frame_name(native, frame),
            frame->symbol == NO_INDEX ? NULL : native->symbols.at[frame->symbol].library, 0,
            kinds[native_frame_kind(native, frame)]};
        uint32_t node = nodes[frame - native->frames.at] = stacks_child(
            builder->stacks,
            frame->parent == NO_INDEX ? bytecode[frame->frame + 1].node : nodes[frame->parent],
            stacks_function(builder->stacks, function),
            builder->grain == STACKS_BY_INDEX ? frame->symbol + 1 : 0);
        add(builder, node, METRIC_TIME, frame->ns);
        stacks_add(builder->stacks, node, 1, (int64_t)frame->samples);
    }
    free(nodes);
}

static void add_frames(Builder *builder, bool is_native)
{
    const Profile *profile = builder->view->profile;
    Placed *placed = NEW_ARRAY(Placed, profile->frames.count + 1);
    VEC_EACH (frame, &profile->frames) {
        Placed leaf = placed[frame - profile->frames.at + 1] =
            place_frame(builder, placed[frame->parent + 1], frame->instruction);
        if (is_native || !leaf.chosen || frame->instruction == NO_INDEX ||
            spent_ns(frame->self) <= 0)
            continue;
        const char *builtin = profile->instructions.at[frame->instruction].builtin;
        if (builder->is_picture && builtin)
            leaf.node = named_child(builder, leaf.node, builtin, FRAME_KIND_NATIVE);
        add_spent(builder, leaf.node, frame->self);
    }
    if (is_native)
        add_native(builder, placed);
    free(placed);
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
    Placed *placed = NEW_ARRAY(Placed, count + 1);
    for (size_t i = 0; i < count; i++) {
        const ProfileAllocation *frame = &profile->heap.allocations.at[i];
        placed[i + 1] = place_frame(builder, placed[frame->parent + 1], frame->instruction);
        if (placed[i + 1].chosen)
            add_memory(builder, placed[i + 1].node,
                       &(Memory){frame->objects, frame->bytes, frame->live_bytes, 0});
    }
    free(placed);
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

Stacks *stacks_of(const View *view, StackMeasure measure, StackGrain grain)
{
    static const StackMetric sampled[] = {{"wall", "nanoseconds"}, {"samples", "count"}};
    const Profile *profile = view->profile;
    bool is_native = measure == STACKS_OF_NATIVE_TIME, is_all = measure == STACKS_OF_ALL;
    size_t all_metrics = profile->method.memory ? METRICS : METRIC_ALLOCATIONS;
    Builder builder = {
        .view = view,
        .stacks = is_native ? stacks_new(sampled, COUNT_OF(sampled))
                            : stacks_new(&metrics[measure == STACKS_OF_BYTES ? METRIC_BYTES : 0],
                                         is_all ? all_metrics : 1),
        .functions = NEW_ARRAY(uint32_t, profile->functions.count),
        .is_picture = !is_all,
        .grain = grain};
    if (measure != STACKS_OF_BYTES)
        add_frames(&builder, is_native);
    if (measure == STACKS_OF_TIME || is_all)
        add_outside(&builder);
    if (measure == STACKS_OF_BYTES || (is_all && profile->method.memory))
        add_allocations(&builder);
    if (is_all)
        add_counts(&builder);
    free(builder.functions);
    builder.stacks->program = profile->method.command;
    return builder.stacks;
}

static Stacks *picture_of(const View *view)
{
    StackMeasure usual = view->options->memory ? STACKS_OF_BYTES : STACKS_OF_TIME;
    return stacks_of(view, view->options->native ? STACKS_OF_NATIVE_TIME : usual,
                     STACKS_BY_FUNCTION);
}

void write_pprof(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Stacks *stacks = stacks_of(view, view->options->native ? STACKS_OF_NATIVE_TIME : STACKS_OF_ALL,
                               STACKS_BY_LINE);
    stacks->duration_ns = (int64_t)profile->elapsed_ns;
    stacks->period_ns = profile->method.hz ? 1000000000 / profile->method.hz : 0;
    stacks->default_metric = view->options->memory ? METRIC_BYTES : METRIC_TIME;
    stacks_write_pprof(stacks, out);
    stacks_free(stacks);
}

void write_folded(const View *view, FILE *out)
{
    Stacks *stacks = picture_of(view);
    stacks_write_folded(stacks, out);
    stacks_free(stacks);
}

void write_flame(const View *view, FILE *out)
{
    const Profile *profile = view->profile;
    Stacks *stacks = picture_of(view);
    char *title = xsprintf("%s%s%s", profile->method.command, profile->partial ? " (partial)" : "",
                           view->options->memory       ? " (bytes allocated)"
                           : profile->frames_estimated ? " (stacks estimated from call counts)"
                                                       : "");
    stacks_write_flame(stacks, title, out);
    free(title);
    stacks_free(stacks);
}

void write_native_callgrind(const View *view, FILE *out)
{
    Stacks *stacks = stacks_of(view, STACKS_OF_NATIVE_TIME, STACKS_BY_LINE);
    stacks_write_callgrind(stacks, out);
    stacks_free(stacks);
}
