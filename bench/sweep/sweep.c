/* bench sweep: the command, and the settings that its options ask for. */
#include "bench/sweep/sweep.h"

#include "base/file.h"
#include "base/signals.h"
#include "bench/commands.h"
#include "report/destination.h"
#include "report/document.h"

#include <string.h>

static const char command[] = "bench sweep";

static const char help[] =
    "Usage: bench sweep [--tune | --vary KEY=A,B,...] [OPTION...] [PROGRAM [ARG...]]\n"
    "\n"
    "Measures what the collector's settings do to a program's latency, throughput and memory in\n"
    "its steady state. Each setting is run in fresh processes, in shuffled rounds, and tested\n"
    "against the baseline, which is --gc. PROGRAM is BASE unless given. With no arguments, it\n"
    "compares the steps of Bates's paper and the default.\n"
    "\n"
    "      --tune          search pace, budget and growth, and confirm the winner on fresh runs\n"
    "      --vary KEY=A,B  a key of --gc, or preset, and its values; may be repeated\n"
    "      --max-heap SIZE recommend nothing with a greater peak heap (for --tune, 1.5 times\n"
    "                      the baseline's)\n"
    "      --rate N        give latency at N arrivals a second (half the baseline's throughput)\n"
    "      --rounds N      runs of each setting (10 or more; 20 to confirm a search)\n" TRIAL_HELP
    "  -o, --output FILE   also save the result: .json, .csv, .html, .svg (the plot) or .txt;\n"
    "                      may be repeated\n"
    "      --format NAME   text, json, csv, html or svg, whatever the ending\n"
    "\n" LAUNCH_HELP "\n"
    "Examples:\n"
    "  bench sweep\n"
    "  bench sweep --tune --max-heap 64M --function step server.b\n"
    "  bench sweep --vary growth=50,200 --function step -o sweep.html server.b\n";

enum {
    OPTION_VARY = TRIAL_OPTION_END,
    OPTION_TUNE,
    OPTION_MAX_HEAP,
    OPTION_RATE,
    OPTION_ROUNDS,
    OPTION_FORMAT
};
enum { ROUNDS_LIMIT = 1000 };
/* Of ten rounds, two that the host stalls are enough to hide any gain in the tail. */
enum { CONFIRMING_ROUNDS = 20 };

static const CliOption options[] = {{OPTION_VARY, "vary", "KEY=VALUES"},
                                    {OPTION_TUNE, "tune", NULL},
                                    {OPTION_MAX_HEAP, "max-heap", "SIZE"},
                                    {OPTION_RATE, "rate", "N"},
                                    {OPTION_ROUNDS, "rounds", "N"},
                                    {'o', "output", "FILE"},
                                    {OPTION_FORMAT, "format", "NAME"},
                                    TRIAL_OPTIONS,
                                    {0}};

typedef void (*Writer)(const Sweep *sweep, FILE *out);

static const Writer writers[] = {[FORMAT_TEXT] = sweep_write_text,
                                 [FORMAT_JSON] = sweep_write_json,
                                 [FORMAT_HTML] = sweep_write_html,
                                 [FORMAT_CSV] = sweep_write_csv,
                                 [FORMAT_SVG] = sweep_write_svg};
#define SWEEP_FORMATS                                                                              \
    (FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_HTML) |                 \
     FORMAT_BIT(FORMAT_CSV) | FORMAT_BIT(FORMAT_SVG))

typedef struct SweepRequest {
    Measurer measurer;
    Sweep *sweep;
    TrialPlan plan;
    Buffer gc; /* what --gc said */
    VEC(const char *) varied;
    Destinations destinations;
    const char *format;
} SweepRequest;

Setting setting_make(const char *label, const char *option, const char *test)
{
    Error error;
    GcSettings gc = gc_default_settings();
    if (!gc_parse_settings(&gc, option, &error))
        cli_usage_error(command, "--vary: %s", error.text);
    return (Setting){.label = xstrdup(label), .option = xstrdup(option), .test = test, .gc = gc};
}

