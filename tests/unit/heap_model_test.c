/* Changes a graph at random between collector steps, and holds it against a copy in host memory. */
#include "base/random.h"
#include "tests/unit/heap_fixture.h"

#include <string.h>

enum { ROOTS = 12, NODE_SLOTS = 3, CHANGES = 12000, CHANGES_BETWEEN_CHECKS = 1500 };

/* A holder keeps its last slot out of the pointer map, as a stack segment does. */
typedef enum Kind { KIND_RECORD, KIND_HOLDER, KIND_ARRAY, KIND_LEAF, KIND_COUNT } Kind;

typedef struct Twin {
    Ptr object;
    Kind kind;
    uint32_t slot_count, references;
    uint32_t *children; /* indices of twins; 0 is nil */
    bool reached;
} Twin;

typedef struct Model {
    Heap *heap;
    Random random;
    TypeId record, holder;
    VEC(Twin) twins;
    uint32_t roots[ROOTS];
    RootId root_ids[ROOTS];
    uint32_t holders_made;
} Model;

static uint32_t trace_holder(Heap *heap, Ptr holder)
{
    heap_shade(heap, slots_of(heap, holder)[NODE_SLOTS - 1]);
    return 1;
}

static void finalise_holder(Heap *heap, Ptr holder)
{
    fixture_of(heap)->finalised++;
    heap_store(heap, &slots_of(heap, holder)[NODE_SLOTS - 1], NIL);
}

static uint32_t below(Model *model, uint32_t bound)
{
    return random_below(&model->random, bound);
}

static uint32_t make(Model *model, Kind kind)
{
    Heap *heap = model->heap;
    Twin twin = {.kind = kind, .slot_count = NODE_SLOTS};
    uint32_t length = 1 + below(model, below(model, 20) ? 40 : 6000);
    if (kind == KIND_ARRAY) {
        twin.slot_count = length;
        twin.object = array_new(heap, TYPE_POINTER, length);
    } else if (kind == KIND_LEAF) {
        twin.slot_count = 0;
        twin.object = array_new(heap, TYPE_WORD, length);
        assert_int_equal(slots_of(heap, twin.object)[length - 1], 0);
        slots_of(heap, twin.object)[length - 1] = (uint32_t)model->twins.count;
    } else {
        twin.object = heap_new(heap, kind == KIND_HOLDER ? model->holder : model->record);
        model->holders_made += kind == KIND_HOLDER;
    }
    twin.children = NEW_ARRAY(uint32_t, twin.slot_count + 1);
    VEC_PUSH(&model->twins, twin);
    return (uint32_t)model->twins.count - 1;
}

/* Something reachable that has slots. */
static uint32_t wander(Model *model)
{
    uint32_t at = model->roots[below(model, ROOTS)];
    for (uint32_t steps = below(model, 30); steps > 0; steps--) {
        const Twin *twin = &model->twins.at[at];
        uint32_t next = twin->children[below(model, twin->slot_count)];
        if (model->twins.at[next].slot_count > 0)
            at = next;
    }
    return at;
}

/* Takes over a reference to the child. */
static void link_somewhere(Model *model, uint32_t parent, uint32_t child)
{
    Twin *twin = &model->twins.at[parent];
    uint32_t slot = below(model, twin->slot_count);
    twin->children[slot] = child;
    heap_store(model->heap, &slots_of(model->heap, twin->object)[slot],
               model->twins.at[child].object);
}

static void set_root(Model *model, uint32_t root, uint32_t twin)
{
    RootId old = model->root_ids[root];
    model->roots[root] = twin;
    model->root_ids[root] = heap_add_root(model->heap, model->twins.at[twin].object);
    if (old)
        heap_drop_root(model->heap, old);
}

static void copy_elements(Model *model, const Twin *to, const Twin *from)
{
    if (to->kind != KIND_ARRAY || from->kind != KIND_ARRAY)
        return;
    uint32_t shorter = to->slot_count < from->slot_count ? to->slot_count : from->slot_count;
    uint32_t count = below(model, shorter + 1);
    uint32_t start = below(model, from->slot_count - count + 1);
    uint32_t at = below(model, to->slot_count - count + 1);
    Ptr slice = array_slice(model->heap, from->object, start, start + count);
    array_copy_into(model->heap, to->object, at, slice);
    heap_release(model->heap, slice);
    memmove(to->children + at, from->children + start, count * sizeof *to->children);
}

