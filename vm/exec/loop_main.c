/* The loop that every command runs, so that a profile is of the very code that runs without one. */
#define LOOP main_loop
#define TIMED 0

#include "exec/loop.h"
