/* Dis values in memory, where they may have any alignment and alias anything. */
#pragma once

#include "heap/heap.h"

typedef uint8_t *Place;

typedef int16_t __attribute__((may_alias, aligned(1))) LooseShort;
typedef int32_t __attribute__((may_alias, aligned(1))) LooseWord;
typedef uint32_t __attribute__((may_alias, aligned(1))) LooseUnsigned;
typedef int64_t __attribute__((may_alias, aligned(1))) LooseBig;
typedef float __attribute__((may_alias, aligned(1))) LooseFloat;
typedef double __attribute__((may_alias, aligned(1))) LooseReal;

#define BYTE(place) (*(uint8_t *)(place))
#define SHORT(place) (*(LooseShort *)(place))
#define WORD(place) (*(LooseWord *)(place))
#define UNSIGNED(place) (*(LooseUnsigned *)(place))
#define BIG(place) (*(LooseBig *)(place))
#define FLOAT(place) (*(LooseFloat *)(place))
#define REAL(place) (*(LooseReal *)(place))
#define PTR(place) UNSIGNED(place)
