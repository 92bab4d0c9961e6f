#include "launch/failed_loads.h"

#include "base/cli.h"
#include "base/file.h"
#include "base/text.h"
#include "exec/code.h"
#include "exec/position.h"
#include "module/symbols.h"

#include <string.h>
#include <unistd.h>

enum { FAILURES_KEPT = 64, GUESSES_SHOWN = 3 };

static void forget(FailedLoads *loads, FailedLoad *failure)
{
    free(failure->text);
    loads->failures.count--;
    memmove(failure, failure + 1,
            (size_t)(loads->failures.at + loads->failures.count - failure) * sizeof *failure);
}

static void forget_address(FailedLoads *loads, CodeAddress address)
{
    VEC_EACH (failure, &loads->failures)
        if (failure->address == address) {
            forget(loads, failure);
            return;
        }
}

void failed_loads_begin(FailedLoads *loads, const Vm *vm, const char *path)
{
    loads->last = position_now(vm);
    forget_address(loads, loads->last);
    buffer_clear(&loads->path);
    buffer_add_text(&loads->path, path);
}

void failed_loads_note(FailedLoads *loads, const Vm *vm, const char *cause)
{
    CodeAddress address = position_now(vm);
    const char *path = address == loads->last ? buffer_text(&loads->path) : "$self";
    const Code *code = vm_code_at(vm, address);
    forget_address(loads, address);
    if (!code)
        return;
    if (loads->failures.count == FAILURES_KEPT)
        forget(loads, loads->failures.at);
    uint32_t pc = address - code->first;
    const SourceFile *file = symbols_file_at(code->module, pc);
    char *text =
        xsprintf("the load of %s at %s%s%u failed: %s", path, file ? file->name : code->path,
                 file ? ":" : ", pc ", file ? symbols_line_at(code->module, pc) : pc, cause);
    VEC_PUSH(&loads->failures, (FailedLoad){address, text});
}

/* Whether the instruction at `use` names the variable that the `load` stores into. */
static bool stores_for(const Vm *vm, CodeAddress load, CodeAddress use)
{
    const Code *code = vm_code_at(vm, use);
    if (!code || code != vm_code_at(vm, load))
        return false;
    uint32_t load_pc = load - code->first, use_pc = use - code->first;
    const Operand *stored = &code->module->code[load_pc].destination;
    const Instruction *user = &code->module->code[use_pc];
    const Operand *used = user->op == OP_MFRAME ? &user->source : &user->destination;
    return stored->mode == used->mode && stored->value == used->value &&
           stored->field == used->field &&
           (!operand_is_in_frame(used) ||
            code_function_at(code, load_pc) == code_function_at(code, use_pc));
}

static void add_line(const char *start, const FailedLoad *failure, Buffer *text)
{
    buffer_add_text(text, start);
    text_add_printable(text, failure->text, strlen(failure->text));
    buffer_add_byte(text, '\n');
}

void failed_loads_explain(const FailedLoads *loads, const Vm *vm, const Thread *thread,
                          Buffer *text)
{
    CodeAddress use = 0;
    position_thread_stack(vm, thread, &use, 1);
    size_t count = loads->failures.count;
    for (size_t i = count; i-- > 0;)
        if (stores_for(vm, loads->failures.at[i].address, use)) {
            add_line("", &loads->failures.at[i], text);
            return;
        }
    for (size_t i = count; i-- > 0 && count - i <= GUESSES_SHOWN;)
        add_line("earlier, ", &loads->failures.at[i], text);
    if (count == 0)
        buffer_add_text(text, "no load has failed, so the variable was never loaded or was set to "
                              "nil; a library may need its init called first\n");
}

/* Where the running module's own file lies, if the module that it wants is there too. */
static char *folder_with(const Vm *vm, const char *path)
{
    const Code *code = vm_code_at(vm, position_now(vm));
    if (!code || path[0] == '/' || path_base(code->path) == code->path)
        return NULL;
    char *object = path_beside(code->path, path), *source = path_with_ending(object, ".b");
    bool is_there = access(object, R_OK) == 0 || access(source, R_OK) == 0;
    free(object);
    free(source);
    return is_there ? xstrndup(code->path, (size_t)(path_base(code->path) - code->path)) : NULL;
}

void failed_loads_missed(FailedLoads *loads, const Vm *vm, const SearchPath *search,
                         const char *path)
{
    if (loads->advice)
        return;
    char *folder = folder_with(vm, path);
    if (folder)
        loads->advice = xsprintf("-I %s would find it", folder);
    else if (!search->root && strncmp(path, "/dis/", strlen("/dis/")) == 0)
        loads->advice = xstrdup("for Inferno's modules, give --root TREE");
    if (loads->advice)
        loads->missing = xstrdup(path);
    free(folder);
}

static void withdraw_advice(FailedLoads *loads)
{
    free(loads->missing);
    free(loads->advice);
    loads->missing = loads->advice = NULL;
}

void failed_loads_found(FailedLoads *loads, const char *path)
{
    if (loads->advice && strcmp(path_base(loads->missing), path_base(path)) == 0)
        withdraw_advice(loads);
}

void failed_loads_advise(const FailedLoads *loads, const char *command)
{
    if (loads->advice)
        cli_warn(command, "the program could not load %s; %s", loads->missing, loads->advice);
}

void failed_loads_free(FailedLoads *loads)
{
    withdraw_advice(loads);
    VEC_EACH (failure, &loads->failures)
        free(failure->text);
    VEC_FREE(&loads->failures);
    buffer_free(&loads->path);
}
