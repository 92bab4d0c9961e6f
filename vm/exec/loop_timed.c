/* The loop that also reads the clock between single instructions. */
#define LOOP timed_loop
#define TIMED 1

#include "exec/loop.h"
