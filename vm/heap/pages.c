/*
 * Free runs are coalesced, and kept in bins by length; above `top` all pages are free. A freed page
 * stays resident, so that using it again costs no fault. Pages go back to the host only when fresh
 * ones are needed although others lie idle, which keeps the resident size near the peak in use.
 */
#include "heap/internal.h"

#include <string.h>
#include <sys/mman.h>

enum {
    EXACT_BINS = 32,
    FITS_TRIED = 16,
    IDLE_PAGES_MIN = (1 << 20) / PAGE_BYTES,
    IDLE_PAGES_SHARE = 32,
};

void page_link(Heap *heap, PageNumber *list, PageNumber page)
{
    heap->pages[page].previous = 0;
    heap->pages[page].next = *list;
    heap->pages[*list].previous = page;
    *list = page;
}

void page_unlink(Heap *heap, PageNumber *list, PageNumber page)
{
    const Page *gone = &heap->pages[page];
    *(gone->previous ? &heap->pages[gone->previous].next : list) = gone->next;
    heap->pages[gone->next].previous = gone->previous;
}

/* A bin for each short length, then two for each doubling. */
static unsigned bin_of(uint32_t length)
{
    if (length < EXACT_BINS)
        return length;
    unsigned top = 31U - (unsigned)__builtin_clz(length);
    return EXACT_BINS + 2 * (top - (unsigned)__builtin_ctz(EXACT_BINS)) + (length >> (top - 1) & 1);
}

static void add_run(Heap *heap, PageNumber first, uint32_t length)
{
    unsigned bin = bin_of(length);
    heap->pages[first].run_length = heap->pages[first + length - 1].run_length = length;
    page_link(heap, &heap->space.bins[bin], first);
    heap->space.filled_bins |= UINT64_C(1) << bin;
}

static uint32_t remove_run(Heap *heap, PageNumber first)
{
    uint32_t length = heap->pages[first].run_length;
    unsigned bin = bin_of(length);
    page_unlink(heap, &heap->space.bins[bin], first);
    if (!heap->space.bins[bin])
        heap->space.filled_bins &= ~(UINT64_C(1) << bin);
    return length;
}

static PageNumber find_run(const Heap *heap, uint32_t count, uint32_t tries)
{
    unsigned bin = bin_of(count);
    for (PageNumber run = heap->space.bins[bin]; run && tries--; run = heap->pages[run].next)
        if (heap->pages[run].run_length >= count)
            return run;
    uint64_t longer = heap->space.filled_bins >> bin >> 1;
    return longer ? heap->space.bins[bin + 1 + (unsigned)__builtin_ctzll(longer)] : 0;
}

static PageNumber claim_run(Heap *heap, uint32_t count)
{
    PageSpace *space = &heap->space;
    bool room_on_top = count <= space->end - space->top;
    PageNumber first = find_run(heap, count, room_on_top ? FITS_TRIED : UINT32_MAX);
    if (first) {
        uint32_t length = remove_run(heap, first);
        if (length > count)
            add_run(heap, first + count, length - count);
    } else if (room_on_top) {
        first = space->top;
        space->top += count;
        if (space->top > space->highest_top)
            space->highest_top = space->top;
    }
    return first;
}

static uint8_t *page_bytes(const Heap *heap, PageNumber page)
{
    return heap_base(heap) + ((size_t)page << PAGE_BITS);
}

static bool is_idle(const Page *page)
{
    return page->state == PAGE_FREE && page->dirty;
}

/* There are always enough idle pages: more are resident than were ever held. */
static void give_back(Heap *heap, uint32_t count)
{
    PageSpace *space = &heap->space;
    while (count > 0) {
        if (space->rover >= space->highest_top)
            space->rover = FIRST_PAGE;
        PageNumber first = space->rover;
        uint32_t length = 0;
        while (length < count && is_idle(&heap->pages[first + length]))
            length++;
        space->rover += length ? length : 1;
        if (length == 0)
            continue;
        if (madvise(page_bytes(heap, first), (size_t)length << PAGE_BITS, MADV_DONTNEED) != 0) {
            space->can_give_back = false;
            return;
        }
        for (uint32_t i = 0; i < length; i++)
            heap->pages[first + i].dirty = false;
        space->resident -= length;
        count -= length;
    }
}

static void note_growth(Heap *heap, uint32_t fresh)
{
    PageSpace *space = &heap->space;
    space->resident += fresh;
    uint32_t allowed = space->peak_held + space->peak_held / IDLE_PAGES_SHARE + IDLE_PAGES_MIN;
    if (space->resident > allowed && space->can_give_back)
        give_back(heap, space->resident - allowed + IDLE_PAGES_MIN / 2);
    probe_event(heap->probe, EVENT_HEAP_GROWTH, 0, (uint64_t)fresh << PAGE_BITS);
}

static void clear_dirty_pages(Heap *heap, PageNumber first, size_t bytes)
{
    for (size_t start = 0; start < bytes;) {
        size_t end = start;
        while (end < bytes && heap->pages[first + (end >> PAGE_BITS)].dirty)
            end += PAGE_BYTES;
        memset(page_bytes(heap, first) + start, 0, (end < bytes ? end : bytes) - start);
        start = end + PAGE_BYTES;
    }
}

PageNumber pages_take(Heap *heap, uint32_t count, size_t cleared_bytes)
{
    PageSpace *space = &heap->space;
    PageNumber first = count <= space->most_held - space->held ? claim_run(heap, count) : 0;
    if (!first)
        return 0;
    space->held += count;
    if (space->held > space->peak_held)
        space->peak_held = space->held;
    clear_dirty_pages(heap, first, cleared_bytes);
    uint32_t fresh = 0;
    for (Page *page = &heap->pages[first]; page < &heap->pages[first + count]; page++) {
        fresh += !page->dirty;
        page->dirty = true;
        page->state = PAGE_LARGE_REST;
    }
    if (fresh)
        note_growth(heap, fresh);
    return first;
}

FREES void pages_release(Heap *heap, PageNumber first, uint32_t count)
{
    PageSpace *space = &heap->space;
    space->held -= count;
    heap->pages[first].traced = false;
    for (uint32_t i = 0; i < count; i++)
        heap->pages[first + i].state = PAGE_FREE;
    if (first > FIRST_PAGE && heap->pages[first - 1].state == PAGE_FREE) {
        first -= heap->pages[first - 1].run_length;
        count += remove_run(heap, first);
    }
    if (first + count == space->top) {
        space->top = first;
        return;
    }
    if (heap->pages[first + count].state == PAGE_FREE)
        count += remove_run(heap, first + count);
    add_run(heap, first, count);
}
