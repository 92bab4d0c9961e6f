/* Runs one test of the suite on a machine of its own, and captures its observation line. */
#pragma once

#include "bench/suite/tests.h"

typedef struct SuiteOutcome {
    Buffer line;    /* empty if nothing was observed */
    bool timed_out; /* it was ended early, by the limit */
} SuiteOutcome;

/*
 * The test is ended early after `limit_ns`, or by a signal, which interrupt_seen then reports.
 * False if it failed, which has been said.
 */
bool suite_run(const LaunchOptions *options, const SuiteRun *run, uint64_t limit_ns,
               SuiteOutcome *outcome);
