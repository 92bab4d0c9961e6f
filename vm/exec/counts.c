#include "exec/counts.h"

#include "exec/stack.h"

#include <string.h>

static ControlFlow flow_of(const Slot *slot)
{
    return opcode_table[form_opcode(slot_note(slot)->form)].flow;
}

void counts_stop_after(const Thread *thread)
{
    slot_note(thread->ip)->entries += !flow_goes_on(flow_of(thread->ip - 1));
}

void counts_abandon(Vm *vm, const Thread *thread, const uint8_t *frame)
{
    uint64_t calls = 0;
    slot_note(thread->ip)->entries--;
    for (const uint8_t *at = thread->fp; at != frame && frame_header(at)->caller; calls++) {
        slot_note(slot_from_offset(vm, frame_header(at)->return_offset))->entries--;
        at = heap_base(&vm->heap) + frame_header(at)->caller;
    }
    probe_event(&vm->probe, EVENT_UNWIND, thread->id, calls + !frame);
}

/* Living threads have yet to run the instruction at their ip, and those they return to. */
static void subtract_pending(const Vm *vm, const Code *code, const Thread *thread, int64_t *counts)
{
    const Slot *slot = thread->ip;
    for (const uint8_t *frame = thread->fp;;) {
        if (slot >= code->slots && slot < code->slots + code->module->code_count)
            counts[slot - code->slots]--;
        if (!frame_header(frame)->caller)
            return;
        slot = slot_from_offset(vm, frame_header(frame)->return_offset);
        frame = heap_base(&vm->heap) + frame_header(frame)->caller;
    }
}

void code_counts(const Vm *vm, const Code *code, int64_t *counts)
{
    uint32_t count = code->module->code_count;
    for (uint32_t pc = 0; pc < count; pc++)
        counts[pc] = code->notes[pc].entries;
    VEC_EACH (thread, &vm->threads)
        subtract_pending(vm, code, *thread, counts);
    for (const Slot *slot = code->slots; slot < code->slots + count; slot++)
        if (flow_jumps(flow_of(slot)) || slot_note(slot)->form == OP_CALL)
            counts[slot->target - code->slots] += slot->taken;
    for (uint32_t pc = 0; pc + 1 < count; pc++) {
        const Slot *slot = &code->slots[pc];
        if (flow_goes_on(flow_of(slot)))
            counts[pc + 1] += counts[pc] - (flow_of(slot) == FLOW_BRANCH ? slot->taken : 0);
    }
}

uint64_t code_take_calls(const Vm *vm, CodeAddress mcall, CodeAddress *callee)
{
    Slot *slot = slot_at(vm, mcall);
    uint64_t count = (uint64_t)slot->taken;
    if (count > 0)
        *callee = slot_address(vm, slot->target);
    slot->taken = 0;
    return count;
}

/* It also touches the pages, or the first instruction to do work would be charged a page fault. */
void counts_clear_work(const Vm *vm, const Code *code)
{
    if (vm->probe.work_distance)
        memset(probe_work_counts(&vm->probe, code->slots), 0,
               code->module->code_count * sizeof(Slot));
}

bool counts_begin_work(Vm *vm)
{
    if (vm->probe.work_distance)
        return false;
    /* Only the pages that are used are ever touched. */
    vm->probe.work_distance =
        (intptr_t)xcalloc(CODE_LIMIT, sizeof(Slot)) - (intptr_t)slot_at(vm, 0);
    vm->probe.ip = vm->probe.ip ? vm->probe.ip : slot_at(vm, 0);
    VEC_EACH (code, &vm->codes)
        counts_clear_work(vm, *code);
    return true;
}

void counts_end_work(Vm *vm)
{
    free(probe_work_counts(&vm->probe, slot_at(vm, 0)));
    vm->probe.work_distance = 0;
}

/* These handlers do their work in line, and tell nobody. */
WorkCounts code_fixed_work(const Vm *vm, const Code *code, uint32_t pc)
{
    const Slot *slot = &code->slots[pc];
    const Operand *size = &code->module->code[pc].middle;
    switch (form_opcode(slot_note(slot)->form)) {
    case OP_NEW:
    case OP_CONSB:
    case OP_CONSW:
    case OP_CONSL:
    case OP_CONSF:
    case OP_CONSP:
        return (WorkCounts){.allocated_bytes = vm->heap.types[slot->type].size};
    case OP_MOVM:
    case OP_HEADM:
        return (WorkCounts){.moved_bytes =
                                size->mode == ADDRESS_IMMEDIATE ? (uint32_t)size->value : 0};
    default:
        return (WorkCounts){0};
    }
}

WorkCounts code_told_work(const Vm *vm, const Code *code, uint32_t pc)
{
    WorkCounts told = *probe_work_counts(&vm->probe, &code->slots[pc]);
    /* Such an instruction tells only when it takes the slow path. */
    if (code_fixed_work(vm, code, pc).allocated_bytes > 0)
        told.allocated_bytes = 0;
    return told;
}
