#include "bench/explain/observer.h"

#include "base/text.h"
#include "exec/position.h"
#include "exec/stack.h"

#include <string.h>

enum { MOST_SUGGESTIONS = 3, MOST_LISTED = 12, INSTRUCTIONS_PER_TRAP = 256 };

static Vm *vm_of(const Observer *observer)
{
    return observer->tracer->vm;
}

static bool is_qualified(const char *text, const char *prefix, const char *separator,
                         const char *rest)
{
    size_t length = strlen(prefix), separator_length = strlen(separator);
    return strncmp(text, prefix, length) == 0 &&
           strncmp(text + length, separator, separator_length) == 0 &&
           strcmp(text + length + separator_length, rest) == 0;
}

/*
 * A plain name means the first module's function, if it has one: else "init" would also mean that
 * of every library.
 */
static bool is_meant(const Observer *observer, const Code *code, const char *name)
{
    const char *wanted = observer->function, *module = code->module->name;
    if (is_qualified(wanted, module, ".", name) || is_qualified(wanted, module, "->", name))
        return true;
    return strcmp(wanted, name) == 0 &&
           (observer->targets.count == 0 ||
            observer->targets.at[0].code != vm_of(observer)->codes.at[0]);
}

static void change_traps(const TrappedFunction *target, bool wanted)
{
    if (wanted)
        run_set_traps(target->code, target->traps.at, target->traps.count);
    for (size_t i = 0; !wanted && i < target->traps.count; i++)
        run_clear_trap(target->code, target->traps.at[i]);
}

static void trap_function(Observer *observer, Code *code, const FunctionExtent *function)
{
    TrappedFunction target = {.code = code,
                              .first = code->first + function->first_pc,
                              .end = code->first + function->end_pc};
    for (uint32_t pc = function->first_pc; pc < function->end_pc; pc++)
        if (pc == function->first_pc || code->module->code[pc].op == OP_RET)
            VEC_PUSH(&target.traps, pc);
    VEC_PUSH(&observer->targets, target);
    change_traps(&target, true);
}

static void search_code(Observer *observer, Code *code)
{
    Buffer name = {0};
    for (uint32_t i = 0; i < code->verified.function_count; i++) {
        buffer_clear(&name);
        code_function_name(code, &code->verified.functions[i], &name);
        if (is_meant(observer, code, buffer_text(&name)))
            trap_function(observer, code, &code->verified.functions[i]);
    }
    buffer_free(&name);
}

static const TrappedFunction *target_at(const Observer *observer, CodeAddress address)
{
    VEC_EACH (target, &observer->targets)
        if (address >= target->first && address < target->end)
            return target;
    return NULL;
}

/* Whether the thread is in a call of the function, once its `innermost` calls are set aside. */
static bool is_inside(Observer *observer, const Thread *thread, size_t innermost)
{
    size_t depth = 0;
    do {
        VEC_RESERVE(&observer->stack, depth + 64);
        depth = position_thread_stack(vm_of(observer), thread, observer->stack.at,
                                      observer->stack.capacity);
    } while (depth == observer->stack.capacity);
    for (size_t i = innermost; i < depth; i++)
        if (target_at(observer, observer->stack.at[i]))
            return true;
    return false;
}

/* It stays, since setting it again would put a pass over the module into the observation. */
static void trap_return(Observer *observer, CodeAddress address)
{
    VEC_EACH (known, &observer->descent.returns)
        if (*known == address)
            return;
    Code *code = vm_code_at(vm_of(observer), address);
    run_set_traps(code, &(uint32_t){address - code->first}, 1);
    VEC_PUSH(&observer->descent.returns, address);
}

static void descend(Observer *observer, Watch *watch)
{
    Vm *vm = vm_of(observer);
    Descent *descent = &observer->descent;
    const FrameHeader *header = frame_header(watch->frame);
    descent->watch = watch;
    descent->caller_frame = header->caller ? heap_base(&vm->heap) + header->caller : NULL;
    VEC_EACH (target, &observer->targets)
        change_traps(target, false);
    if (header->caller)
        trap_return(observer, slot_address(vm, slot_from_offset(vm, header->return_offset)));
    probe_listen(&vm->probe, &descent->listener);
}

static void end_descent(Observer *observer)
{
    Vm *vm = vm_of(observer);
    Descent *descent = &observer->descent;
    VEC_EACH (target, &observer->targets)
        change_traps(target, true);
    probe_unlisten(&vm->probe, &descent->listener);
    descent->watch = NULL;
    observer->nested_lately = 0;
}

static void end_call(Observer *observer, Watch *watch, uint64_t ticks)
{
    tracer_end(observer->tracer, watch, ticks);
    if (observer->descent.watch == watch)
        end_descent(observer);
}

/* Says whether the outermost call of a descent had returned. */
static bool end_if_returned(Observer *observer)
{
    Watch *watch = observer->descent.watch;
    if (!watch || watch->thread->fp != observer->descent.caller_frame)
        return false;
    end_call(observer, watch, clock_ticks(&vm_of(observer)->clock));
    return true;
}

static void notice_switch(Listener *listener, const Event *event)
{
    Observer *observer = CONTAINER_OF(listener, Observer, descent.listener);
    if (event->subject != observer->descent.watch->thread->id && !end_if_returned(observer))
        end_descent(observer);
}

/* Setting the traps again takes a pass over the module, so in a large one a few calls are borne. */
static void count_nested_call(Observer *observer, Watch *watch, const TrappedFunction *target)
{
    observer->nested_calls++;
    if (++observer->nested_lately > target->code->module->code_count / INSTRUCTIONS_PER_TRAP &&
        !observer->descent.watch)
        descend(observer, watch);
}

