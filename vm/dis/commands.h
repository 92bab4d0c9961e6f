/* The subcommands of dis. Each takes its own name as argv[0], and returns the exit status. */
#pragma once

int dis_run(int argc, char **argv);
int dis_compile(int argc, char **argv);
int dis_dump(int argc, char **argv);
