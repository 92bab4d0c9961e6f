/*
 * The allocator. A freed block goes on its own page's list; a pool that runs dry takes a page's
 * whole list at once. All counting and pacing happens then, so that heap_take does none. Whoever
 * must see each allocation has the pools' lists withheld from heap_take.
 */
#include "heap/internal.h"

#include <string.h>

enum {
    CARVED_BYTES = 4096, /* at a time, so that a pool with few objects touches one host page */
    PARTIAL_SHARE = 8,   /* a page is used again once an eighth of it is free */
    NEVER = INT32_MAX,
};

/* From 816 up, the largest sizes of which so many fit in a page. */
static const uint16_t block_sizes[] = {
    16,  24,  32,   40,   48,   56,   64,   72,   80,   88,   96,   104,  112,  120,
    128, 144, 160,  176,  192,  224,  256,  288,  320,  384,  448,  512,  584,  680,
    816, 904, 1024, 1168, 1360, 1488, 1632, 2048, 2336, 2728, 3272, 4096, 5456, 8192};

_Static_assert(COUNT_OF(block_sizes) == SIZE_CLASS_COUNT, "a size for each class");

void pools_open(Heap *heap)
{
    uint8_t size_class = 0;
    for (size_t eights = 0; eights < COUNT_OF(heap->size_classes); eights++) {
        size_class += eights * 8 > block_sizes[size_class];
        heap->size_classes[eights] = size_class;
    }
    for (size_t pool = 0; pool < POOL_COUNT; pool++)
        heap->pools[pool].block_bytes = block_sizes[pool / 2];
}

static bool is_watched(const Heap *heap)
{
    return heap->counts_live ||
           (heap->probe->wanted & (EVENT_BIT(EVENT_ALLOCATE) | EVENT_BIT(EVENT_FREE)));
}

void pools_choose_path(Heap *heap)
{
    const Collector *collector = &heap->collector;
    bool watched = is_watched(heap);
    heap->care = (uint8_t)((heap->care & ~CARE_WATCHED) | (watched ? CARE_WATCHED : 0));
    bool pacing = collector->phase != GC_RESTING && collector->settings.policy == GC_PACED &&
                  !collector->disabled;
    /* The machine has a safe point on its slow path, and may have no other this quantum. */
    bool withholding = watched || pacing || heap->safe_point_wanted;
    if (withholding == heap->withholding)
        return;
    heap->withholding = withholding;
    for (size_t pool = 0; pool < POOL_COUNT; pool++) {
        Ptr withheld = heap->pools[pool].withheld;
        heap->pools[pool].withheld = heap->free_blocks[pool];
        heap->free_blocks[pool] = withheld;
    }
}

void heap_notice_listeners(Heap *heap)
{
    pools_choose_path(heap);
}

static Ptr *free_list(Heap *heap, uint32_t pool)
{
    return heap->withholding ? &heap->pools[pool].withheld : &heap->free_blocks[pool];
}

void pools_count_unused(const Heap *heap, uint64_t *blocks, uint64_t *bytes)
{
    *blocks = *bytes = 0;
    for (size_t pool = 0; pool < POOL_COUNT; pool++) {
        Ptr block = heap->withholding ? heap->pools[pool].withheld : heap->free_blocks[pool];
        for (; block != NIL; block = heap_header(heap, block)->references) {
            ++*blocks;
            *bytes += heap->pools[pool].block_bytes;
        }
    }
}

static uint32_t free_count(const Page *page)
{
    return page->goal - page->awaited;
}

static void set_state(Page *page, PageState state, uint32_t goal)
{
    page->awaited = goal - free_count(page);
    page->goal = goal;
    page->state = (uint8_t)state;
}

static uint32_t worth_a_visit(const Page *page)
{
    return (page->carved + PARTIAL_SHARE - 1) / PARTIAL_SHARE;
}