static void change(Model *model)
{
    uint32_t choice = below(model, 100);
    uint32_t parent = wander(model), other = wander(model);
    if (choice < 55) {
        link_somewhere(model, parent, make(model, (Kind)below(model, KIND_COUNT)));
    } else if (choice < 87) {
        heap_retain(model->heap, model->twins.at[other].object);
        link_somewhere(model, parent, other);
    } else if (choice < 90) {
        link_somewhere(model, parent, 0);
    } else if (choice < 98) {
        copy_elements(model, &model->twins.at[parent], &model->twins.at[other]);
    } else if (choice < 99) {
        set_root(model, below(model, ROOTS), make(model, (Kind)below(model, KIND_LEAF)));
    } else {
        heap_retain(model->heap, model->twins.at[other].object);
        set_root(model, below(model, ROOTS), other);
    }
}

static void find_reachable(Model *model)
{
    VEC(uint32_t) stack = {0};
    VEC_EACH (twin, &model->twins) {
        twin->reached = false;
        twin->references = 0;
    }
    for (size_t root = 0; root < ROOTS; root++)
        VEC_PUSH(&stack, model->roots[root]);
    while (stack.count > 0) {
        Twin *twin = &model->twins.at[VEC_POP(&stack)];
        twin->references++;
        for (uint32_t slot = 0; slot < twin->slot_count && !twin->reached; slot++)
            if (twin->children[slot])
                VEC_PUSH(&stack, twin->children[slot]);
        twin->reached = true;
    }
    VEC_FREE(&stack);
}

static void check_contents(Model *model, const Twin *twin)
{
    const Ptr *slots = slots_of(model->heap, twin->object);
    assert_int_not_equal(heap_type_of(model->heap, twin->object), TYPE_FREE);
    for (uint32_t slot = 0; slot < twin->slot_count; slot++)
        assert_int_equal(slots[slot], model->twins.at[twin->children[slot]].object);
    if (twin->kind == KIND_LEAF)
        assert_int_equal(slots[array_at(model->heap, twin->object)->length - 1],
                         twin - model->twins.at);
}

/* After a full collection, exactly what can be reached is left, with exactly the right counts. */
static void check(Model *model)
{
    Heap *heap = model->heap;
    gc_collect_all(heap);
    find_reachable(model);
    uint64_t bytes = 0;
    uint32_t holders = 0;
    VEC_EACH (twin, &model->twins) {
        if (!twin->reached)
            continue;
        check_contents(model, twin);
        assert_int_equal(heap_header(heap, twin->object)->references, twin->references);
        bytes += heap_capacity(heap, twin->object) + sizeof(ObjectHeader);
        holders += twin->kind == KIND_HOLDER;
    }
    assert_int_equal(live_bytes(heap), bytes);
    assert_int_equal(fixture_of(heap)->finalised, model->holders_made - holders);
}

static HeapStatistics run_model(const char *gc, uint64_t seed, bool watched)
{
    static const ObjectClass holder_class = {trace_holder, finalise_holder};
    Heap *heap = fixture_open(gc, 0, watched);
    Model model = {.heap = heap, .random = {seed}};
    model.record = heap_type(heap, NODE_SLOTS * sizeof(Ptr), (const uint8_t[]){0xE0}, 1, NULL);
    model.holder =
        heap_type(heap, NODE_SLOTS * sizeof(Ptr), (const uint8_t[]){0xC0}, 1, &holder_class);
    VEC_PUSH(&model.twins, (Twin){0});
    for (uint32_t root = 0; root < ROOTS; root++)
        set_root(&model, root, make(&model, KIND_RECORD));
    for (uint32_t i = 1; i <= CHANGES; i++) {
        change(&model);
        gc_safe_point(heap);
        if (below(&model, 2))
            gc_step(heap, 1 + below(&model, 60));
        if (i % CHANGES_BETWEEN_CHECKS == 0)
            check(&model);
    }
    HeapStatistics statistics = heap_statistics(heap);
    const Fixture *fixture = fixture_of(heap);
    if (watched) {
        assert_int_equal(fixture->counts[EVENT_ALLOCATE], statistics.allocations);
        assert_int_equal(fixture->amounts[EVENT_ALLOCATE], statistics.allocated_bytes);
        assert_int_equal(fixture->amounts[EVENT_ALLOCATE] - fixture->amounts[EVENT_FREE],
                         statistics.live_bytes);
    }
    assert_true(statistics.objects_collected > 0);
    VEC_EACH (twin, &model.twins)
        free(twin->children);
    VEC_FREE(&model.twins);
    heap_close(heap);
    return statistics;
}

TEST(agrees_with_the_model)
{
    static const char *const settings[] = {"default", "inferno", "stress", "budget=3,growth=1"};
    for (uint64_t seed = 0; seed < 24; seed++)
        run_model(settings[seed % COUNT_OF(settings)], seed, seed % 3 == 0);
}

TEST(watching_changes_nothing)
{
    HeapStatistics plain = run_model("default", 99, false);
    HeapStatistics watched = run_model("default", 99, true);
    assert_memory_equal(&plain, &watched, sizeof plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_model),
                                       cmocka_unit_test(watching_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
