/* The subcommands of bench. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

typedef struct BenchCommand {
    const char *name; /* NULL for the one that runs when no other is named */
    const char *summary;
    int (*run)(int argc, char **argv);
} BenchCommand;

/* Ends with the row whose name is NULL. */
extern const BenchCommand bench_commands[];

int bench_call_main(int argc, char **argv);
int bench_clocks_main(int argc, char **argv);
int bench_compare_main(int argc, char **argv);
int bench_explain_main(int argc, char **argv);
int bench_noise_main(int argc, char **argv);
int bench_ops_main(int argc, char **argv);
int bench_run_main(int argc, char **argv);
int bench_suite_main(int argc, char **argv);
int bench_sweep_main(int argc, char **argv);
