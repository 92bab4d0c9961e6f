/* Runs another machine, which has libdevbench in it, and takes what it hands over. */
#pragma once

#include "base/cli.h"
#include "profile/profile.h"

typedef struct HostedRun {
    char *folder;      /* for the handover; see guest/handover.h */
    VEC(char *) stems; /* the path, without an ending, of each process that began to record */
    int status;        /* as a shell gives it */
    char *partial;     /* why the command did not end well, or NULL */
} HostedRun;

/* Runs the operands, with the environment that the caller has set. False if nothing recorded. */
bool hosted_run(HostedRun *run, const Cli *cli, Error *error);
/* The profile that one process saved. */
Profile *hosted_load(const HostedRun *run, const char *stem, Error *error);
/* Sets the profile's command, title, host and `partial`. */
void hosted_describe(const HostedRun *run, const Cli *cli, Profile *profile);
/* Removes the folder. */
void hosted_close(HostedRun *run);
