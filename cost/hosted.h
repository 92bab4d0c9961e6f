/* Runs another machine, which has libdevbench in it, and takes what it hands over. */
#pragma once

#include "base/cli.h"
#include "record/recorder.h"

typedef struct HostedRun {
    char *folder;      /* for the handover; see guest/handover.h */
    VEC(char *) stems; /* the path, without an ending, of each process that began to record */
    int status;        /* as a shell gives it */
    char *partial;     /* why the command did not end well, or NULL */
    /* Optional: adds to the profile that one process saved. */
    bool (*complete)(Profile *profile, const char *stem, Error *error);
} HostedRun;

/* Through the environment. A guest whose recorder is untimed samples its native code. */
void hosted_tell_guest(const RecorderOptions *options);
/* Runs the operands, with the environment that the caller has set. False if nothing recorded. */
bool hosted_run(HostedRun *run, const Cli *cli, Error *error);
/*
 * A command may start several machines, as a script does. They add up to one run. What cannot be
 * loaded is said on standard error, and clears `is_whole`.
 */
Profile *hosted_load_all(const char *command, const HostedRun *run, const Cli *cli, bool *is_whole);
/* Removes the folder. */
void hosted_close(HostedRun *run);
