/* One mapping holds the tables of types and pages, the caller's prefix, the Heap and the region. */
#include "base/alloc.h"
#include "heap/internal.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REGION_BYTES (UINT64_C(1) << 32)

enum {
    MEGABYTE = 1 << 20,
    HOST_PAGE_MAX = 64 << 10,
    GUARD_BYTES = MEGABYTE,
    REGION_BYTES_MIN = 8 * MEGABYTE,
    TYPE_TABLE_BYTES = TYPE_LIMIT * sizeof(HeapType),
    PAGE_TABLE_BYTES = ((REGION_BYTES >> PAGE_BITS) + 1) * sizeof(Page),
};

_Static_assert(offsetof(Heap, nil_header) + sizeof(ObjectHeader) == sizeof(Heap),
               "nil's header must lie just below the region");

static uint8_t *reserve(uint8_t *hint, size_t bytes)
{
    void *start = mmap(hint, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/*
 * Puts the byte at `below` on a multiple of REGION_BYTES, so that an Address is the low half of a
 * pointer. Under a cap on the address space there is no room to reserve more and trim it.
 */
static uint8_t *reserve_aligned(size_t below, size_t bytes)
{
    enum { TRIALS = 1024 };
    uint8_t *start = reserve(NULL, bytes);
    if (!start)
        return NULL;
    munmap(start, bytes);
    /* It tries ever further from where the system would put it, on both sides in turn. */
    uintptr_t base = (uintptr_t)start & -REGION_BYTES;
    for (uintptr_t trial = 1; trial < TRIALS; trial++) {
        start = reserve((uint8_t *)(base - below), bytes);
        if (start && ((uintptr_t)start + below) % REGION_BYTES == 0)
            return start;
        if (start)
            munmap(start, bytes);
        base += (trial % 2 ? -trial : trial) * REGION_BYTES;
    }
    return NULL;
}

/* Under a cap on the address space, takes three quarters of what is left: malloc needs some too. */
static size_t region_that_fits(size_t overhead)
{
    size_t fits = 0;
    for (size_t step = REGION_BYTES; step >= MEGABYTE; step /= 2) {
        uint8_t *trial = reserve(NULL, overhead + fits + step);
        if (trial) {
            fits += step;
            munmap(trial, overhead + fits);
        }
    }
    return fits / 4 * 3 < REGION_BYTES ? fits / 4 * 3 : REGION_BYTES;
}

static void open_space(PageSpace *space, size_t region_bytes, uint64_t limit)
{
    space->top = space->highest_top = space->rover = FIRST_PAGE;
    /* The last page stays free, so that the end of every object is an Address too. */
    space->end = (PageNumber)(region_bytes >> PAGE_BITS) - 1;
    space->most_held = space->end - FIRST_PAGE;
    if (limit != 0 && limit >> PAGE_BITS < space->most_held)
        space->most_held = (uint32_t)(limit >> PAGE_BITS);
    space->can_give_back = sysconf(_SC_PAGESIZE) <= PAGE_BYTES;
}

Heap *heap_open(size_t prefix, uint64_t limit, const GcSettings *settings, Error *error)
{
    size_t below = TYPE_TABLE_BYTES + PAGE_TABLE_BYTES + prefix + sizeof(Heap);
    below = (below + HOST_PAGE_MAX - 1) / HOST_PAGE_MAX * HOST_PAGE_MAX;
    size_t overhead = below + GUARD_BYTES;
    size_t region_bytes = REGION_BYTES;
    uint8_t *mapping = address_space_cap() ? NULL : reserve_aligned(below, overhead + region_bytes);
    if (!mapping) {
        region_bytes = region_that_fits(overhead);
        mapping = region_bytes >= REGION_BYTES_MIN ? reserve_aligned(below, overhead + region_bytes)
                                                   : NULL;
    }
    if (!mapping) {
        error_set(error,
                  "cannot reserve memory for the machine: it needs at least %zu MB more of address "
                  "space than the program itself; raise `ulimit -v`",
                  (overhead + 2 * (size_t)REGION_BYTES_MIN) / MEGABYTE);
        return NULL;
    }
    uint8_t *base = mapping + below;
    /* A huge page would make the first touch of each table cost milliseconds and megabytes. */
    madvise(mapping, overhead + region_bytes, MADV_NOHUGEPAGE);
    if (mprotect(base, (size_t)FIRST_PAGE * PAGE_BYTES, PROT_READ) != 0 ||
        mprotect(base + region_bytes, GUARD_BYTES, PROT_NONE) != 0) {
        error_set(error, "cannot guard the machine's memory: %s", strerror(errno));
        munmap(mapping, overhead + region_bytes);
        return NULL;
    }
    Heap *heap = (Heap *)base - 1;
    heap->mapping = mapping;
    heap->mapping_bytes = overhead + region_bytes;
    heap->notable_references = 1;
    heap->types = (HeapType *)mapping;
    heap->pages = (Page *)(mapping + TYPE_TABLE_BYTES);
    open_space(&heap->space, region_bytes, limit);
    pools_open(heap);
    types_open(heap);
    pace_open(heap, settings);
    return heap;
}

size_t heap_room_outside(const Heap *heap)
{
    return ((size_t)heap->space.end << PAGE_BITS) / 3;
}

void heap_attach(Heap *heap, Probe *probe, Clock *clock)
{
    heap->probe = probe;
    heap->clock = clock;
}

void heap_close(Heap *heap)
{
    types_close(heap);
    VEC_FREE(&heap->roots);
    VEC_FREE(&heap->collector.work);
    histogram_free(&heap->collector.pause_ticks);
    munmap(heap->mapping, heap->mapping_bytes);
}
