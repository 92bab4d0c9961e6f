/* The region as pages: each is free, holds the blocks of one pool, or is part of a large one. */
#pragma once

#include "heap/heap.h"

enum { FIRST_PAGE = (64 << 10) / PAGE_BYTES };

typedef enum PageState {
    PAGE_FREE,
    PAGE_CURRENT, /* its pool allocates from it */
    PAGE_FULL,    /* too few of its blocks are free to be worth a visit */
    PAGE_PARTIAL, /* on its pool's list */
    PAGE_LARGE,
    PAGE_LARGE_REST,
} PageState;

typedef struct Page {
    Ptr free;
    /* The state changes when `goal` blocks are on the free list, which is `awaited` frees away. */
    uint32_t awaited, goal;
    uint32_t block_bytes;
    PageNumber previous, next;
    union {
        uint32_t run_length; /* at both ends of a free run */
        uint32_t carved;     /* how many of its blocks have a header */
    };
    uint8_t state;
    uint8_t pool;
    bool traced; /* the collector visits its objects */
    bool dirty;  /* it may hold something other than zeros, and so is taken to be resident */
} Page;

static inline Page *page_of(const Heap *heap, Ptr object)
{
    return &heap->pages[object >> PAGE_BITS];
}

static inline Ptr page_first_object(PageNumber page)
{
    return (page << PAGE_BITS) + (uint32_t)sizeof(ObjectHeader);
}

void page_link(Heap *heap, PageNumber *list, PageNumber page);
void page_unlink(Heap *heap, PageNumber *list, PageNumber page);

/* A run of `count` pages whose first `cleared_bytes` are zero, or 0 when the heap is full. */
PageNumber pages_take(Heap *heap, uint32_t count, size_t cleared_bytes);
void pages_release(Heap *heap, PageNumber first, uint32_t count);
