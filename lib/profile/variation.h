/* Finds the function whose calls vary so wildly that `bench explain` should look at it. */
#pragma once

#include "profile/view.h"

typedef struct Variation {
    uint32_t function; /* NO_INDEX if there is none */
    double usual_ns, longest_ns;
} Variation;

Variation variation_find(const View *view);
