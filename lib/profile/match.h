/* Which function and which line of an old profile became which of a new one. */
#pragma once

#include "profile/profile.h"

typedef struct Pair {
    uint32_t old, new; /* either may be NO_INDEX */
    bool edited;       /* a line that stands in the same place with another text */
} Pair;

typedef VEC(Pair) Pairs;

/* Every function and every line of both profiles is in exactly one pair. */
typedef struct Matching {
    Pairs functions, lines;
} Matching;

void matching_init(Matching *matching, const Profile *old, const Profile *new);
void matching_free(Matching *matching);
