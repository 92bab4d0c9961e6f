/* A typed array that grows. A zeroed one is empty. The macros evaluate `vec` more than once. */
#pragma once

#include "base/alloc.h"

#include <stdlib.h>

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

#define VEC_RESERVE(vec, wanted)                                                                   \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        if (wanted_ > (vec)->capacity) {                                                           \
            size_t doubled_ = (vec)->capacity ? 2 * (vec)->capacity : 8;                           \
            (vec)->capacity = wanted_ > doubled_ ? wanted_ : doubled_;                             \
            (vec)->at = xrealloc((vec)->at, (vec)->capacity, sizeof(__typeof__((vec)->at[0])));    \
        }                                                                                          \
    } while (0)

#define VEC_PUSH(vec, ...)                                                                         \
    do {                                                                                           \
        __typeof__((vec)->at[0]) item_ = (__VA_ARGS__);                                            \
        VEC_RESERVE(vec, (vec)->count + 1);                                                        \
        (vec)->at[(vec)->count++] = item_;                                                         \
    } while (0)

#define VEC_LAST(vec) ((vec)->at[(vec)->count - 1])
#define VEC_POP(vec) ((vec)->at[--(vec)->count])
#define VEC_FREE(vec) (free((vec)->at), (vec)->at = NULL, (vec)->count = (vec)->capacity = 0)

/* `item` points at each element in turn. */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__((vec)->at[0]) *item = (vec)->at; item && item < (vec)->at + (vec)->count;      \
         item++)
