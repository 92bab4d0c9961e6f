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
    "Usage: bench sweep [--vary KEY=A,B,...]... [--function NAME] [VM OPTIONS] [PROGRAM [ARG...]]\n"
    "\n"
    "Measures what the collector's settings do to a program's noise. Every combination of the\n"
    "varied keys is run in fresh processes, in shuffled rounds, and tested against the baseline,\n"
    "which is --gc. PROGRAM is BASE unless given. With neither --vary nor PROGRAM, it compares\n"
    "the steps of Bates's paper and the default.\n"
    "\n"
    "      --vary KEY=A,B  a key of --gc, or preset, and its values; may be repeated\n"
    "      --rounds N      runs of each setting (10, or more if there are many "
    "settings)\n" TRIAL_HELP
    "  -o, --output FILE   also save the result: .json, .csv, .html, .svg (the plot) or .txt;\n"
    "                      may be repeated\n"
    "      --format NAME   text, json, csv, html or svg, whatever the ending\n"
    "\n" LAUNCH_HELP "\n"
    "Examples:\n"
    "  bench sweep\n"
    "  bench sweep --gc inferno --vary budget=10,50,500 --vary idle=hold,yield\n"
    "  bench sweep --vary growth=50,200 --function step -o sweep.html server.b\n";

enum { OPTION_VARY = TRIAL_OPTION_END, OPTION_ROUNDS, OPTION_FORMAT };
enum { ROUNDS_LIMIT = 1000 };

static const CliOption options[] = {{OPTION_VARY, "vary", "KEY=VALUES"},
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
    TrialPlan plan;
    Buffer gc; /* what --gc said */
    VEC(const char *) varied;
    Destinations destinations;
    const char *format;
} SweepRequest;

static void add_setting(Sweep *sweep, const char *label, const char *option, const char *test)
{
    if (sweep->settings.count == SWEEP_SETTINGS_LIMIT)
        cli_usage_error(command, "more than %d settings; vary fewer values", SWEEP_SETTINGS_LIMIT);
    Error error;
    GcSettings gc = gc_default_settings();
    if (!gc_parse_settings(&gc, option, &error))
        cli_usage_error(command, "--vary: %s", error.text);
    VEC_PUSH(&sweep->settings,
             (Setting){.label = xstrdup(label), .option = xstrdup(option), .test = test, .gc = gc});
}

static void add_paper_steps(Sweep *sweep)
{
    add_setting(sweep, "inferno", "inferno", NULL);
    add_setting(sweep, "+ idle yields", "inferno,idle=yield", NULL);
    add_setting(sweep, "+ $Bench clock", "inferno,idle=yield", "XSTAMP");
    add_setting(sweep, "+ no collection", "inferno,idle=yield,policy=off", "XSTAMP");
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
                   request->gc.length == 0 && !request->plan.function;
    if (is_bare) {
        add_paper_steps(sweep);
        return;
    }
    if (request->gc.length == 0)
        buffer_add_text(&request->gc, "default");
    add_setting(sweep, request->gc.bytes, request->gc.bytes, NULL);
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
        } else if (id == OPTION_ROUNDS)
            sweep->rounds = (size_t)cli_integer(&cli, 1, ROUNDS_LIMIT);
        else if (id == 'o')
            VEC_PUSH(&request->destinations, (Destination){.path = cli.value});
        else if (id == OPTION_FORMAT)
            request->format = cli.value;
        else if (trial_option(&request->plan, &cli) && id == LAUNCH_GC)
            buffer_printf(&request->gc, "%s%s", request->gc.length ? "," : "", cli.value);
    trial_take_program(&request->plan, &cli);
}

static int report(const Sweep *sweep, const Destinations *destinations)
{
    int status = STATUS_OK;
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

static void free_settings(Sweep *sweep)
{
    VEC_EACH (setting, &sweep->settings) {
        free(setting->label);
        free(setting->option);
        free(setting->failure);
        VEC_FREE(&setting->rounds);
    }
    VEC_FREE(&sweep->settings);
}

int bench_sweep_main(int argc, char **argv)
{
    char *typed = document_command(command, argc - 1, argv + 1);
    SweepRequest request = {.plan = trial_plan_default()};
    Sweep sweep = {.command = typed};
    read_options(&request, &sweep, argc, argv);
    sweep.title = trial_title(&request.plan, typed);
    choose_settings(&sweep, &request);
    Error error;
    if (!destinations_prepare(&request.destinations, command, request.format, SWEEP_FORMATS,
                              &error))
        exit(cli_fail(command, "%s", error.text));
    if (sweep.rounds == 0)
        sweep.rounds = sweep_rounds_for(sweep.settings.count);

    signals_catch();
    sweep_run(&sweep, &request.plan);
    sweep_judge(&sweep);
    int status = report(&sweep, &request.destinations);

    free_settings(&sweep);
    buffer_free(&request.gc);
    VEC_FREE(&request.varied);
    VEC_FREE(&request.destinations);
    launch_options_free(&request.plan.options);
    free(sweep.title);
    free(typed);
    return status;
}
