/* Which module, function and line of an old profile became which of a new one. */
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

/* What one of the new profile's modules was in the old. No two have the same `old`. */
typedef struct ModuleMatch {
    uint32_t old; /* or NO_INDEX */
    bool same_code, same_file;
} ModuleMatch;

/* One for each of `new`'s modules. The caller frees them. */
ModuleMatch *match_modules(const Profile *old, const Profile *new);

void matching_init(Matching *matching, const Profile *old, const Profile *new);
void matching_free(Matching *matching);
