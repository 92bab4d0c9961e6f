#include "base/cli.h"
#include "base/signals.h"
#include "bench/commands.h"
#include "bench/host/cpus.h"
#include "bench/host/noise.h"
#include "bench/output.h"

#include <time.h>

static const char help[] =
    "Usage: bench noise [OPTION...]\n"
    "Spins on the clock, pinned to a CPU, and shows the gaps between readings: the time\n"
    "that interrupts, other tasks and the hypervisor take from a running program.\n"
    "\n"
    "  -c, --cpu LIST      spin on each of these at once: 3, 0-2,5 or all\n"
    "                      (default: the last CPU)\n"
    "  -d, --duration T    how long, such as 500ms or 2m (default: 5s)\n"
    "      --threshold T   a gap this long is lost time (default: 1us)\n"
    "  -o, --output FILE   also save the result as JSON\n"
    "  -h, --help          show this text\n"
    "      --version       show the version\n"
    "\n"
    "Examples:\n"
    "  bench noise --cpu 1 --duration 30s\n"
    "  bench noise --cpu all -o before.json\n";

enum { OPTION_THRESHOLD = CLI_LONG_ONLY };

static const CliOption options[] = {{'c', "cpu", "LIST"},
                                    {'d', "duration", "T"},
                                    {OPTION_THRESHOLD, "threshold", "T"},
                                    OUTPUT_OPTION,
                                    {0}};

typedef struct Spinner {
    Noise noise;
    const Clock *clock;
    pthread_t thread;
} Spinner;

typedef struct NoiseRun {
    const char *cpu_list;
    uint64_t duration_ns, threshold_ns;
    Clock clock;
    Cpus chosen, spare;
    Spinner *spinners;
} NoiseRun;

static bool choose_cpus(NoiseRun *run, Error *error)
{
    Cpus allowed = cpus_allowed();
    bool valid = !run->cpu_list || cpus_choose(&allowed, run->cpu_list, &run->chosen, error);
    if (!run->cpu_list)
        VEC_PUSH(&run->chosen, VEC_LAST(&allowed));
    size_t next = 0;
    VEC_EACH (cpu, &allowed)
        if (next < run->chosen.count && run->chosen.at[next] == *cpu)
            next++;
        else
            VEC_PUSH(&run->spare, *cpu);
    VEC_FREE(&allowed);
    return valid;
}

static void *spin(void *argument)
{
    Spinner *spinner = argument;
    noise_spin(&spinner->noise, spinner->clock);
    return NULL;
}

/* Drawing progress is noise too, so it is done from another CPU, or else seldom. */
static void show_progress(const NoiseRun *run)
{
    Progress progress = progress_start();
    Error ignored;
    bool apart = run->spare.count > 0 && cpus_confine(&run->spare, &ignored);
    uint64_t period = apart ? 250000000 : 999999999;
    while (progress.terminal.is_tty && !signals_stop()) {
        uint64_t spent = clock_monotonic_ns() - progress.started_ns;
        if (spent + period >= run->duration_ns)
            break;
        progress_update(&progress, (double)spent / (double)run->duration_ns, "spinning");
        nanosleep(&(struct timespec){.tv_nsec = (long)period}, NULL);
    }
    progress_clear(&progress);
}

static bool measure(NoiseRun *run, Error *error)
{
    uint64_t threshold = clock_from_ns(&run->clock, (double)run->threshold_ns);
    run->spinners = NEW_ARRAY(Spinner, run->chosen.count);
    size_t started = 0;
    for (; started < run->chosen.count; started++) {
        Spinner *spinner = &run->spinners[started];
        spinner->clock = &run->clock;
        spinner->noise = (Noise){.cpu = run->chosen.at[started],
                                 .duration = clock_from_ns(&run->clock, (double)run->duration_ns),
                                 .threshold = threshold ? threshold : 1};
        if (!cpu_start_thread(spinner->noise.cpu, spin, spinner, &spinner->thread, error))
            break;
    }
    if (started == run->chosen.count)
        show_progress(run);
    else
        raise(SIGINT); /* stops those that did start */
    for (size_t i = 0; i < started; i++)
        pthread_join(run->spinners[i].thread, NULL);
    clock_calibrate(&run->clock);
    return started == run->chosen.count;
}

static int report(NoiseRun *run, BenchOutput *output)
{
    Terminal terminal = terminal_of(stdout);
    json_t *document = bench_output_document(output, "devbench-noise", &run->clock, 0);
    for (size_t i = 0; i < run->chosen.count; i++) {
        noise_save(&run->spinners[i].noise, &run->clock, document);
        if (!bench_output_wants_report(output))
            continue;
        fputs(i ? "\n" : "", stdout);
        noise_write(&run->spinners[i].noise, &run->clock, &terminal);
    }
    if (signals_stop())
        cli_warn(output->name, "interrupted; this is what was measured until then");
    return bench_output_end(output, document);
}

int bench_noise_main(int argc, char **argv)
{
    BenchOutput output = bench_output_begin("bench noise", argc, argv);
    NoiseRun run = {.duration_ns = UINT64_C(5000000000), .threshold_ns = 1000};
    Cli cli = cli_begin(output.name, help, options, argc, argv);
    for (int id; (id = cli_next(&cli));)
        if (id == 'c')
            run.cpu_list = cli.value;
        else if (id == 'd')
            run.duration_ns = cli_duration_ns(&cli);
        else if (id == OPTION_THRESHOLD)
            run.threshold_ns = cli_duration_ns(&cli);
        else
            output.path = cli.value;
    if (cli.operand_count > 0)
        cli_usage_error(output.name, "unexpected argument '%s'", cli.operands[0]);
    Error error;
    if (!choose_cpus(&run, &error))
        cli_usage_error(output.name, "--cpu: %s", error.text);
    bench_output_check(&output);

    clock_open(&run.clock);
    signals_catch();
    int status = measure(&run, &error) ? report(&run, &output) : bench_output_fail(&output, &error);
    VEC_FREE(&run.chosen);
    VEC_FREE(&run.spare);
    free(run.spinners);
    return status;
}
