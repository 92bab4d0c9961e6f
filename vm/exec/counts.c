#include "exec/counts.h"

#include "exec/stack.h"

static ControlFlow flow_of(const Slot *slot)
{
    return opcode_table[form_opcode(slot->form)].flow;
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
        if (flow_jumps(flow_of(slot)) || slot->form == OP_CALL)
            counts[slot->target - code->slots] += slot_note(slot)->taken;
    for (uint32_t pc = 0; pc + 1 < count; pc++) {
        const Slot *slot = &code->slots[pc];
        if (flow_goes_on(flow_of(slot)))
            counts[pc + 1] +=
                counts[pc] - (flow_of(slot) == FLOW_BRANCH ? slot_note(slot)->taken : 0);
    }
}