FREES void pools_page_reached_goal(Heap *heap, Page *page)
{
    PageNumber number = (PageNumber)(page - heap->pages);
    Pool *pool = &heap->pools[page->pool];
    if (page->state == PAGE_FULL) {
        set_state(page, PAGE_PARTIAL, page->carved);
        page_link(heap, &pool->partial, number);
    } else if (page->state == PAGE_PARTIAL) {
        page_unlink(heap, &pool->partial, number);
        pages_release(heap, number, 1);
    } else {
        pages_release(heap, number, page->block_bytes >> PAGE_BITS);
    }
}

static void open_page(Heap *heap, PageNumber number, uint32_t block_bytes, bool cyclic)
{
    heap->pages[number] = (Page){
        .block_bytes = block_bytes,
        .traced = cyclic || heap->collector.settings.visit == GC_VISIT_ALL,
        .dirty = true,
    };
}

static bool can_carve(const Page *page)
{
    return (page->carved + 1) * page->block_bytes <= PAGE_BYTES;
}

/* Puts more of a page's blocks on its free list, in the order of their addresses. */
static void carve(Heap *heap, PageNumber number)
{
    Page *page = &heap->pages[number];
    uint32_t size = page->block_bytes;
    uint32_t start = page->carved * size;
    uint32_t end = (start + size + CARVED_BYTES - 1) / CARVED_BYTES * CARVED_BYTES;
    uint32_t count = (end - start) / size;
    Ptr first = page_first_object(number) + start;
    Ptr last = first + (count - 1) * size;
    for (Ptr block = first; block < last; block += size)
        *heap_header(heap, block) = (ObjectHeader){block + size, TYPE_FREE};
    *heap_header(heap, last) = (ObjectHeader){page->free, TYPE_FREE};
    page->free = first;
    page->carved += count;
    page->awaited -= count;
}

static bool change_page(Heap *heap, uint32_t index)
{
    Pool *pool = &heap->pools[index];
    PageNumber next = pool->partial;
    if (next)
        page_unlink(heap, &pool->partial, next);
    else if ((next = pages_take(heap, 1, 0)))
        open_page(heap, next, pool->block_bytes, index % 2);
    else
        return false;
    if (pool->current) {
        Page *old = &heap->pages[pool->current];
        set_state(old, PAGE_FULL, worth_a_visit(old));
    }
    pool->current = next;
    heap->pages[next].pool = (uint8_t)index;
    set_state(&heap->pages[next], PAGE_CURRENT, NEVER);
    return true;
}

static void count_supply(Heap *heap, uint32_t blocks, uint32_t block_bytes)
{
    heap->blocks_supplied += blocks;
    heap->bytes_supplied += (uint64_t)blocks * block_bytes;
    heap->bytes_in_use += (uint64_t)blocks * block_bytes;
}

/* A new list of free blocks, or NIL when the heap is full. */
static Ptr refill(Heap *heap, uint32_t index)
{
    const Pool *pool = &heap->pools[index];
    Page *page = &heap->pages[pool->current];
    bool spent = !pool->current || (free_count(page) < worth_a_visit(page) && !can_carve(page));
    if (spent && !change_page(heap, index) && !pool->current)
        return NIL;
    page = &heap->pages[pool->current];
    if (free_count(page) * page->block_bytes < CARVED_BYTES / 2 && can_carve(page)) {
        /* This may be the first touch of the memory. */
        probe_event(heap->probe, EVENT_WORK_BEGIN, WORK_ALLOCATING, 0);
        carve(heap, pool->current);
        probe_event(heap->probe, EVENT_WORK_END, 0, 0);
    }
    count_supply(heap, free_count(page), page->block_bytes);
    Ptr list = page->free;
    page->free = NIL;
    page->awaited = page->goal;
    return list;
}

static Ptr take_small(Heap *heap, uint32_t pool)
{
    Ptr *list = free_list(heap, pool);
    Ptr object = *list != NIL ? *list : refill(heap, pool);
    if (object != NIL)
        *list = heap_header(heap, object)->references;
    return object;
}