static void add_setting(Sweep *sweep, const char *label, const char *option, const char *test)
{
    if (sweep->settings.count == SWEEP_SETTINGS_LIMIT)
        cli_usage_error(command, "more than %d settings; vary fewer values", SWEEP_SETTINGS_LIMIT);
    VEC_PUSH(&sweep->settings, setting_make(label, option, test));
}

static void add_paper_steps(Sweep *sweep)
{
    static const char by_module[] = "XSTAMP";
    add_setting(sweep, "inferno", "inferno", NULL);
    add_setting(sweep, "+ idle yields", "inferno,idle=yield", NULL);
    add_setting(sweep, "+ $Bench clock", "inferno,idle=yield", by_module);
    add_setting(sweep, "+ no collection", "inferno,idle=yield,policy=off", by_module);
    add_setting(sweep, "default", "default", NULL);
}

static bool names_presets(const char *varied)
{
    return strncmp(varied, "preset=", strlen("preset=")) == 0;
}

static void check_varied(const SweepRequest *request, const char *varied)
{
    size_t key = strcspn(varied, "=,");
    if (key == 0 || varied[key] != '=' || varied[key + 1] == '\0')
        cli_usage_error(command, "--vary %s: expected KEY=A,B,..., such as budget=10,50", varied);
    VEC_EACH (earlier, &request->varied)
        if (strncmp(*earlier, varied, key + 1) == 0)
            cli_usage_error(command, "--vary: %.*s is given twice", (int)key, varied);
}

/* Adds a setting for each choice among the keys from number `at` on. A preset replaces `base`. */
static void add_combinations(Sweep *sweep, const SweepRequest *request, size_t at, const char *base,
                             const char *chosen)
{
    if (at == request->varied.count) {
        char *option = xsprintf("%s%s", base, chosen);
        bool is_own_base = base != request->gc.bytes;
        add_setting(sweep, is_own_base ? option : chosen + 1, option, NULL);
        free(option);
        return;
    }
    const char *varied = request->varied.at[at], *value = strchr(varied, '=');
    int key = (int)(value - varied);
    do {
        int length = (int)strcspn(++value, ",");
        char *choice = names_presets(varied)
                           ? xstrndup(value, (size_t)length)
                           : xsprintf("%s,%.*s=%.*s", chosen, key, varied, length, value);
        add_combinations(sweep, request, at + 1, names_presets(varied) ? choice : base,
                         names_presets(varied) ? chosen : choice);
        free(choice);
        value += length;
    } while (*value);
}

static void choose_settings(Sweep *sweep, SweepRequest *request)
{
    bool is_bare = request->varied.count == 0 && request->plan.program_count == 0 &&
                   request->gc.length == 0 && !request->plan.function && !sweep->tunes;
    if (is_bare) {
        add_paper_steps(sweep);
        return;
    }
    if (request->gc.length == 0)
        buffer_add_text(&request->gc, "default");
    add_setting(sweep, request->gc.bytes, request->gc.bytes, NULL);
    if (sweep->tunes)
        return;
    if (request->varied.count > 0) {
        add_combinations(sweep, request, 0, request->gc.bytes, "");
        return;
    }
    static const char *const usual[] = {"default", "inferno", "inferno,idle=yield", "policy=off"};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (strcmp(usual[i], request->gc.bytes) != 0)
            add_setting(sweep, usual[i], usual[i], NULL);
}

