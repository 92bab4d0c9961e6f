/* The three commands. Each takes the arguments from its own name on, and gives main's status. */
#pragma once

int command_run(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);
