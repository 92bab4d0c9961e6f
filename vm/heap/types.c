/* The table of types, in which equal types are one. */
#include "heap/internal.h"
#include "heap/text.h"

#include <stdio.h>
#include <string.h>

static uint64_t hash_type(const HeapType *type)
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < type->pointer_count; i++)
        hash = map_hash(map_pair(hash, type->pointers[i] + 1));
    return map_pair(type->size, hash);
}

static bool same_type(const HeapType *a, const HeapType *b)
{
    return a->size == b->size && a->pointer_count == b->pointer_count && a->cyclic == b->cyclic &&
           a->object_class == b->object_class &&
           (a->pointer_count == 0 ||
            memcmp(a->pointers, b->pointers, a->pointer_count * sizeof *a->pointers) == 0);
}

static TypeId append_type(Heap *heap, HeapType type)
{
    /* Modules are refused well before this; only thousands of shapes of C function can reach it. */
    if (heap->type_count == TYPE_LIMIT) {
        fprintf(stderr, "the program has more than %d different types\n", TYPE_LIMIT);
        exit(STATUS_FAILED);
    }
    type.pool = type.size <= SMALL_OBJECT_MAX ? pool_for(heap, type.size, type.cyclic) : NO_POOL;
    for (uint32_t i = 0; i < type.pointer_count; i++) {
        uint32_t word = type.pointers[i] / sizeof(Ptr);
        type.early_map |= 1U << (word < EARLY_WORDS ? word : EARLY_WORDS);
        type.word_map |= word < FEW_WORDS ? 1U << word : 0;
        type.early_count += word < EARLY_WORDS;
    }
    heap->types[heap->type_count] = type;
    return heap->type_count++;
}

/* Takes over `pointers`. */
static TypeId intern_type(Heap *heap, HeapType type, uint32_t *pointers)
{
    type.pointers = pointers;
    type.shape = type.object_class ? SHAPE_CLASS : type.pointer_count ? SHAPE_RECORD : SHAPE_PLAIN;
    uint64_t key = hash_type(&type);
    TypeId id;
    MAP_SEARCH(&heap->type_index, key, id, same_type(&heap->types[id], &type));
    if (id != MAP_ABSENT) {
        free(pointers);
        return id;
    }
    map_put(&heap->type_index, key, heap->type_count);
    return append_type(heap, type);
}

TypeId heap_type(Heap *heap, uint32_t size, const uint8_t *map, uint32_t map_bytes,
                 const ObjectClass *object_class)
{
    size_t bits = 0;
    for (uint32_t i = 0; i < map_bytes; i++)
        bits += (size_t)__builtin_popcount(map[i]);
    uint32_t *pointers = NEW_ARRAY(uint32_t, bits + 1);
    HeapType type = {.size = size, .object_class = object_class};
    for (uint32_t word = 0; word < size / sizeof(Ptr) && word / 8 < map_bytes; word++)
        if (map[word / 8] & 0x80 >> word % 8)
            pointers[type.pointer_count++] = word * (uint32_t)sizeof(Ptr);
    type.cyclic = type.pointer_count > 0 || (object_class && object_class->trace);
    return intern_type(heap, type, pointers);
}

TypeId heap_cell_type(Heap *heap, TypeId element)
{
    const HeapType *head = &heap->types[element];
    uint32_t *pointers = NEW_ARRAY(uint32_t, (size_t)head->pointer_count + 1);
    pointers[0] = CELL_TAIL;
    for (uint32_t i = 0; i < head->pointer_count; i++)
        pointers[i + 1] = CELL_HEAD + head->pointers[i];
    /* A tail is older than its cell and never changes, so tails alone cannot close a cycle. */
    HeapType cell = {.size = CELL_HEAD + head->size,
                     .pointer_count = head->pointer_count + 1,
                     .cyclic = head->pointer_count > 0};
    return intern_type(heap, cell, pointers);
}

void types_open(Heap *heap)
{
    static const uint8_t one_pointer[] = {0x80};
    append_type(heap, (HeapType){0});
    append_type(heap, (HeapType){.size = sizeof(String)});
    append_type(heap, (HeapType){.size = sizeof(Array), .shape = SHAPE_ARRAY, .cyclic = true});
    heap_type(heap, sizeof(uint8_t), NULL, 0, NULL);
    heap_type(heap, sizeof(int32_t), NULL, 0, NULL);
    heap_type(heap, sizeof(int64_t), NULL, 0, NULL);
    heap_type(heap, sizeof(Ptr), one_pointer, sizeof one_pointer, NULL);
    for (TypeId element = TYPE_BYTE; element <= TYPE_POINTER; element++)
        heap_cell_type(heap, element);
}

void types_close(Heap *heap)
{
    for (TypeId id = 0; id < heap->type_count; id++)
        free((uint32_t *)heap->types[id].pointers);
    map_free(&heap->type_index);
}
