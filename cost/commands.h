/* The commands. Each takes the arguments from its own name on, and gives main's status. */
#pragma once

#include "cost/options.h"
#include "instrument/instrument.h"
#include "launch/launch.h"

int command_run(int argc, char **argv);
int command_exec(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);

/* The steps that kprof shares. The profile is the instrument's, and lacks its command and title. */
Profile *command_run_profile(Launch *launch, Instrument *instrument);
int command_report_files(const char *command, const ReportOptions *options, const Cli *cli);
int command_diff_files(const char *name, const ReportOptions *options, const Cli *cli);
