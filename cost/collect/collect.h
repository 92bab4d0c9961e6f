/*
 * Measures a run for cost. Open a Collection on a machine that has not run yet, and run the machine
 * between collect_resume and collect_pause. A profile can be taken at any pause, and the run can go
 * on afterwards: that is a snapshot. Close the Collection before the machine.
 */
#pragma once

#include "exec/vm.h"
#include "profile/profile.h"

enum { COLLECT_DEFAULT_HZ = 2000 };

typedef struct CollectOptions {
    uint32_t hz; /* up to TICKER_MAX_HZ; 0 for the default */
    bool exact, raw, memory;
    bool only_counts; /* nothing is sampled or timed, and `dis timer` is not obeyed */
} CollectOptions;

typedef struct Collection Collection;

/* Before vm_start, so that memory totals are whole. Modules may have been added already. */
Collection *collect_open(Vm *vm, const CollectOptions *options, Error *error);
void collect_resume(Collection *collection);
void collect_pause(Collection *collection);

/*
 * All that was measured so far. It leaves to the caller: method.command, .host and .gc; `partial`;
 * finding the files whose text the machine does not hold (they are SOURCE_MISSING, and no file has
 * a path); and profile_derive. modules.at[i] describes vm->codes.at[i].
 */
Profile *collect_profile(Collection *collection);
void collect_close(Collection *collection);
