#include "instrument/parts.h"

#include "exec/position.h"
#include "heap/statistics.h"

static void change(Memory *memory, int64_t bytes)
{
    memory->live_bytes += (uint64_t)bytes;
    if (bytes < 0)
        return;
    memory->allocations++;
    memory->bytes += (uint64_t)bytes;
    if (memory->live_bytes > memory->peak_bytes)
        memory->peak_bytes = memory->live_bytes;
}

/* A whole's peak is not the sum of its parts' peaks, so each is followed by itself. */
static void change_all(Profile *profile, uint32_t index, int64_t bytes)
{
    change(&profile->memory, bytes);
    if (index == NO_INDEX)
        return;
    ProfileInstruction *instruction = &profile->instructions.at[index];
    ProfileFunction *function = &profile->functions.at[instruction->function];
    change(&instruction->memory, bytes);
    change(&function->totals.memory, bytes);
    change(&profile->modules.at[function->module].totals.memory, bytes);
    if (instruction->line != NO_INDEX)
        change(&profile->lines.at[instruction->line].totals.memory, bytes);
}

static void notice(Listener *listener, const Event *event)
{
    Instrument *instrument = CONTAINER_OF(listener, Instrument, allocations.listener);
    Allocations *allocations = &instrument->allocations;
    const Vm *vm = instrument->vm;
    if (event->kind == EVENT_THREAD_END) {
        /* The machine is about to release the program's data: what is live now stays so. */
        if (vm->current == vm->first_thread)
            allocations->keeps_live = true;
        return;
    }
    SamplerState state = sampler_enter_light_probe(&instrument->recorder.sampler);
    uint32_t *owner = owners_at(&allocations->owners, event->subject);
    if (event->kind == EVENT_FREE) {
        if (*owner && !allocations->keeps_live)
            change_all(instrument->recorder.profile, *owner - 2, -(int64_t)event->amount);
        *owner = 0;
    } else if (allocations->counting) {
        /* The machine allocates for itself too, as for a program's arguments. */
        uint32_t instruction =
            vm->current ? code_map_instruction(&instrument->code_map, position_now(vm)) : NO_INDEX;
        *owner = instruction + 2;
        change_all(instrument->recorder.profile, instruction, (int64_t)event->amount);
    }
    sampler_leave_light_probe(&instrument->recorder.sampler, state);
}

static void forget_live(Profile *profile)
{
    profile->memory.live_bytes = 0;
    VEC_EACH (module, &profile->modules)
        module->totals.memory.live_bytes = 0;
    VEC_EACH (function, &profile->functions)
        function->totals.memory.live_bytes = 0;
    VEC_EACH (line, &profile->lines)
        line->totals.memory.live_bytes = 0;
    VEC_EACH (instruction, &profile->instructions)
        instruction->memory.live_bytes = 0;
}

void allocations_attach(Instrument *instrument)
{
    Vm *vm = instrument->vm;
    Profile *profile = instrument->recorder.profile;
    instrument->allocations =
        (Allocations){.listener = {.wanted = EVENT_BIT(EVENT_ALLOCATE) | EVENT_BIT(EVENT_FREE) |
                                             EVENT_BIT(EVENT_THREAD_END),
                                   .notice = notice},
                      .counting = instrument->wanted};
    /* What was live on an earlier machine went with it. */
    forget_live(profile);
    /* What the machine made for itself when it was opened. */
    HeapStatistics heap = heap_statistics(&vm->heap);
    profile->memory.allocations += heap.allocations;
    profile->memory.bytes += heap.allocated_bytes;
    probe_listen(&vm->probe, &instrument->allocations.listener);
    heap_notice_listeners(&vm->heap);
}
