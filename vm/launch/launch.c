#include "launch/launch.h"
#include "instrument/instrument.h"

#include "base/file.h"
#include "base/overwrite.h"
#include "base/signals.h"
#include "base/text.h"
#include "builtin/foreign_guard.h"
#include "exec/thread.h"
#include "heap/gc_log.h"
#include "launch/failed_loads.h"
#include "launch/faults.h"
#include "launch/loader.h"
#include "launch/threads.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { GROUPS_SHOWN = 20 };

struct Launch {
    VmHost host;
    Loader loader;
    FailedLoads failed_loads;
    Vm *vm;
    uint32_t first_thread_id;
    bool has_run;
    VmOutcome outcome;
    GcLog gc_log;
    bool lost_gc_log;
    char *exception; /* that ended the first thread */

    HangWatch hang_watch;
    SignalListener listener;
    SnapshotTaker *snapshot_taker;
    EndWatcher *end_watcher;
    volatile sig_atomic_t wants_snapshot, wants_stop;
    bool is_in_snapshot;
};

static Launch *launch_of(VmHost *host)
{
    return CONTAINER_OF(host, Launch, host);
}

static void report(const Launch *launch, Buffer *message)
{
    if (message->length && message->bytes[message->length - 1] == '\n')
        message->bytes[--message->length] = '\0';
    cli_fail(launch->loader.command, "%s", buffer_text(message));
}

static bool load_code(Launch *launch, const char *path, Loaded *loaded, Error *error)
{
    bool is_missing = false;
    foreign_guard_enter_home();
    loaded->code = loader_load_module(&launch->loader, path, &is_missing, error);
    bool is_settled = system_settle_load(launch->vm->current);
    if (is_settled && is_missing)
        failed_loads_missed(&launch->failed_loads, launch->vm, &launch->loader.options->search,
                            path);
    else if (loaded->code)
        failed_loads_found(&launch->failed_loads, path);
    foreign_guard_leave_home();
    return is_settled && loaded->code;
}

static bool host_load(VmHost *host, Vm *vm, const char *path, const ImportTable *imports,
                      Loaded *loaded, Error *error)
{
    Launch *launch = launch_of(host);
    *loaded = (Loaded){0};
    failed_loads_begin(&launch->failed_loads, vm, path);
    if (strcmp(path, EXPORT_SERVER_PATH) == 0)
        loaded->code = loader_load_bundled(&launch->loader, bundle_find("exportfs.b"), error);
    else if (system_is_builtin_path(path))
        loaded->native = system_load(vm->system, path, imports, error);
    else
        return load_code(launch, path, loaded, error);
    return loaded->native || loaded->code;
}

static void host_set_error(VmHost *host, Thread *thread, const char *text)
{
    Launch *launch = launch_of(host);
    failed_loads_note(&launch->failed_loads, launch->vm, text);
    system_set_error(thread, text);
}

static void host_thread_started(VmHost *host, Thread *thread, Thread *parent)
{
    Launch *launch = launch_of(host);
    if (!parent)
        launch->first_thread_id = thread->id;
    system_thread_started(launch->vm->system, thread, parent);
}

static void host_thread_ended(VmHost *host, Thread *thread, const char *exception)
{
    Launch *launch = launch_of(host);
    if (launch->end_watcher)
        launch->end_watcher->notice(launch->end_watcher, thread, exception);
    bool is_first = thread->id == launch->first_thread_id;
    bool is_news = system_thread_ended(launch->vm->system, thread, exception);
    if (is_first ? !*exception : !is_news)
        return;
    Buffer message = {0};
    if (!is_first)
        buffer_printf(&message, "uncaught exception in thread %u: %s", thread->id, exception);
    else if (strcmp(exception, "killed") == 0)
        buffer_add_text(&message, "the first thread was killed");
    else
        buffer_printf(&message, "uncaught exception: %s", exception);
    if (is_first && !launch->exception)
        launch->exception = xstrdup(buffer_text(&message));
    buffer_add_byte(&message, '\n');
    thread_backtrace(launch->vm, thread, &message);
    if (strcmp(exception, "module not loaded") == 0)
        failed_loads_explain(&launch->failed_loads, launch->vm, thread, &message);
    if (!system_is_quiet_failure(exception))
        report(launch, &message);
    buffer_free(&message);
}

static void host_lingers(VmHost *host)
{
    const Launch *launch = launch_of(host);
    Buffer message = {0};
    buffer_add_text(&message, "init has returned, but these threads keep the program running\n");
    threads_describe_host_waits(launch->vm, GROUPS_SHOWN, &message);
    buffer_printf(&message, "Ctrl-C ends the run%s; with --until init it ends when init returns.",
                  launch->snapshot_taker ? " and gives the report" : "");
    report(launch, &message);
    buffer_free(&message);
}

