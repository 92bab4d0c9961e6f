#include "bench/run/caller.h"

#include "builtin/builtin.h"
#include "builtin/foreign_guard.h"
#include "exec/scheduler.h"
#include "heap/statistics.h"
#include "launch/faults.h"
#include "module/signature.h"
#include "record/host.h"

#include <string.h>
#include <sys/resource.h>

enum { STACK_BYTES = 16 * 1024 };

bool caller_can_call(const Export *function)
{
    for (const char *result = "nbiBr"; *result; result++) {
        const char text[] = {'f', '(', 'i', ')', *result};
        if (function->signature == signature_of_text(text, sizeof text))
            return true;
    }
    return false;
}

static void fail(LimboCaller *caller, const char *who, const char *what)
{
    if (!caller->has_failed)
        error_set(&caller->failure, "%s: %s", who, what);
    caller->has_failed = true;
}

static void notice_end(EndWatcher *watcher, Thread *thread, const char *exception)
{
    LimboCaller *caller = CONTAINER_OF(watcher, LimboCaller, watcher);
    Vm *vm = launch_vm(caller->launch);
    if (thread != vm->first_thread) {
        if (*exception && strcmp(exception, "killed") != 0 && !system_is_quiet_failure(exception))
            fail(caller, "another thread died", exception);
        return;
    }
    if (*exception) {
        fail(caller, caller->next ? "uncaught exception" : "init failed", exception);
        return;
    }
    caller->next =
        thread_new(vm, caller->code->slots + caller->function->pc,
                   caller->code->types[caller->function->type], caller->data, STACK_BYTES);
    if (!caller->next) {
        fail(caller, "cannot make a thread", ERROR_HEAP_FULL);
        return;
    }
    uint8_t *frame = caller->next->fp;
    memset(frame + FRAME_RESULT, 0, (size_t)(caller->next->sp - frame) - FRAME_RESULT);
    *(Address *)(frame + FRAME_RESULT) = caller->result;
    thread_announce(vm, caller->next);
}

static bool check_outcome(LimboCaller *caller, VmOutcome outcome, Error *error)
{
    if (caller->has_failed)
        return error_set(error, "%s", caller->failure.text);
    if (outcome == VM_DEADLOCKED)
        return error_set(error, "deadlock: all threads are blocked");
    return outcome == VM_FINISHED ||
           error_set(error, foreign_guard_end() == FOREIGN_EXITED ? "a C function ended the process"
                                                                  : "it stopped before its end");
}

static long waits_so_far(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static CallCost costs_so_far(Vm *vm)
{
    HeapStatistics heap = heap_statistics(&vm->heap);
    uint64_t words_freed = (heap.allocated_bytes - heap.live_bytes) / 8;
    return (CallCost){.of = {[COST_INSTRUCTIONS] = (double)vm->executed,
                             [COST_BYTES] = (double)heap.allocated_bytes,
                             [COST_CLEAN_UP] = (double)(heap.blocks_visited + words_freed)}};
}

/* The thread's CPU time leaves out what other programs took. A call that waited gets real time. */
static bool call(Caller *base, CallCost *cost, Error *error)
{
    LimboCaller *caller = CONTAINER_OF(base, LimboCaller, caller);
    Vm *vm = launch_vm(caller->launch);
    *(int32_t *)(caller->next->fp + FRAME_ARGUMENTS) = (int32_t)cost->n;
    vm->first_thread = caller->next;
    CallCost before = costs_so_far(vm);
    long waits = waits_so_far();
    uint64_t real_start = clock_monotonic_ns(), own_start = host_cpu_ns();
    VmOutcome outcome = launch_run_again(caller->launch);
    uint64_t own_ns = host_cpu_ns() - own_start, real_ns = clock_monotonic_ns() - real_start;
    foreign_guard_end_fork(0);
    bool waited = waits_so_far() != waits;
    CallCost after = costs_so_far(vm);
    for (CostKind kind = 0; kind < COST_KINDS; kind++)
        cost->of[kind] = after.of[kind] - before.of[kind];
    cost->of[COST_NS] = (double)(waited || own_ns == 0 ? real_ns : own_ns);
    return check_outcome(caller, outcome, error);
}

static const Export *export_named(const Module *module, const char *name)
{
    for (const Export *each = module->exports; each < module->exports + module->export_count;
         each++)
        if (strcmp(each->name, name) == 0 && each->pc >= 0 && caller_can_call(each) &&
            module->types[each->type].size >= FRAME_ARGUMENTS + sizeof(int32_t))
            return each;
    return NULL;
}

bool caller_open(LimboCaller *caller, const char *command, const LaunchOptions *options,
                 char *program, const char *function, Error *error)
{
    uint64_t start = host_cpu_ns();
    *caller = (LimboCaller){.caller.call = call,
                            .watcher = {notice_end},
                            .command = command,
                            .launch = launch_open(command, options)};
    caller->code = caller->launch ? launch_start(caller->launch, &program, 1) : NULL;
    caller->function = caller->code ? export_named(caller->code->module, function) : NULL;
    if (!caller->function)
        return error_set(error, "the program did not start, or no longer has this function");
    Vm *vm = launch_vm(caller->launch);
    caller->data = heap_retain(&vm->heap, vm->first_thread->data);
    heap_add_root(&vm->heap, caller->data);
    caller->result = heap_new(&vm->heap, TYPE_LONG);
    if (caller->result == NIL)
        return error_set(error, ERROR_HEAP_FULL);
    heap_add_root(&vm->heap, caller->result);
    launch_watch_ends(caller->launch, &caller->watcher);
    VmOutcome outcome = launch_run(caller->launch);
    caller->caller.set_up_ns = (double)(host_cpu_ns() - start);
    foreign_guard_leave_home();
    faults_report(command, vm);
    return check_outcome(caller, outcome, error);
}

void caller_close(LimboCaller *caller)
{
    faults_report(caller->command, NULL);
    foreign_guard_enter_home();
    launch_close(caller->launch);
}
