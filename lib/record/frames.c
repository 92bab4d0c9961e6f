/*
 * Two things are known of a function's time: how it falls on the instructions, and how on the
 * stacks that called it. Each instruction's time goes first to the stacks in which it was seen, and
 * what is left of it to the stacks that are left short.
 */
#include "record/frames.h"

#include <math.h>

/* A function under one chain of callers. */
typedef struct CallContext {
    uint32_t function;
    NodeId callers;
    double sampled_ns, visited_ns;
    double room_ns;
    uint32_t next; /* of the same function */
} CallContext;

typedef struct FunctionTime {
    double unplaced_ns, stepped_ns, sampled_ns, visited_ns;
    uint32_t first_context;
} FunctionTime;

typedef struct Placer {
    Recorder *recorder;
    const ProfileInstruction *code;
    VEC(Spent) selves; /* by node */
    Spent *unplaced;   /* by instruction */
    FunctionTime *functions;
    VEC(CallContext) contexts;
    Map context_index;
} Placer;

static Spent spent_scaled(Spent spent, double factor)
{
    return (Spent){spent.running_ns * factor, spent.collector_ns * factor,
                   spent.waiting_ns * factor};
}

static CallContext *context_of(Placer *placer, NodeId callers, uint32_t function)
{
    uint32_t index = map_get(&placer->context_index, map_pair(callers, function));
    if (index == MAP_ABSENT) {
        index = (uint32_t)placer->contexts.count;
        uint32_t *first = &placer->functions[function].first_context;
        VEC_PUSH(&placer->contexts,
                 (CallContext){.function = function, .callers = callers, .next = *first});
        map_put(&placer->context_index, map_pair(callers, function), *first = index);
    }
    return &placer->contexts.at[index];
}

/* Spans lie in the stacks in which they were measured. */
static void read_tree(Placer *placer, double sample_scale)
{
    VEC_EACH (node, &placer->recorder->tree.nodes) {
        Spent self = {node->time.measured, node->time.collector, node->time.waiting};
        VEC_PUSH(&placer->selves, self);
        if (node->address == 0)
            continue;
        spent_add(&placer->unplaced[node->address - 1], spent_scaled(self, -1));
        CallContext *context =
            context_of(placer, node->parent, placer->code[node->address - 1].function);
        FunctionTime *function = &placer->functions[context->function];
        context->sampled_ns += node->time.sampled * sample_scale;
        function->sampled_ns += node->time.sampled * sample_scale;
        /* Any stack that the function was seen in is better than none. */
        context->visited_ns += node->time.visits + 1e-6;
        function->visited_ns += node->time.visits + 1e-6;
    }
}

/* Timed executions speak for their own time, and for as much as may hide between two samples. */
static void make_room(Placer *placer, double sample_ns)
{
    const Recorder *recorder = placer->recorder;
    for (size_t i = 0; i < recorder->instructions.count; i++) {
        Spent *unplaced = &placer->unplaced[i];
        *unplaced = (Spent){fmax(unplaced->running_ns, 0), fmax(unplaced->collector_ns, 0),
                            fmax(unplaced->waiting_ns, 0)};
        FunctionTime *function = &placer->functions[placer->code[i].function];
        function->unplaced_ns += spent_ns(*unplaced);
        function->stepped_ns += fmax(recorder->instructions.at[i].stepped_ns, 0);
    }
    VEC_EACH (context, &placer->contexts) {
        const FunctionTime *function = &placer->functions[context->function];
        double unseen_ns = function->stepped_ns + sample_ns;
        double weight =
            context->sampled_ns + unseen_ns * context->visited_ns / function->visited_ns;
        context->room_ns = function->unplaced_ns * weight / (function->sampled_ns + unseen_ns);
    }
}

static void place(Placer *placer, CallContext *context, uint32_t instruction, double ns)
{
    Spent *unplaced = &placer->unplaced[instruction];
    if (ns <= 0)
        return;
    NodeId id = stack_tree_child(&placer->recorder->tree, context->callers, instruction + 1);
    while (placer->selves.count <= id)
        VEC_PUSH(&placer->selves, (Spent){0});
    double fraction = fmin(ns / spent_ns(*unplaced), 1);
    spent_add(&placer->selves.at[id], spent_scaled(*unplaced, fraction));
    *unplaced = spent_scaled(*unplaced, 1 - fraction);
    context->room_ns -= ns;
}

