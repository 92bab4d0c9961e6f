/* Measures the settings, each run in a process of its own. */
#include "bench/sweep/sweep.h"

#include "base/file.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "heap/statistics.h"
#include "report/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char command[] = "bench sweep";

enum { MESSAGE_BYTES = 1000 };

/* In memory that the child shares with its parent. */
typedef struct Reply {
    bool measured;
    Round round;
} Reply;

static Round round_of(const Trial *trial)
{
    const Tracer *tracer = trial->tracer;
    Analysis analysis;
    analysis_make(&analysis, &tracer->store);
    Spread spread = analysis_spread(&analysis, 0);
    Round round = {
        .metrics = {[METRIC_MEDIAN] = spread.median,
                    [METRIC_P99] = spread.p99,
                    [METRIC_P999] = spread.p999,
                    [METRIC_MAX] = spread.max,
                    [METRIC_STDDEV] = spread.stddev,
                    [METRIC_THROUGHPUT] = tracer->store.all.weight / trial->run_ns * 1e9,
                    [METRIC_PEAK_HEAP] =
                        (double)heap_statistics(&tracer->vm->heap).peak_heap_bytes},
        .resolution_ns = tracer->store.resolution_ns,
        .perf_refusal = tracer->kernel.refusal,
        .lost_records = tracer->attribution.lost_records > 0,
    };
    for (Cause cause = 0; analysis.enough && cause < CAUSE_COUNT; cause++)
        round.excess_ns[cause] = analysis.causes[cause].ns;
    analysis_free(&analysis);
    return round;
}

static void measure(TrialPlan plan, const Setting *setting, Reply *reply)
{
    char *test = (char *)setting->test;
    plan.options.config.gc = setting->gc;
    if (test) {
        plan.program = &test;
        plan.program_count = 1;
    }
    Trial trial;
    Error error;
    if (trial_start(&trial, command, &plan))
        trial_run(&trial);
    if (signals_stop())
        cli_fail(command, "%s", signals_describe_stop());
    else if (launch_status(trial.launch) == STATUS_OK) {
        /* Only this process knows which files the program used. */
        reply->measured = overwrite_check_plans(&error) && trial_has_observations(&trial, &error);
        if (reply->measured)
            reply->round = round_of(&trial);
        else
            cli_fail(command, "%s", error.text);
    }
    trial_close(&trial);
}

/* The program's output is dropped. Its input is read anew if it is a file, and else is empty. */
static void redirect(int messages)
{
    int null = open("/dev/null", O_RDWR);
    if (lseek(STDIN_FILENO, 0, SEEK_SET) < 0 || isatty(STDIN_FILENO))
        dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}

typedef struct ChildStopper {
    SignalListener listener;
    pid_t child;
} ChildStopper;

static void stop_child(SignalListener *listener, SignalRequest request)
{
    if (request != SIGNAL_SNAPSHOT)
        kill(CONTAINER_OF(listener, ChildStopper, listener)->child, SIGKILL);
}

static int wait_for(pid_t child)
{
    ChildStopper stopper = {{stop_child}, child};
    signals_listen(&stopper.listener);
    if (signals_stop())
        stop_child(&stopper.listener, SIGNAL_STOP);
    int status = 0;
    waitpid(child, &status, 0);
    signals_listen(NULL);
    return status;
}

/* The end of what the child said, on one line. */
static char *failure_of(int messages, int status)
{
    char text[MESSAGE_BYTES + 1];
    off_t length = lseek(messages, 0, SEEK_END);
    ssize_t count =
        pread(messages, text, MESSAGE_BYTES, length > MESSAGE_BYTES ? length - MESSAGE_BYTES : 0);
    while (count > 0 && text[count - 1] == '\n')
        count--;
    if (count <= 0)
        return WIFSIGNALED(status) ? xsprintf("ended by a signal: %s", strsignal(WTERMSIG(status)))
                                   : xstrdup("the program failed");
    text[count] = '\0';
    for (char *each = text; *each; each++)
        if (*each == '\n' || *each == '\t')
            *each = ' ';
    size_t own = strlen(command);
    bool is_signed = strncmp(text, command, own) == 0 && strncmp(text + own, ": ", 2) == 0;
    return xstrdup(is_signed ? text + own + 2 : text);
}

static void run_once(Setting *setting, const TrialPlan *plan, Reply *reply)
{
    *reply = (Reply){0};
    fflush(NULL);
    int messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t child = messages < 0 ? -1 : fork();
    if (child == 0) {
        redirect(messages);
        measure(*plan, setting, reply);
        exit(STATUS_OK);
    }
    if (child < 0)
        setting->failure = xsprintf("cannot start a process: %s", strerror(errno));
    else {
        int status = wait_for(child);
        if (reply->measured && !signals_stop())
            VEC_PUSH(&setting->rounds, reply->round);
        else if (!signals_stop())
            setting->failure = failure_of(messages, status);
    }
    if (setting->failure)
        VEC_FREE(&setting->rounds);
    if (messages >= 0)
        close(messages);
}

static void shuffle(size_t *order, size_t count, Random *random)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, (uint32_t)i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

void sweep_run(Sweep *sweep, const TrialPlan *plan)
{
    Reply *reply =
        mmap(NULL, sizeof *reply, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reply == MAP_FAILED)
        out_of_memory();
    size_t count = sweep->settings.count, order[SWEEP_SETTINGS_LIMIT];
    Random random = {clock_monotonic_ns()};
    Progress progress = progress_start();
    for (size_t run = 0; run < sweep->rounds * count && !signals_stop(); run++) {
        if (run % count == 0)
            shuffle(order, count, &random);
        Setting *setting = &sweep->settings.at[order[run % count]];
        progress_update(&progress, (double)run / (double)(sweep->rounds * count), "sweeping");
        if (!setting->failure)
            run_once(setting, plan, reply);
    }
    progress_clear(&progress);
    sweep->interrupted = signals_stop();
    munmap(reply, sizeof *reply);
}
