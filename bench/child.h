/* A measurement in a process of its own, so that no run inherits anything from another. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* Embed it in a struct of your own. What the child leaves in that struct comes back. */
typedef struct Child Child;
struct Child {
    void (*run)(Child *child);
};

/*
 * `size` is that of the struct, which must begin with `child`. The process's output is dropped, and
 * its input is read anew if it is a file, or else is empty. A stop kills it, and so does `limit_ns`
 * unless that is 0. Returns whether `run` came back. `said` gets the end of the process's standard
 * error, and why it ended if it did not come back.
 */
bool child_run(Child *child, size_t size, uint64_t limit_ns, Buffer *said);
