/* What the forms of the command share. */
#pragma once

#include "cost/outputs.h"
#include "launch/options.h"
#include "native/kpdata.h"

#define COMMAND "kprof"

typedef struct KprofOptions {
    ReportOptions report;
    Destinations dumps; /* the outputs in the format kpdata, which no profile holds */
    uint32_t hz;
    bool handlers, force;
    LaunchOptions launch;
    char *command, *title; /* as in a profile's Method */
} KprofOptions;

/* Writes every output of a profile that has just been made, and frees it. */
bool kprof_write_outputs(Profile *profile, const Kpdata *dump, const KprofOptions *options,
                         Occasion occasion);

/* Each returns the exit status. */
int kprof_run(const KprofOptions *options, const Cli *cli);
int kprof_exec(const KprofOptions *options, const Cli *cli);
