/* The CPUs that this process may run on, and threads pinned to them. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <pthread.h>

typedef VEC(unsigned) Cpus;

/* In rising order; never empty. */
Cpus cpus_allowed(void);
/* Those of `allowed` that "all" or a list such as "0,2-3" names. Naming another is an error. */
bool cpus_choose(const Cpus *allowed, const char *list, Cpus *chosen, Error *error);
/* Confines the calling thread. */
bool cpus_confine(const Cpus *cpus, Error *error);
/* Pins the calling thread to the one CPU that `text` names, or if NULL, to where it is now. */
bool cpu_pin(const char *text, unsigned *cpu, Error *error);
bool cpu_start_thread(unsigned cpu, void *(*run)(void *), void *argument, pthread_t *thread,
                      Error *error);
