/* The loop for a program that is not being profiled. */
#define LOOP plain_loop
#define COUNTING 0
#define TIMED 0

#include "exec/loop.h"
