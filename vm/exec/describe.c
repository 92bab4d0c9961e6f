/* What a thread is doing, in words. */
#include "base/text.h"
#include "exec/code.h"
#include "exec/position.h"
#include "exec/thread.h"
#include "module/symbols.h"

enum { DEEPEST_BACKTRACE = 1 << 16, BACKTRACE_LINES = 40 };

const char *thread_module_name(const Vm *vm, const Thread *thread)
{
    CodeAddress address = 0;
    position_thread_stack(vm, thread, &address, 1);
    const Code *code = vm_code_at(vm, address);
    return (code ? code : vm_code_at(vm, thread->entry))->module->name;
}

const char *thread_describe_state(const Thread *thread)
{
    static const char *const states[] = {
        [THREAD_READY] = "ready",
        [THREAD_SENDING] = "sending on a channel",
        [THREAD_RECEIVING] = "receiving from a channel",
        [THREAD_ALTING] = "waiting in an alt",
        [THREAD_SLEEPING] = "sleeping",
        [THREAD_POLLING] = "waiting for a host file or a connection",
    };
    return thread->state == THREAD_WAITING ? thread->call.waiting_for : states[thread->state];
}

static void describe_call(const Code *code, uint32_t pc, size_t times, Buffer *line)
{
    const Symbols *symbols = code->module->symbols;
    buffer_printf(line, "    at %s.", code->module->name);
    code_function_name(code, code_function_at(code, pc), line);
    if (symbols) {
        SourcePoint point = symbols->spans[pc].start;
        buffer_printf(line, " (%s:%u)", symbols->files[point.file].name, point.line);
    } else {
        buffer_printf(line, " (%s, pc %u)", code->path, pc);
    }
    if (times > 1)
        buffer_printf(line, ", %zu times", times);
    buffer_add_byte(line, '\n');
}

void thread_backtrace(const Vm *vm, const Thread *thread, Buffer *text)
{
    CodeAddress *stack = xmalloc(DEEPEST_BACKTRACE * sizeof *stack);
    size_t depth = position_thread_stack(vm, thread, stack, DEEPEST_BACKTRACE);
    Buffer lines = {0};
    size_t shown = 0;
    for (size_t count = 0; shown < depth && count < BACKTRACE_LINES; count++) {
        size_t times = 1;
        while (shown + times < depth && stack[shown + times] == stack[shown])
            times++;
        const Code *code = vm_code_at(vm, stack[shown]);
        if (code)
            describe_call(code, stack[shown] - code->first, times, &lines);
        shown += times;
    }
    if (shown < depth || depth == DEEPEST_BACKTRACE)
        buffer_add_text(&lines, "    and further calls\n");
    text_add_printable(text, buffer_text(&lines), lines.length);
    buffer_free(&lines);
    free(stack);
}
