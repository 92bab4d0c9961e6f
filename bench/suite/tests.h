/* The tests of suite.b, as the commands that run them see them. */
#pragma once

#include "launch/launch.h"

enum { SUITE_LIVE_OBJECTS = 200000, SUITE_COUNT_LIMIT = 100000000 };

typedef struct SuiteTest {
    const char *name, *meaning;
    double step_ns; /* in which its own clock moves, if that is coarser than the machine's */
} SuiteTest;

/* Ends with a NULL name. */
extern const SuiteTest suite_tests[];

typedef struct SuiteRun {
    const char *test;
    int64_t count, live;
    bool quiet; /* else it prints its observation line */
} SuiteRun;

/* As launch_start. */
bool suite_start(Launch *launch, const SuiteRun *run);