static Ptr take_large(Heap *heap, uint32_t block_bytes, bool cyclic, size_t cleared_bytes)
{
    probe_event(heap->probe, EVENT_WORK_BEGIN, WORK_SIZED, 0);
    PageNumber first = pages_take(heap, block_bytes >> PAGE_BITS, cleared_bytes);
    /* The first touch of the block is part of this work. */
    if (first)
        heap_header(heap, page_first_object(first))->references = 1;
    probe_event(heap->probe, EVENT_WORK_END, 0, block_bytes);
    if (!first)
        return NIL;
    open_page(heap, first, block_bytes, cyclic);
    heap->pages[first].carved = 1;
    set_state(&heap->pages[first], PAGE_LARGE, 1);
    count_supply(heap, 1, block_bytes);
    return page_first_object(first);
}

/* A block is a multiple of eight bytes, and two stores that overlap beat a call. */
static ALWAYS_INLINE void clear_small(uint8_t *bytes, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size <= 8) {
        memset(bytes, 0, 8);
    } else if (size <= 32) {
        memset(bytes, 0, 16);
        memset(bytes + size - 16, 0, 16);
    } else {
        /* Knowing the size's bound, gcc would use `rep stos`, which is slow to start. */
        __asm__("" : "+r"(size));
        memset(bytes, 0, size);
    }
}

static void report_allocation(Heap *heap, Ptr object, uint32_t block_bytes)
{
    heap->live_bytes += block_bytes;
    if (heap->live_bytes > heap->peak_live_bytes)
        heap->peak_live_bytes = heap->live_bytes;
    probe_event(heap->probe, EVENT_ALLOCATE, object, block_bytes);
}

ALLOCATES Ptr allocate_slowly(Heap *heap, TypeId type, uint64_t size, bool cyclic, bool cleared)
{
    uint64_t with_header = size + sizeof(ObjectHeader);
    if (with_header > (uint64_t)heap->space.most_held << PAGE_BITS)
        return NIL;
    Activity outer = probe_enter(heap->probe, ACTIVITY_ALLOCATING);
    pools_choose_path(heap);
    uint32_t pool = size <= SMALL_OBJECT_MAX ? pool_for(heap, size, cyclic) : NO_POOL;
    uint32_t block_bytes = pool != NO_POOL ? heap->pools[pool].block_bytes
                                           : (uint32_t)(with_header + PAGE_BYTES - 1) & -PAGE_BYTES;
    pace_allocation(heap, block_bytes);
    Ptr object = pool != NO_POOL ? take_small(heap, pool)
                                 : take_large(heap, block_bytes, cyclic, cleared ? with_header : 0);
    if (object != NIL) {
        *heap_header(heap, object) = (ObjectHeader){1, type | heap->black};
        if (cleared && pool != NO_POOL)
            clear_small(HEAP_AT(heap, uint8_t, object), size);
        if (heap->care & CARE_WATCHED)
            report_allocation(heap, object, block_bytes);
    }
    heap->probe->activity = outer;
    return object;
}

ALLOCATES Ptr allocate_cleared(Heap *heap, TypeId type, uint64_t size, bool cyclic)
{
    probe_allocated(heap->probe, size);
    Ptr object =
        size <= SMALL_OBJECT_MAX ? heap_take(heap, pool_for(heap, size, cyclic), type) : NIL;
    if (UNLIKELY(object == NIL))
        return allocate_slowly(heap, type, size, cyclic, true);
    clear_small(HEAP_AT(heap, uint8_t, object), size);
    return object;
}

ALLOCATES Ptr heap_new(Heap *heap, TypeId type)
{
    return allocate_cleared(heap, type, heap->types[type].size, heap->types[type].cyclic);
}

ALLOCATES Ptr heap_new_sized(Heap *heap, TypeId type, uint32_t size)
{
    return allocate(heap, type, size, heap->types[type].cyclic);
}

uint32_t heap_capacity(const Heap *heap, Ptr object)
{
    return page_of(heap, object)->block_bytes - (uint32_t)sizeof(ObjectHeader);
}
