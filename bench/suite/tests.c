#include "bench/suite/tests.h"

#include <stdio.h>

const SuiteTest suite_tests[] = {
    {"BASE", "nothing, timed by /dev/busec", 1000},
    {"XSTAMP", "nothing, timed by $Bench", 0},
    {"SLEEP0", "sys->sleep(0)", 0},
    {"CALL", "a local call", 0},
    {"MCALL", "a call of another module", 0},
    {"SPAWN", "spawn, and hear back", 0},
    {"CHAN", "a channel round trip", 0},
    {"ALT", "the same, ending in alt", 0},
    {"ALLOC", "a new 128-byte array", 0},
    {"PIPE", "a pipe round trip", 0},
    {"LOAD", "load of a known module", 0},
    {"GCSCHED", "one collector step", 0},
    {"GCIDLE", "three collector epochs", 0},
    {"GCACQUIRE", "release and acquire", 0},
    {NULL, NULL, 0},
};

bool suite_start(Launch *launch, const SuiteRun *run)
{
    char count[24], live[24];
    snprintf(count, sizeof count, "%lld", (long long)run->count);
    snprintf(live, sizeof live, "%lld", (long long)run->live);
    const char *arguments[] = {"suite",  run->quiet ? "-q" : "-o", "-n", count, "-l", live,
                               run->test};
    Module *module = search_compile_bundled(false, bundle_find("suite.b"));
    return module &&
           launch_start_module(launch, module, (char *const *)arguments, COUNT_OF(arguments));
}
