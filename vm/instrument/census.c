#include "instrument/parts.h"

#include "exec/waits.h"

/* After the first thread, another census waits until a part in so many more is unfreed. */
enum { GROWTH_SHARE = 4 };

static Remains *remains_at(Census *census, NodeId node)
{
    while (census->nodes.count <= node)
        VEC_PUSH(&census->nodes, (Remains){0});
    return &census->nodes.at[node];
}

static Census take(const Instrument *instrument)
{
    const Heap *heap = &instrument->vm->heap;
    const Owners *owners = &instrument->allocations.owners;
    Census census = {0};
    Visited live = holders_find(&census.holders, instrument->vm);
    for (uint64_t object = 0; owners_next(owners, &object); object += 1 << OWNERS_GRAIN_BITS) {
        Remains *remains = remains_at(&census, owners_get(owners, (Ptr)object) - 1);
        uint64_t bytes = heap_capacity(heap, (Ptr)object) + sizeof(ObjectHeader);
        if (visited_has(live, (Ptr)object)) {
            remains->live_bytes += bytes;
            census.live_bytes += bytes;
        } else {
            remains->garbage_objects++;
            remains->garbage_bytes += bytes;
        }
    }
    free(live.bits);
    /* A whole run has also what the machine made before it could be watched. */
    if (!instrument->bounded)
        census.live_bytes = census.holders.bytes;
    return census;
}

static void census_free(Census *census)
{
    holders_free(&census->holders);
    VEC_FREE(&census->nodes);
    census->live_bytes = 0;
}

void census_at_thread_end(Instrument *instrument)
{
    const Vm *vm = instrument->vm;
    Censuses *censuses = &instrument->censuses;
    uint64_t unfreed = instrument->allocations.whole;
    if (vm->first_thread
            ? vm->current != vm->first_thread
            : unfreed <= censuses->unfreed_then + censuses->unfreed_then / GROWTH_SHARE)
        return;
    Sampler *sampler = &instrument->recorder.sampler;
    Blindness blindness = instrument->measuring ? sampler_go_blind(sampler) : (Blindness){0};
    Census census = take(instrument);
    censuses->unfreed_then = unfreed;
    if (census.holders.bytes > censuses->greatest.holders.bytes) {
        census_free(&censuses->greatest);
        censuses->greatest = census;
    } else {
        census_free(&census);
    }
    if (instrument->measuring)
        sampler_see_again(sampler, blindness);
}

static bool is_over(const Vm *vm)
{
    return !vm->first_thread && (vm->outcome == VM_FAILED || vm->config.until_init ||
                                 (!vm->current && !vm->ready.first && !waits_any(vm)));
}

static void add_census(Census *sum, const Census *live, const Census *garbage)
{
    holders_add(&sum->holders, &live->holders);
    sum->live_bytes += live->live_bytes;
    for (NodeId node = 0; node < live->nodes.count; node++)
        remains_at(sum, node)->live_bytes += live->nodes.at[node].live_bytes;
    for (NodeId node = 0; node < garbage->nodes.count; node++) {
        remains_at(sum, node)->garbage_objects += garbage->nodes.at[node].garbage_objects;
        remains_at(sum, node)->garbage_bytes += garbage->nodes.at[node].garbage_bytes;
    }
}

static void add_this_run(const Instrument *instrument, Census *sum)
{
    const Census *greatest = &instrument->censuses.greatest;
    Census now = take(instrument);
    bool is_past = is_over(instrument->vm) && greatest->holders.bytes >= now.holders.bytes;
    add_census(sum, is_past ? greatest : &now, &now);
    census_free(&now);
}

void census_end_run(Instrument *instrument)
{
    add_this_run(instrument, &instrument->censuses.earlier_runs);
    census_free(&instrument->censuses.greatest);
    instrument->censuses.unfreed_then = 0;
}

static void fill_holders(Profile *profile, const Holders *holders)
{
    Arena *arena = &profile->arena;
    VEC_EACH (holder, &holders->all) {
        VEC_PUSH(&profile->heap.holders, *holder);
        VEC_LAST(&profile->heap.holders).name = arena_strdup(arena, holder->name);
    }
    VEC_EACH (holding, &holders->holdings) {
        VEC_PUSH(&profile->heap.holdings, *holding);
        VEC_LAST(&profile->heap.holdings).type = arena_strdup(arena, holding->type);
        VEC_LAST(&profile->heap.holdings).path = arena_strdup(arena, holding->path);
    }
}

static void add_cycle(Instrument *instrument, Map *rows, ProfileCycle cycle)
{
    Profile *profile = instrument->recorder.profile;
    uint32_t line = profile->instructions.at[cycle.instruction].line;
    if (line != NO_INDEX)
        cycle.instruction = instrument->recorder.lines.at[line].first;
    if (map_get(rows, cycle.instruction) == MAP_ABSENT) {
        map_put(rows, cycle.instruction, (uint32_t)profile->heap.cycles.count);
        VEC_PUSH(&profile->heap.cycles, (ProfileCycle){.instruction = cycle.instruction});
    }
    ProfileCycle *row = &profile->heap.cycles.at[map_get(rows, cycle.instruction)];
    row->objects += cycle.objects;
    row->bytes += cycle.bytes;
}

/* The tree's root is its first node, and has no row. */
static void fill_stacks(Instrument *instrument, Census *census)
{
    Profile *profile = instrument->recorder.profile;
    const Allocations *all = &instrument->allocations;
    VEC_EACH (instruction, &profile->instructions)
        instruction->memory.live_bytes = 0;
    Map cycle_rows = {0};
    for (NodeId node = 1; node < all->tallies.count; node++) {
        const AllocationTally *tally = &all->tallies.at[node];
        const Remains *remains = remains_at(census, node);
        uint32_t instruction = all->tree.nodes.at[node].address - 1;
        VEC_PUSH(&profile->heap.allocations,
                 (ProfileAllocation){all->tree.nodes.at[node].parent - 1, instruction,
                                     tally->objects, tally->bytes, remains->live_bytes});
        if (instruction == NO_INDEX)
            continue;
        profile->instructions.at[instruction].memory.live_bytes += remains->live_bytes;
        ProfileCycle cycle = {instruction, tally->cyclic_objects + remains->garbage_objects,
                              tally->cyclic_bytes + remains->garbage_bytes};
        if (cycle.objects > 0)
            add_cycle(instrument, &cycle_rows, cycle);
    }
    map_free(&cycle_rows);
}

void census_fill(Instrument *instrument)
{
    Profile *profile = instrument->recorder.profile;
    Census sum = {0};
    add_census(&sum, &instrument->censuses.earlier_runs, &instrument->censuses.earlier_runs);
    if (instrument->vm)
        add_this_run(instrument, &sum);
    profile_heap_free(&profile->heap);
    profile->memory.live_bytes = sum.live_bytes;
    fill_holders(profile, &sum.holders);
    fill_stacks(instrument, &sum);
    census_free(&sum);
}

void census_clear(Censuses *censuses)
{
    census_free(&censuses->greatest);
    census_free(&censuses->earlier_runs);
    censuses->unfreed_then = 0;
}
