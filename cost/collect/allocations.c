#include "cost/collect/allocations.h"

#include "exec/position.h"
#include "heap/statistics.h"

static void grow(Memories *memories, size_t count)
{
    while (memories->count < count)
        VEC_PUSH(memories, (Memory){0});
}

void allocations_grow(Ledger *ledger, size_t modules)
{
    grow(&ledger->site_memory, ledger->atlas->sites.count);
    grow(&ledger->line_memory, ledger->atlas->lines.count);
    grow(&ledger->function_memory, ledger->atlas->functions.count);
    grow(&ledger->module_memory, modules);
}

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
static void change_all(Ledger *ledger, CodeAddress address, int64_t bytes)
{
    change(&ledger->memory, bytes);
    if (address == 0)
        return;
    const Site *site = &ledger->atlas->sites.at[address];
    uint32_t module = ledger->atlas->functions.at[site->function].code->index;
    change(&ledger->site_memory.at[address], bytes);
    change(&ledger->function_memory.at[site->function], bytes);
    change(&ledger->module_memory.at[module], bytes);
    if (site->line != NO_INDEX)
        change(&ledger->line_memory.at[site->line], bytes);
}

/* 0 if the machine allocates for itself, as for a program's arguments. */
static CodeAddress allocator(const Sampler *sampler)
{
    const Vm *vm = sampler->vm;
    CodeAddress address = vm->current ? position_now(vm) : 0;
    return atlas_has(sampler->ledger->atlas, address) ? address : 0;
}

static void notice(Listener *listener, const Event *event)
{
    Allocations *allocations = CONTAINER_OF(listener, Allocations, listener);
    Sampler *sampler = allocations->sampler;
    if (event->kind == EVENT_THREAD_END) {
        /* The machine is about to release the program's data: what is live now stays so. */
        if (sampler->vm->current == sampler->vm->first_thread)
            listener->wanted = 0;
        return;
    }
    sampler->in_listener = true;
    uint32_t *owner = owners_at(&allocations->owners, event->subject);
    if (event->kind == EVENT_FREE) {
        if (*owner)
            change_all(sampler->ledger, *owner - 1, -(int64_t)event->amount);
        *owner = 0;
    } else if (allocations->counting) {
        *owner = allocator(sampler) + 1;
        change_all(sampler->ledger, *owner - 1, (int64_t)event->amount);
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sampler->in_listener = false;
}

void allocations_init(Allocations *allocations, Sampler *sampler)
{
    *allocations =
        (Allocations){.listener = {.wanted = EVENT_BIT(EVENT_ALLOCATE) | EVENT_BIT(EVENT_FREE) |
                                             EVENT_BIT(EVENT_THREAD_END),
                                   .notice = notice},
                      .sampler = sampler,
                      .counting = true};
    /* What the machine made for itself when it was opened. */
    HeapStatistics heap = heap_statistics(&sampler->vm->heap);
    sampler->ledger->memory =
        (Memory){.allocations = heap.allocations, .bytes = heap.allocated_bytes};
}