/* The first instruction may also be the head of a loop, or of a call within the observed one. */
static Watch *enter(Observer *observer, const Thread *thread, const TrappedFunction *target)
{
    Watch *watch = tracer_find(observer->tracer, thread->id);
    if (watch && watch->frame != thread->fp)
        count_nested_call(observer, watch, target);
    if (watch)
        return watch;
    observer->nested_lately = 0;
    if (observer->tracer->skipped > 0 && is_inside(observer, thread, 1))
        return NULL;
    if ((watch = tracer_begin(observer->tracer)))
        watch->frame = thread->fp;
    return watch;
}

/* A `ret` releases the function's variables, so the observation ends after it. */
static RunStop step_over_trap(Observer *observer, Vm *vm)
{
    const Thread *thread = vm->current;
    uint32_t id = thread->id;
    CodeAddress address = run_next(vm);
    end_if_returned(observer);
    const TrappedFunction *target = target_at(observer, address);
    bool leaves = false;
    if (target) {
        const Watch *watch = address == target->first ? enter(observer, thread, target)
                                                      : tracer_find(observer->tracer, id);
        leaves = watch && watch->frame == thread->fp &&
                 target->code->module->code[address - target->code->first].op == OP_RET;
    }
    StepTime time;
    RunStop stop = run_step(vm, &time);
    /* If the thread has ended, so has its observation. */
    Watch *watch = leaves ? tracer_find(observer->tracer, id) : NULL;
    if (watch)
        end_call(observer, watch, time.end);
    return stop;
}

static void drive(Driver *driver, Vm *vm)
{
    Observer *observer = CONTAINER_OF(driver, Observer, driver);
    RunStop stop;
    do {
        stop = run_loop(vm, INT32_MAX);
        if (stop == RUN_TRAPPED)
            stop = step_over_trap(observer, vm);
    } while (stop != RUN_OVER);
}

static void notice(Listener *listener, const Event *event)
{
    Observer *observer = CONTAINER_OF(listener, Observer, listener);
    Vm *vm = vm_of(observer);
    if (event->kind == EVENT_NEW_CODE) {
        search_code(observer, vm->codes_by_id.at[event->subject]);
        return;
    }
    Watch *watch = tracer_find(observer->tracer, event->subject);
    if (watch && (event->kind == EVENT_THREAD_END ||
                  !is_inside(observer, watch->thread, (size_t)event->amount)))
        end_call(observer, watch, clock_ticks(&vm_of(observer)->clock));
}

void observer_attach(Observer *observer, Tracer *tracer, const char *function)
{
    *observer = (Observer){.tracer = tracer, .function = function, .driver.run = drive};
    observer->descent.listener =
        (Listener){.wanted = EVENT_BIT(EVENT_SWITCH), .notice = notice_switch};
    observer->listener = (Listener){.wanted = EVENT_BIT(EVENT_THREAD_END) |
                                              EVENT_BIT(EVENT_NEW_CODE) | EVENT_BIT(EVENT_UNWIND),
                                    .notice = notice};
    tracer->vm->driver = &observer->driver;
    probe_listen(&tracer->vm->probe, &observer->listener);
}

void observer_detach(Observer *observer)
{
    Vm *vm = vm_of(observer);
    probe_unlisten(&vm->probe, &observer->listener);
    probe_unlisten(&vm->probe, &observer->descent.listener);
    vm->driver = NULL;
    VEC_EACH (target, &observer->targets)
        VEC_FREE(&target->traps);
    VEC_FREE(&observer->targets);
    VEC_FREE(&observer->descent.returns);
    VEC_FREE(&observer->stack);
}

typedef VEC(char *) FunctionNames;

static FunctionNames loaded_functions(const Vm *vm)
{
    FunctionNames names = {0};
    VEC_EACH (code, &vm->codes)
        for (uint32_t i = 0; i < (*code)->verified.function_count; i++) {
            Buffer name = {0};
            code_function_name(*code, &(*code)->verified.functions[i], &name);
            VEC_PUSH(&names, name.bytes);
        }
    return names;
}

/* An adt's function that has the wanted name as its own; else a name that is spelled alike. */
static const char *nearest_of(const FunctionNames *names, const char *wanted)
{
    NearestName nearest = {.wanted = wanted};
    const char *member = NULL;
    VEC_EACH (name, names)
        if (**name) {
            const char *dot = strchr(*name, '.');
            nearest_name_offer(&nearest, *name);
            if (dot && strcmp(dot + 1, wanted) == 0)
                member = *name;
        }
    return member ? member : nearest.best;
}

void observer_suggest(const Observer *observer, Buffer *out)
{
    FunctionNames names = loaded_functions(vm_of(observer));
    const char *nearest;
    for (int i = 0; i < MOST_SUGGESTIONS && (nearest = nearest_of(&names, observer->function));
         i++) {
        char *chosen = xstrdup(nearest);
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", chosen);
        VEC_EACH (name, &names)
            if (strcmp(*name, chosen) == 0)
                **name = '\0';
        free(chosen);
    }
    VEC_EACH (name, &names)
        free(*name);
    VEC_FREE(&names);
}

void observer_list(const Observer *observer, Buffer *out)
{
    const Code *program = vm_of(observer)->codes.at[0];
    for (uint32_t i = 0; i < program->verified.function_count && i < MOST_LISTED; i++) {
        buffer_add_text(out, i > 0 ? ", " : "");
        code_function_name(program, &program->verified.functions[i], out);
    }
    buffer_add_text(out, program->verified.function_count > MOST_LISTED ? ", ..." : "");
}
