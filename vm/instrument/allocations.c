#include "instrument/parts.h"

#include "exec/position.h"
#include "heap/statistics.h"

/* Once the tree is this large, new stacks keep only their innermost frames. */
enum { MOST_NODES = 1 << 18, CROWDED_DEPTH = 3 };

static void change(uint64_t *balance, Memory *memory, int64_t bytes)
{
    *balance += (uint64_t)bytes;
    if (bytes < 0)
        return;
    memory->allocations++;
    memory->bytes += (uint64_t)bytes;
    if (*balance > memory->peak_bytes)
        memory->peak_bytes = *balance;
}

static uint64_t *balance_at(Balances *balances, uint32_t index)
{
    while (UNLIKELY(balances->count <= index))
        VEC_PUSH(balances, 0);
    return &balances->at[index];
}

/* A whole's peak is not the sum of its parts' peaks, so each is followed by itself. */
static void change_all(Instrument *instrument, NodeId node, int64_t bytes)
{
    Allocations *all = &instrument->allocations;
    Profile *profile = instrument->recorder.profile;
    change(&all->whole, &profile->memory, bytes);
    uint32_t index = all->tree.nodes.at[node].address - 1;
    if (index == NO_INDEX)
        return;
    ProfileInstruction *instruction = &profile->instructions.at[index];
    ProfileFunction *function = &profile->functions.at[instruction->function];
    change(balance_at(&all->instructions, index), &instruction->memory, bytes);
    change(balance_at(&all->functions, instruction->function), &function->totals.memory, bytes);
    change(balance_at(&all->modules, function->module),
           &profile->modules.at[function->module].totals.memory, bytes);
    if (instruction->line != NO_INDEX)
        change(balance_at(&all->lines, instruction->line),
               &profile->lines.at[instruction->line].totals.memory, bytes);
}

/* The machine allocates for itself too, as for a program's arguments. */
static NodeId allocating_stack(Instrument *instrument)
{
    const Vm *vm = instrument->vm;
    const CodeMap *map = &instrument->code_map;
    Allocations *all = &instrument->allocations;
    NodeId base = stack_tree_root(&all->tree, 0);
    CodeAddress frames[ALLOCATION_DEPTH + 1];
    size_t most = all->tree.nodes.count < MOST_NODES ? ALLOCATION_DEPTH : CROWDED_DEPTH;
    size_t depth = vm->current ? position_stack(vm, NULL, frames, most + 1) : 0;
    if (depth == 0 || code_map_instruction(map, frames[0]) == NO_INDEX)
        return base;
    if (depth > most) {
        base = stack_tree_child(&all->tree, base, 0);
        depth = most;
    }
    if (all->levels.count == 0 || all->levels.at[0].callers != base) {
        all->levels.count = 0;
        VEC_PUSH(&all->levels, (StackLevel){NO_INDEX, base});
    }
    size_t same = 1;
    while (same < depth && same < all->levels.count &&
           all->levels.at[same].call == frames[depth - same])
        same++;
    for (all->levels.count = same; same < depth; same++) {
        CodeAddress call = frames[depth - same];
        VEC_PUSH(&all->levels,
                 (StackLevel){call, stack_tree_call(&all->tree, VEC_LAST(&all->levels).callers,
                                                    code_map_instruction(map, call) + 1)});
    }
    return stack_tree_child(&all->tree, VEC_LAST(&all->levels).callers,
                            code_map_instruction(map, frames[0]) + 1);
}

static void add_object(Instrument *instrument, Ptr object, uint64_t bytes)
{
    Allocations *all = &instrument->allocations;
    NodeId node = allocating_stack(instrument);
    while (all->tallies.count < all->tree.nodes.count)
        VEC_PUSH(&all->tallies, (AllocationTally){0});
    all->tallies.at[node].objects++;
    all->tallies.at[node].bytes += bytes;
    *owners_at(&all->owners, object) = node + 1;
    change_all(instrument, node, (int64_t)bytes);
}

static void remove_object(Instrument *instrument, Ptr object, uint64_t bytes)
{
    Allocations *all = &instrument->allocations;
    uint32_t *owner = owners_at(&all->owners, object);
    if (*owner == 0)
        return;
    if (instrument->vm->probe.activity == ACTIVITY_SWEEPING) {
        all->tallies.at[*owner - 1].cyclic_objects++;
        all->tallies.at[*owner - 1].cyclic_bytes += bytes;
    }
    change_all(instrument, *owner - 1, -(int64_t)bytes);
    *owner = 0;
}

static void notice(Listener *listener, const Event *event)
{
    Instrument *instrument = CONTAINER_OF(listener, Instrument, allocations.listener);
    if (event->kind == EVENT_THREAD_END) {
        census_at_thread_end(instrument);
        return;
    }
    SamplerState state = sampler_enter_light_probe(&instrument->recorder.sampler);
    if (event->kind == EVENT_FREE)
        remove_object(instrument, event->subject, event->amount);
    else if (instrument->allocations.counting)
        add_object(instrument, event->subject, event->amount);
    sampler_leave_light_probe(&instrument->recorder.sampler, state);
}

void allocations_attach(Instrument *instrument)
{
    Vm *vm = instrument->vm;
    Profile *profile = instrument->recorder.profile;
    Allocations *all = &instrument->allocations;
    all->listener = (Listener){.wanted = EVENT_BIT(EVENT_ALLOCATE) | EVENT_BIT(EVENT_FREE) |
                                         EVENT_BIT(EVENT_THREAD_END),
                               .notice = notice};
    all->counting = instrument->wanted;
    /* What the machine made for itself when it was opened. */
    HeapStatistics heap = heap_statistics(&vm->heap);
    profile->memory.allocations += heap.allocations;
    profile->memory.bytes += heap.allocated_bytes;
    all->whole = heap.live_bytes;
    probe_listen(&vm->probe, &all->listener);
    heap_notice_listeners(&vm->heap);
}

static void forget_objects(Allocations *all)
{
    owners_free(&all->owners);
    VEC_FREE(&all->levels);
    VEC_FREE(&all->instructions);
    VEC_FREE(&all->lines);
    VEC_FREE(&all->functions);
    VEC_FREE(&all->modules);
    all->whole = 0;
}

void allocations_detach(Instrument *instrument)
{
    probe_unlisten(&instrument->vm->probe, &instrument->allocations.listener);
    forget_objects(&instrument->allocations);
}

void allocations_clear(Allocations *allocations)
{
    forget_objects(allocations);
    stack_tree_free(&allocations->tree);
    allocations->tree = (StackTree){0};
    VEC_FREE(&allocations->tallies);
}
