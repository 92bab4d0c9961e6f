/* Tidying a function's jumps. Each pass works on steps whose labels have become step numbers. */
#include "limbo/gen.h"

enum { MOST_HOPS = 64 };

static bool jumps(const Step *step)
{
    return step->destination.kind == PLACE_LABEL;
}

static uint32_t target_of(const Step *step)
{
    return (uint32_t)step->destination.value;
}

/* Where control ends up. Jumps may go round in a circle. */
static uint32_t follow(const Frame *frame, uint32_t at)
{
    for (int hops = 0; hops < MOST_HOPS && frame->steps.at[at].op == OP_JMP; hops++)
        at = target_of(&frame->steps.at[at]);
    return at;
}

static void retarget(Frame *frame, uint32_t (*mapped)(const Frame *, uint32_t))
{
    VEC_EACH (step, &frame->steps) {
        if (!step->is_kept)
            continue;
        if (jumps(step))
            step->destination.value = (int32_t)mapped(frame, target_of(step));
        if (step->table)
            VEC_EACH (target, &step->table->targets)
                *target = mapped(frame, *target);
    }
}

static uint32_t step_of_label(const Frame *frame, uint32_t label)
{
    return frame->labels.at[label];
}

static uint32_t pc_of_step(const Frame *frame, uint32_t at)
{
    return frame->pcs.at[at];
}

/* A jump to `ret` becomes `ret`, and so does the clearing of a slot just before one. */
static void shorten_returns(Frame *frame)
{
    for (size_t i = frame->steps.count - 1; i-- > 0;) {
        Step *step = &frame->steps.at[i];
        const Step *next = step->op == OP_JMP ? &frame->steps.at[target_of(step)] : step + 1;
        if ((step->op == OP_JMP || step->is_clear) && next->op == OP_RET)
            *step = *next;
    }
}

static void mark_targets(Frame *frame)
{
    VEC_EACH (step, &frame->steps) {
        if (!step->is_kept)
            continue;
        if (jumps(step))
            frame->steps.at[target_of(step)].is_target = true;
        if (step->table)
            VEC_EACH (target, &step->table->targets)
                frame->steps.at[*target].is_target = true;
    }
}

/*
 * A branch over a jump becomes the opposite branch. A jump on a line of its own, such as a `break`,
 * stays, so that a profile counts that line.
 */
static void invert_branches(Frame *frame)
{
    for (uint32_t i = 0; i + 2 < frame->steps.count; i++) {
        Step *branch = &frame->steps.at[i], *jump = branch + 1;
        if (!branch->is_kept || opcode_table[branch->op].flow != FLOW_BRANCH ||
            jump->op != OP_JMP || jump->is_target ||
            jump->span.start.line != branch->span.start.line)
            continue;
        uint32_t next = i + 2;
        while (next < target_of(branch) && !frame->steps.at[next].is_kept)
            next++;
        Opcode opposite = next == target_of(branch) ? opposite_branch(branch->op) : OP_NOP;
        if (opposite == OP_NOP)
            continue;
        branch->op = opposite;
        branch->destination = jump->destination;
        jump->is_kept = false;
    }
}

static void keep_reachable(Compiler *compiler, Frame *frame)
{
    VEC_EACH (step, &frame->steps)
        step->is_kept = false;
    APPEND(compiler, &frame->work, 0);
    while (frame->work.count > 0) {
        for (Step *step = &frame->steps.at[VEC_POP(&frame->work)]; !step->is_kept; step++) {
            step->is_kept = true;
            if (jumps(step))
                APPEND(compiler, &frame->work, target_of(step));
            if (step->table)
                VEC_EACH (target, &step->table->targets)
                    APPEND(compiler, &frame->work, *target);
            ControlFlow flow = opcode_table[step->op].flow;
            if (flow == FLOW_JUMP || flow == FLOW_TABLE || flow == FLOW_STOP)
                break;
        }
    }
}

/* Drops jumps to the next instruction, and numbers the rest. Returns how many there are. */
static uint32_t number_steps(Compiler *compiler, Frame *frame)
{
    frame->pcs.count = 0;
    for (size_t i = 0; i < frame->steps.count; i++)
        APPEND(compiler, &frame->pcs, 0);
    uint32_t *after = frame->pcs.at, count = 0; /* at first, how many are left from each step on */
    for (size_t i = frame->steps.count; i-- > 0;) {
        Step *step = &frame->steps.at[i];
        if (step->op == OP_JMP && target_of(step) > i && after[target_of(step)] == count)
            step->is_kept = false;
        count += step_makes_code(step);
        after[i] = count;
    }
    VEC_EACH (pc, &frame->pcs)
        *pc = count - *pc;
    return count;
}

uint32_t flow_tidy(Generator *g)
{
    Frame *frame = &g->frame;
    VEC_EACH (step, &frame->steps)
        step->is_kept = true;
    retarget(frame, step_of_label);
    shorten_returns(frame);
    retarget(frame, follow);
    keep_reachable(g->compiler, frame);
    mark_targets(frame);
    invert_branches(frame);
    uint32_t count = number_steps(g->compiler, frame);
    retarget(frame, pc_of_step);
    VEC_EACH (handler, &frame->handlers) {
        handler->first = pc_of_step(frame, step_of_label(frame, handler->first));
        handler->end = pc_of_step(frame, step_of_label(frame, handler->end));
    }
    return count;
}
