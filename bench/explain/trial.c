#include "bench/explain/trial.h"

#include "base/signals.h"
#include "bench/suite/tests.h"
#include "builtin/device_bench.h"
#include "report/document.h"

#include <string.h>

enum { DEFAULT_COUNT = 1000000 };
/* Twice the suite's, so that an idle collection lasts about as long as a tick allows. */
enum { DEFAULT_LIVE = 2 * SUITE_LIVE_OBJECTS };

TrialPlan trial_plan_default(void)
{
    const char *no_perf = getenv("DEVBENCH_NO_PERF");
    return (TrialPlan){.options = launch_options_default(),
                       .no_perf = no_perf && *no_perf && strcmp(no_perf, "0") != 0,
                       .live = -1};
}

void trial_plan_free(TrialPlan *plan)
{
    launch_options_free(&plan->options);
    buffer_free(&plan->option_words);
}

static bool take_option(TrialPlan *plan, const Cli *cli)
{
    switch (cli->option->id) {
    case TRIAL_FUNCTION:
        plan->function = cli->value;
        return true;
    case TRIAL_NO_PERF:
        plan->no_perf = true;
        return true;
    case TRIAL_LIVE:
        plan->live = cli_integer(cli, 0, LIVE_OBJECTS_LIMIT);
        return true;
    case 'n':
        plan->count = cli_integer(cli, 1, SUITE_COUNT_LIMIT);
        return true;
    default:
        return launch_option(&plan->options, cli);
    }
}

bool trial_option(TrialPlan *plan, const Cli *cli)
{
    if (!take_option(plan, cli))
        return false;
    char *value =
        document_command(NULL, cli->option->argument != NULL, (char *[]){(char *)cli->value});
    buffer_printf(&plan->option_words, "--%s %s%s", cli->option->name, value, *value ? " " : "");
    free(value);
    return true;
}

/* The test of the suite that the plan names in place of a program, or NULL. */
static const char *test_of(const TrialPlan *plan)
{
    if (plan->test || plan->program_count == 0)
        return plan->test ? plan->test : "BASE";
    const char *name = plan->program[0];
    bool is_test = strcmp(name, "BASE") == 0 || strcmp(name, "XSTAMP") == 0;
    return is_test ? name : NULL;
}

void trial_take_program(TrialPlan *plan, const Cli *cli)
{
    plan->program = cli->operands;
    plan->program_count = cli->operand_count;
    if (plan->program_count > 1 && test_of(plan))
        cli_usage_error(cli->command, "%s takes no arguments; options go before it", test_of(plan));
    if (plan->count && !test_of(plan))
        cli_usage_error(cli->command,
                        "--count is for BASE and XSTAMP; a program's arguments follow it");
}

char *trial_title(const TrialPlan *plan, const char *typed)
{
    return document_command_without(typed, plan->program_count - 1, plan->program + 1);
}

char *trial_words(const TrialPlan *plan)
{
    char *program = document_command(NULL, plan->program_count > 0, plan->program);
    char *words = xsprintf("%s%s%s", buffer_text(&plan->option_words), *program ? program : "BASE",
                           plan->program_count > 1 ? " ..." : "");
    free(program);
    return words;
}

static bool start_test(Trial *trial, const TrialPlan *plan, const char *test)
{
    trial->name = test;
    trial->live = plan->live < 0 ? DEFAULT_LIVE : plan->live;
    SuiteRun run = {test, plan->count ? plan->count : DEFAULT_COUNT, trial->live, true};
    return suite_start(trial->launch, &run);
}

static bool start_program(Trial *trial, const char *command, const TrialPlan *plan)
{
    if (!launch_start(trial->launch, plan->program, plan->program_count))
        return false;
    trial->name = plan->program[0];
    trial->live = plan->live < 0 ? 0 : plan->live;
    if (bench_device_hold_live(launch_vm(trial->launch), (uint32_t)trial->live))
        return true;
    cli_fail(command, "%lld live objects do not fit in the heap", (long long)trial->live);
    return false;
}

bool trial_start(Trial *trial, const char *command, const TrialPlan *plan)
{
    *trial = (Trial){.launch = launch_open(command, &plan->options)};
    if (!trial->launch)
        return false;
    trial->tracer = tracer_open(launch_vm(trial->launch), !plan->no_perf);
    if (plan->function)
        observer_attach(&trial->observer, trial->tracer, plan->function);
    else
        pairing_attach(&trial->pairing, trial->tracer);
    const char *test = test_of(plan);
    return test ? start_test(trial, plan, test) : start_program(trial, command, plan);
}

void trial_run(Trial *trial)
{
    signals_catch();
    launch_run(trial->launch);
    if (trial->pairing.tracer)
        pairing_finish(&trial->pairing);
}

static bool say_unknown_function(const Observer *observer, Error *error)
{
    Buffer near = {0};
    observer_suggest(observer, &near);
    bool any_near = near.length > 0;
    if (!any_near)
        observer_list(observer, &near);
    error_set(error, "no module that was loaded has a function %s; %s %s%s", observer->function,
              any_near ? "did you mean" : "the program has", buffer_text(&near),
              any_near ? "?" : "");
    buffer_free(&near);
    return false;
}

bool trial_has_observations(const Trial *trial, Error *error)
{
    const char *function = trial->observer.function;
    if (trial->tracer->store.all.count > 0)
        return true;
    if (function && trial->observer.targets.count == 0)
        return say_unknown_function(&trial->observer, error);
    if (function && trial->tracer->begun == 0)
        return error_set(error, "%s was never called", function);
    if (function)
        return error_set(error, "no call of %s had returned when the run ended", function);
    return error_set(error,
                     "%s read no pair of timestamps ($Bench or /dev/busec); name a function to "
                     "observe with --function",
                     trial->name);
}

void trial_close(Trial *trial)
{
    if (trial->observer.tracer)
        observer_detach(&trial->observer);
    if (trial->pairing.tracer)
        pairing_detach(&trial->pairing);
    if (trial->tracer)
        tracer_close(trial->tracer);
    if (trial->launch)
        launch_close(trial->launch);
}
