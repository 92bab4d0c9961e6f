/* Trees whose nodes are numbered so that a parent comes before its children. */
#pragma once

#include <stdint.h>

#define NO_PARENT UINT32_MAX

/* The nodes in depth-first order, for the caller to free. */
uint32_t *forest_preorder(const uint32_t *parents, uint32_t count);