static void read_options(SweepRequest *request, Sweep *sweep, int argc, char **argv)
{
    Cli cli = cli_begin(command, help, options, argc, argv);
    cli.stop_at_operand = true;
    for (int id; (id = cli_next(&cli));)
        if (id == OPTION_VARY) {
            check_varied(request, cli.value);
            VEC_PUSH(&request->varied, cli.value);
        } else if (id == OPTION_TUNE)
            sweep->tunes = true;
        else if (id == OPTION_MAX_HEAP)
            sweep->max_heap = (double)cli_size(&cli, 64 << 10, UINT64_C(4) << 30);
        else if (id == OPTION_RATE)
            sweep->rate = cli_real(&cli, 1e-3, 1e9);
        else if (id == OPTION_ROUNDS)
            sweep->rounds = (size_t)cli_integer(&cli, 1, ROUNDS_LIMIT);
        else if (id == 'o')
            VEC_PUSH(&request->destinations, (Destination){.path = cli.value});
        else if (id == OPTION_FORMAT)
            request->format = cli.value;
        else if (trial_option(&request->plan, &cli) && id == LAUNCH_GC)
            buffer_printf(&request->gc, "%s%s", request->gc.length ? "," : "", cli.value);
    trial_take_program(&request->plan, &cli);
    sweep->has_own_rate = sweep->rate > 0;
    sweep->has_own_limit = sweep->max_heap > 0;
    if (sweep->tunes && request->varied.count > 0)
        cli_usage_error(command, "--tune and --vary exclude each other; --gc fixes the other keys");
}

static void run_for_search(Measurer *measurer, Setting *const *settings, size_t count,
                           size_t rounds)
{
    SweepRequest *request = CONTAINER_OF(measurer, SweepRequest, measurer);
    char *stage = xsprintf("searching (%zu settings so far)", request->sweep->searched.count);
    sweep_run(request->sweep, &request->plan, settings, count, rounds, stage);
    free(stage);
}

static void measure(Sweep *sweep, SweepRequest *request)
{
    if (request->plan.function)
        sweep_time_probe(sweep, &request->plan);
    if (!sweep->tunes || sweep_search(sweep, &request->measurer)) {
        Setting *all[SWEEP_SETTINGS_LIMIT];
        for (size_t i = 0; i < sweep->settings.count; i++)
            all[i] = &sweep->settings.at[i];
        if (sweep->rounds == 0)
            sweep->rounds =
                sweep->tunes ? CONFIRMING_ROUNDS : sweep_rounds_for(sweep->settings.count);
        sweep_run(sweep, &request->plan, all, sweep->settings.count, sweep->rounds,
                  sweep->tunes ? "confirming" : "sweeping");
    }
    sweep_judge(sweep);
    sweep_find_causes(sweep, &request->plan);
}

static int report(const Sweep *sweep, const Destinations *destinations)
{
    int status = sweep->lost_causes ? STATUS_FAILED : STATUS_OK;
    bool shown = false;
    VEC_EACH (setting, &sweep->settings)
        if (setting->failure && !sweep->baseline)
            return cli_fail(command, "%s", setting->failure);
        else if (setting->failure)
            status = STATUS_FAILED;
    if (!sweep->baseline)
        return cli_fail(command, "interrupted before any run had ended");
    VEC_EACH (destination, destinations) {
        OutputFile file;
        shown |= destination_is_standard(destination);
        writers[destination->format](sweep, destination_begin(destination, &file));
        if (!destination_commit(destination, command, &file))
            status = STATUS_FAILED;
    }
    if (!shown)
        sweep_write_text(sweep, stdout);
    return status;
}

void settings_free(Settings *settings)
{
    VEC_EACH (setting, settings) {
        free(setting->label);
        free(setting->option);
        free(setting->failure);
        VEC_FREE(&setting->rounds);
    }
    VEC_FREE(settings);
}

int bench_sweep_main(int argc, char **argv)
{
    char *typed = document_command(command, argc - 1, argv + 1);
    Sweep sweep = {.command = typed};
    SweepRequest request = {{run_for_search}, &sweep, .plan = trial_plan_default()};
    read_options(&request, &sweep, argc, argv);
    sweep.title = trial_title(&request.plan, typed);
    choose_settings(&sweep, &request);
    Error error;
    if (!destinations_prepare(&request.destinations, command, request.format, SWEEP_FORMATS,
                              &error))
        exit(cli_fail(command, "%s", error.text));

    signals_catch();
    measure(&sweep, &request);
    int status = report(&sweep, &request.destinations);

    settings_free(&sweep.settings);
    settings_free(&sweep.searched);
    buffer_free(&request.gc);
    VEC_FREE(&request.varied);
    VEC_FREE(&request.destinations);
    trial_plan_free(&request.plan);
    free(sweep.title);
    free(typed);
    return status;
}