static void place_where_sampled(Placer *placer)
{
    const Recorder *recorder = placer->recorder;
    double *due_ns = NEW_ARRAY(double, recorder->instructions.count);
    for (size_t i = 0; i < recorder->instructions.count; i++)
        due_ns[i] = spent_ns(placer->unplaced[i]);
    for (size_t id = 0; id < recorder->tree.nodes.count; id++) {
        const StackNode *node = &recorder->tree.nodes.at[id];
        if (node->time.sampled <= 0)
            continue;
        uint32_t instruction = node->address - 1;
        CallContext *context = context_of(placer, node->parent, placer->code[instruction].function);
        double part = node->time.sampled / recorder->instructions.at[instruction].sampled_ns;
        double ns = fmin(due_ns[instruction] * part, spent_ns(placer->unplaced[instruction]));
        place(placer, context, instruction, fmin(ns, context->room_ns));
    }
    free(due_ns);
}

static void place_the_rest(Placer *placer)
{
    Recorder *recorder = placer->recorder;
    for (uint32_t i = 0; i < recorder->instructions.count; i++) {
        uint32_t function = placer->code[i].function;
        uint32_t *next = &placer->functions[function].first_context;
        while (spent_ns(placer->unplaced[i]) > 0) {
            if (*next == NO_INDEX)
                context_of(placer, stack_tree_root(&recorder->tree, NO_INDEX), function);
            CallContext *context = &placer->contexts.at[*next];
            double ns = spent_ns(placer->unplaced[i]);
            bool fits = context->next == NO_INDEX || ns <= context->room_ns;
            place(placer, context, i, fits ? ns : context->room_ns);
            if (!fits)
                *next = context->next;
        }
    }
}

static void write_frames(Placer *placer)
{
    const StackTree *tree = &placer->recorder->tree;
    Profile *profile = placer->recorder->profile;
    size_t count = tree->nodes.count;
    while (placer->selves.count < count)
        VEC_PUSH(&placer->selves, (Spent){0});
    bool *needed = NEW_ARRAY(bool, count);
    for (size_t id = count; id-- > 0;) {
        needed[id] |= spent_ns(placer->selves.at[id]) > 0;
        if (needed[id] && tree->nodes.at[id].parent != NO_NODE)
            needed[tree->nodes.at[id].parent] = true;
    }
    uint32_t *frames = NEW_ARRAY(uint32_t, count);
    profile->frames.count = 0;
    profile->frames_estimated = false;
    for (size_t id = 0; id < count; id++) {
        const StackNode *node = &tree->nodes.at[id];
        frames[id] = NO_INDEX;
        if (!needed[id] || node->parent == NO_NODE)
            continue;
        frames[id] = (uint32_t)profile->frames.count;
        VEC_PUSH(&profile->frames,
                 (ProfileFrame){.parent = frames[node->parent],
                                .instruction = node->address ? node->address - 1 : NO_INDEX,
                                .thread = node->owner,
                                .self = placer->selves.at[id]});
    }
    free(frames);
    free(needed);
}

void frames_fill(Recorder *recorder, const Estimates *estimates)
{
    const Profile *profile = recorder->profile;
    Placer placer = {.recorder = recorder,
                     .code = profile->instructions.at,
                     .unplaced = NEW_ARRAY(Spent, profile->instructions.count),
                     .functions = NEW_ARRAY(FunctionTime, profile->functions.count)};
    for (size_t i = 0; i < profile->instructions.count; i++)
        placer.unplaced[i] = placer.code[i].self;
    for (size_t i = 0; i < profile->functions.count; i++)
        placer.functions[i].first_context = NO_INDEX;
    read_tree(&placer, estimates->sample_scale);
    make_room(&placer, estimates->sample_ns);
    place_where_sampled(&placer);
    place_the_rest(&placer);
    write_frames(&placer);
    map_free(&placer.context_index);
    VEC_FREE(&placer.contexts);
    VEC_FREE(&placer.selves);
    free(placer.functions);
    free(placer.unplaced);
}