static void host_unloads(VmHost *host, Code *code)
{
    loader_forget(&launch_of(host)->loader, code);
}

Launch *launch_open(const char *command, const LaunchOptions *options)
{
    Launch *launch = NEW(Launch);
    launch->host = (VmHost){host_load,         host_set_error, host_thread_started,
                            host_thread_ended, host_lingers,   host_unloads};
    Error error;
    launch->vm = vm_open(&options->config, &launch->host, &error);
    launch->loader = (Loader){.command = command, .options = options, .vm = launch->vm};
    if (launch->vm)
        instrument_offer_timer(launch->vm);
    if (launch->vm && options->gc_log)
        gc_log_open(&launch->gc_log, &launch->vm->heap);
    if (launch->vm && system_open(launch->vm, options->search.root, &error))
        return launch;
    cli_fail(command, "%s", error.text);
    if (launch->vm)
        vm_close(launch->vm);
    free(launch);
    return NULL;
}

void launch_close(Launch *launch)
{
    if (!launch)
        return;
    gc_log_close(&launch->gc_log, &launch->vm->heap);
    /* A command may run its program many times. */
    static bool has_reported;
    if (launch->has_run && !has_reported) {
        loader_report(&launch->loader);
        failed_loads_advise(&launch->failed_loads, launch->loader.command);
    }
    has_reported |= launch->has_run;
    failed_loads_free(&launch->failed_loads);
    system_close(launch->vm->system);
    vm_close(launch->vm);
    loader_free(&launch->loader);
    free(launch->exception);
    free(launch);
    faults_leave();
}

Vm *launch_vm(const Launch *launch)
{
    return launch->vm;
}

/* Any argument may name a file that the program is to read. */
static bool spares_inputs(const Code *code, char *const *arguments, int count, Error *error)
{
    if (code->module->source_path)
        overwrite_protect_path(code->module->source_path);
    for (int i = 1; i < count; i++)
        overwrite_protect_path(arguments[i]);
    return overwrite_check_plans(error);
}

static Code *start(Launch *launch, Code *code, char *const *arguments, int count, Error *error)
{
    if (code && spares_inputs(code, arguments, count, error) &&
        vm_start(launch->vm, code, (const char *const *)arguments, (size_t)count, error))
        return code;
    if (error->text[0])
        cli_fail(launch->loader.command, "%s", error->text);
    return NULL;
}

Code *launch_start(Launch *launch, char *const *arguments, int count)
{
    Error error;
    Activity outer = probe_enter(&launch->vm->probe, ACTIVITY_LOADING);
    Code *code = loader_load_program(&launch->loader, arguments[0], &error);
    probe_enter(&launch->vm->probe, outer);
    return start(launch, code, arguments, count, &error);
}

Code *launch_start_module(Launch *launch, Module *module, char *const *arguments, int count)
{
    Error error;
    Code *code = vm_add_module(launch->vm, module, module->name, &error);
    return start(launch, code, arguments, count, &error);
}

void launch_watch_ends(Launch *launch, EndWatcher *watcher)
{
    launch->end_watcher = watcher;
}

void launch_take_snapshots(Launch *launch, SnapshotTaker *taker)
{
    launch->snapshot_taker = taker;
}

static void report_threads(const Launch *launch, const char *heading, size_t most_groups)
{
    Buffer message = {0};
    buffer_printf(&message, "%s\n", heading);
    threads_describe(launch->vm, most_groups, &message);
    report(launch, &message);
    buffer_free(&message);
}

static void notice_signal(SignalListener *listener, SignalRequest request)
{
    Launch *launch = CONTAINER_OF(listener, Launch, listener);
    if (request == SIGNAL_OVERDUE) {
        foreign_guard_escape(FOREIGN_ABANDONED);
        return;
    }
    if (request == SIGNAL_SNAPSHOT)
        launch->wants_snapshot = true;
    else
        launch->wants_stop = true;
    vm_interrupt(launch->vm);
}

static void run_until_interrupted(Launch *launch)
{
    fflush(stdout);
    foreign_guard_leave_home();
    faults_report(launch->loader.command, launch->vm);
    launch->outcome = vm_run(launch->vm);
    launch->has_run = true;
    if (launch->outcome == VM_DEADLOCKED)
        report_threads(launch, launch_failure(launch), GROUPS_SHOWN);
    faults_report(launch->loader.command, NULL);
    foreign_guard_enter_home();
}

