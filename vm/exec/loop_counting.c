/* The loop that counts jumps, and shows the sampler where it is. */
#define LOOP counting_loop
#define COUNTING 1
#define TIMED 0

#include "exec/loop.h"
