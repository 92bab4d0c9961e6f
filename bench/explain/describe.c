/* Culprits and places, in words. */
#include "bench/explain/summary.h"

#include "base/file.h"
#include "exec/code.h"
#include "heap/gc.h"
#include "module/symbols.h"
#include "report/units.h"

#include <stdio.h>

SourcePlace describe_place(const Vm *vm, CodeAddress address)
{
    const Code *code = vm && address ? vm_code_at(vm, address) : NULL;
    if (!code)
        return (SourcePlace){0};
    uint32_t pc = address - code->first;
    const SourceFile *file = symbols_file_at(code->module, pc);
    SourcePlace place = {code->module->name, file ? file->name : NULL,
                         symbols_line_at(code->module, pc), pc, ""};
    Buffer name = {0};
    code_function_name(code, code_function_at(code, pc), &name);
    snprintf(place.function, sizeof place.function, "%s", buffer_text(&name));
    buffer_free(&name);
    return place;
}

static void add_line(Buffer *text, const SourcePlace *place)
{
    if (place->file)
        buffer_printf(text, "%s:%u", path_base(place->file), place->line);
    else
        buffer_printf(text, "%s pc %u", place->module, place->pc);
}

/* Adds nothing, not even the preposition, if the place is unknown. */
static void add_site(Buffer *text, const Vm *vm, const char *preposition, EventSite site)
{
    SourcePlace place = describe_place(vm, site.at);
    if (!place.module)
        return;
    buffer_add_text(text, preposition);
    add_line(text, &place);
    buffer_printf(text, " in %s", place.function);
}

char *describe_stamp(const Findings *findings, uint32_t site, uint32_t other)
{
    Buffer text = {0};
    SourcePlace place =
        describe_place(findings->vm, pairing_address(findings->pairing, site, other));
    add_line(&text, &place);
    return text.bytes;
}

const char *describe_gc_phase(uint8_t activity)
{
    return activity == ACTIVITY_ROOTS      ? "roots"
           : activity == ACTIVITY_SWEEPING ? "sweeping"
                                           : "marking";
}

static void add_collector(Buffer *text, const Culprit *culprit)
{
    const char *phase = describe_gc_phase(culprit->phase);
    if (culprit->kind == GC_BY_IDLENESS)
        buffer_printf(text, "the idle collector (from %s on)", phase);
    else if (culprit->kind == GC_BY_QUANTUM)
        buffer_printf(text, "collector steps after a quantum (%s)", phase);
    else if (culprit->kind == GC_BY_ALLOCATION)
        buffer_printf(text, "collector steps begun by allocation (%s)", phase);
    else
        buffer_printf(text, "a collection that was asked for (from %s on)", phase);
}

static void add_faults(Buffer *text, const Vm *vm, const Culprit *culprit)
{
    if (culprit->amount > 0)
        buffer_printf(text, "%s ", units_count(culprit->amount).text);
    buffer_add_text(text, culprit->amount == 1 ? "page fault" : "page faults");
    add_site(text, vm, culprit->kind ? " as the heap grew at " : " near ", culprit->site);
}

static void add_thread(Buffer *text, const Vm *vm, const Culprit *culprit)
{
    SourcePlace place = describe_place(vm, culprit->site.at);
    if (culprit->amount)
        buffer_printf(text, "thread %llu", (unsigned long long)culprit->amount);
    else
        buffer_add_text(text, "several threads");
    if (!place.module)
        return;
    buffer_printf(text, " running %s (", place.function);
    add_line(text, &place);
    buffer_add_byte(text, ')');
}

static void add_work(Buffer *text, const Vm *vm, const Culprit *culprit)
{
    if (culprit->call)
        buffer_add_text(text, culprit->call);
    else if (culprit->amount > 0)
        buffer_printf(text, "moving %s", units_bytes((double)culprit->amount).text);
    else
        buffer_add_text(text, "running");
    add_site(text, vm, " at ", culprit->site);
    SourcePlace caller = describe_place(vm, culprit->site.caller);
    if (caller.module && culprit->site.caller != culprit->site.at) {
        buffer_add_text(text, ", called from ");
        add_line(text, &caller);
    }
}

char *describe_culprit(const Vm *vm, const Culprit *culprit)
{
    Buffer text = {0};
    switch ((Cause)culprit->cause) {
    case CAUSE_DESCHEDULED:
        buffer_add_text(&text, culprit->kind ? "waiting for a CPU, with a move to another CPU"
                                             : "waiting for a CPU while the OS ran something else");
        break;
    case CAUSE_FAULT:
        add_faults(&text, vm, culprit);
        break;
    case CAUSE_GC:
        add_collector(&text, culprit);
        break;
    case CAUSE_FREE:
        buffer_printf(&text, "freeing %s object%s", units_count(culprit->amount).text,
                      units_plural(culprit->amount));
        add_site(&text, vm, " at ", culprit->site);
        break;
    case CAUSE_THREAD:
        add_thread(&text, vm, culprit);
        break;
    case CAUSE_WAIT:
        buffer_add_text(&text, culprit->call ? culprit->call : "a wait in the host's kernel");
        add_site(&text, vm, " at ", culprit->site);
        break;
    default:
        add_work(&text, vm, culprit);
    }
    return text.bytes;
}