static int dump_descriptor = STDERR_FILENO;

void launch_send_dumps_to(int descriptor)
{
    dump_descriptor = descriptor;
}

static void dump_threads(const Launch *launch, const char *heading)
{
    int usual = dump_descriptor == STDERR_FILENO ? -1 : dup(STDERR_FILENO);
    if (usual >= 0)
        dup2(dump_descriptor, STDERR_FILENO);
    report_threads(launch, heading, SIZE_MAX);
    if (usual >= 0) {
        dup2(usual, STDERR_FILENO);
        close(usual);
    }
}

/* Says whether the program goes on. */
static bool take_snapshot(Launch *launch)
{
    if (launch->outcome != VM_STOPPED || !launch->wants_snapshot || launch->wants_stop ||
        foreign_guard_end() != FOREIGN_RETURNED)
        return false;
    launch->wants_snapshot = false;
    launch->is_in_snapshot = true;
    dump_threads(launch, "the threads at SIGUSR1");
    if (launch->snapshot_taker && !foreign_guard_is_fork())
        launch->snapshot_taker->take(launch->snapshot_taker);
    launch->is_in_snapshot = false;
    return true;
}

static void write_gc_log(Launch *launch)
{
    const char *path = launch->loader.options->gc_log;
    if (!path)
        return;
    OutputFile file;
    Error error;
    gc_log_write_csv(&launch->gc_log, &launch->vm->clock, output_begin(&file));
    launch->lost_gc_log = !output_commit(&file, path, &error);
    if (launch->lost_gc_log)
        cli_fail(launch->loader.command, "--gc-log: %s", error.text);
}

VmOutcome launch_run(Launch *launch)
{
    launch->listener.notice = notice_signal;
    launch->wants_stop = false;
    signals_listen(&launch->listener);
    if (signals_stop() && !launch->has_run)
        notice_signal(&launch->listener, SIGNAL_STOP);
    bool had_stopped = signals_stop();
    hang_watch_begin(&launch->hang_watch, launch->loader.command, launch->vm);
    do {
        run_until_interrupted(launch);
    } while (take_snapshot(launch));
    hang_watch_end(&launch->hang_watch);
    signals_listen(NULL);
    if (signals_stop() == SIGQUIT && !had_stopped && launch->outcome == VM_STOPPED)
        dump_threads(launch, "the threads at SIGQUIT");
    foreign_guard_end_fork(launch_status(launch));
    write_gc_log(launch);
    return launch->outcome;
}

VmOutcome launch_run_again(Launch *launch)
{
    signals_listen(&launch->listener);
    do {
        launch->outcome = signals_stop() ? VM_STOPPED : vm_run(launch->vm);
    } while (take_snapshot(launch));
    signals_listen(NULL);
    if (signals_stop() == SIGQUIT && launch->outcome == VM_STOPPED)
        dump_threads(launch, "the threads at SIGQUIT");
    return launch->outcome;
}

static const char *reason_for_stop(const Launch *launch)
{
    if (launch->is_in_snapshot)
        return "it is a snapshot of a program that went on running";
    if (signals_stop())
        return signals_describe_stop();
    return foreign_guard_end() == FOREIGN_EXITED    ? "a C function ended the process"
           : foreign_guard_end() == FOREIGN_CRASHED ? "a C function crashed"
                                                    : "stopped before its end";
}

const char *launch_failure(const Launch *launch)
{
    if (!launch->has_run)
        return "the program did not start";
    switch (launch->outcome) {
    case VM_FINISHED:
        return NULL;
    case VM_FAILED:
        if (signals_stop() == SIGPIPE)
            break;
        return launch->exception ? launch->exception : "the program failed";
    case VM_DEADLOCKED:
        return "deadlock: all threads are blocked";
    case VM_STOPPED:
        break;
    }
    return reason_for_stop(launch);
}

int launch_status(const Launch *launch)
{
    if (!launch || !launch->has_run || launch->lost_gc_log ||
        foreign_guard_end() == FOREIGN_CRASHED)
        return STATUS_FAILED;
    if (foreign_guard_end() == FOREIGN_EXITED)
        return foreign_guard_exit_status();
    return launch->outcome == VM_FINISHED || launch->outcome == VM_STOPPED ? STATUS_OK
                                                                           : STATUS_FAILED;
}

void launch_find_sources(Launch *launch, const Code *code)
{
    search_sources(&launch->loader.options->search, launch->loader.command, code->module,
                   code->path);
}
