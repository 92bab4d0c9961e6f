#include "exec/unload.h"

#include "exec/channel.h"
#include "exec/stack.h"
#include "heap/gc.h"

/* Code is weighed in instructions. */
enum {
    MODULE_WEIGHT = 512,      /* what even an empty module costs in memory */
    SEARCH_WEIGHT = 1 << 14,  /* is added, at least, between two searches */
    CACHED_WEIGHT = 1 << 18,  /* of unused code is kept, since it may be loaded again */
    GARBAGE_WEIGHT = 1 << 17, /* may be held by dead cycles, before the heap is collected */
};

static uint64_t weight_of(const Code *code)
{
    return code->module->code_count + MODULE_WEIGHT;
}

void unload_note_new(Vm *vm, const Code *code)
{
    vm->unloading.added += weight_of(code);
}

bool unload_is_due(const Vm *vm)
{
    const Unloading *state = &vm->unloading;
    return state->added > SEARCH_WEIGHT + state->search_cost && !state->is_forbidden;
}

static uint64_t weight_of_instantiated(const Vm *vm)
{
    uint64_t weight = 0;
    VEC_EACH (code, &vm->codes)
        weight += (*code)->instances > 0 && (*code)->may_unload ? weight_of(*code) : 0;
    return weight;
}

/* A module that refers to its own functions is a cycle, which only the collector can free. */
static void collect_dead_instances(Vm *vm)
{
    uint64_t before = vm->unloading.instantiated, now = weight_of_instantiated(vm);
    if (now >
        before + LEAST(before, (CODE_LIMIT - LEAST(before, CODE_LIMIT)) / 4) + GARBAGE_WEIGHT) {
        gc_collect_all(&vm->heap);
        vm->unloading.instantiated = weight_of_instantiated(vm);
    }
}

static void mark(const Vm *vm, CodeAddress address, bool *is_used)
{
    const Code *code = vm_code_at(vm, address);
    if (code)
        is_used[code->id] = true;
}

/* An ip may be just past its code's last instruction. Returns the number of frames. */
static uint64_t mark_thread(const Vm *vm, const Thread *thread, bool *is_used)
{
    mark(vm, thread->entry, is_used);
    mark(vm, thread->spawned_at, is_used);
    mark(vm, slot_address(vm, thread->ip), is_used);
    mark(vm, slot_address(vm, thread->ip) - 1, is_used);
    uint64_t frames = 1;
    for (const FrameHeader *frame = frame_header(thread->fp); frame->caller; frames++) {
        mark(vm, slot_address(vm, slot_from_offset(vm, frame->return_offset)) - 1, is_used);
        frame = HEAP_AT(&vm->heap, FrameHeader, frame->caller);
    }
    return frames;
}

/* Channels outlive the code that made them, and its addresses will be another's. */
static void forget_channel_sites(Vm *vm, const Code *code)
{
    for (CodeAddress at = code->first; at < code->first + code->module->code_count; at++) {
        uint32_t site = map_get(&vm->channel_site_index, at);
        if (site != MAP_ABSENT) {
            vm->channel_sites.at[site].address = 0;
            map_remove(&vm->channel_site_index, at);
        }
    }
}

static void unload(Vm *vm, Code *code)
{
    vm->host->unloads(vm->host, code);
    probe_event(&vm->probe, EVENT_UNLOAD, code->id, 0);
    forget_channel_sites(vm, code);
    if (code->shared_data != NIL)
        heap_drop_root(&vm->heap, code->shared_root);
    vm_remove_code(vm, code);
}

/* Shared data would be lost, so such a module stays until its file changes. */
static Code *least_recently_loaded(const Vm *vm, const bool *is_used, uint64_t *weight)
{
    Code *oldest = NULL;
    *weight = 0;
    VEC_EACH (each, &vm->codes) {
        Code *code = *each;
        if (is_used[code->id] || code->shared_data != NIL)
            continue;
        *weight += weight_of(code);
        oldest = !oldest || code->last_load < oldest->last_load ? code : oldest;
    }
    return oldest;
}

void unload_unused(Vm *vm)
{
    collect_dead_instances(vm);
    bool *is_used = NEW_ARRAY(bool, vm->codes_by_id.count);
    uint64_t frames = 0, used_weight = 0, weight = 0;
    VEC_EACH (thread, &vm->threads)
        frames += mark_thread(vm, *thread, is_used);
    for (size_t i = vm->codes.count; i-- > 0;) {
        Code *code = vm->codes.at[i];
        is_used[code->id] |= code->instances > 0 || !code->may_unload;
        if (is_used[code->id])
            used_weight += code->module->code_count;
        else if (code->is_outdated)
            unload(vm, code);
    }
    uint64_t room = LEAST(CACHED_WEIGHT, (CODE_LIMIT - used_weight) / 4);
    for (Code *code; (code = least_recently_loaded(vm, is_used, &weight)) && weight > room;)
        unload(vm, code);
    free(is_used);
    vm->unloading.added = 0;
    vm->unloading.search_cost = LEAST(frames / 16, GARBAGE_WEIGHT);
}
