/* Describes Lua 5.4's code and calls to libdevbench. It is built among Lua's own sources. */
#include "adapter.h"

#include "lua.h"

#include "ldebug.h"
#include "lobject.h"
#include "lopcodes.h"
#include "lopnames.h"
#include "lstate.h"
#include "ltable.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A tail call, or one from C, has no name, so a function gets some calls to show one. */
enum { NAMING_ATTEMPTS = 4 };

typedef struct Text {
    char bytes[64];
} Text;

typedef struct Description {
    Proto **protos;
    DevbenchFunction *functions;
    DevbenchInstruction *instructions;
    Text *texts;
    uint32_t function_count;
    size_t instruction_count;
} Description;

static void measure(const Proto *proto, size_t *functions, size_t *instructions)
{
    *functions += 1;
    *instructions += (size_t)proto->sizecode;
    for (int i = 0; i < proto->sizep; i++)
        measure(proto->p[i], functions, instructions);
}

static void print_operands(Instruction instruction, Text *text)
{
    int a = GETARG_A(instruction);
    switch (getOpMode(GET_OPCODE(instruction))) {
    case iABC:
        snprintf(text->bytes, sizeof text->bytes, "%d %d %d%s", a, GETARG_B(instruction),
                 GETARG_C(instruction), GETARG_k(instruction) ? "k" : "");
        break;
    case iABx:
        snprintf(text->bytes, sizeof text->bytes, "%d %d", a, GETARG_Bx(instruction));
        break;
    case iAsBx:
        snprintf(text->bytes, sizeof text->bytes, "%d %d", a, GETARG_sBx(instruction));
        break;
    case iAx:
        snprintf(text->bytes, sizeof text->bytes, "%d", GETARG_Ax(instruction));
        break;
    case isJ:
        snprintf(text->bytes, sizeof text->bytes, "%d", GETARG_sJ(instruction));
        break;
    }
}

static void add_proto(Description *description, Proto *proto)
{
    DevbenchInstruction *instructions = description->instructions + description->instruction_count;
    Text *texts = description->texts + description->instruction_count + description->function_count;
    for (int pc = 0; pc < proto->sizecode; pc++) {
        int line = luaG_getfuncline(proto, pc);
        print_operands(proto->code[pc], &texts[pc]);
        instructions[pc] = (DevbenchInstruction){opnames[GET_OPCODE(proto->code[pc])],
                                                 texts[pc].bytes, line > 0 ? (uint32_t)line : 0};
    }
    Text *name = &texts[proto->sizecode];
    snprintf(name->bytes, sizeof name->bytes, proto->linedefined ? "function@%d" : "main chunk",
             proto->linedefined);
    proto->namings_left = proto->linedefined ? NAMING_ATTEMPTS : 0;
    description->protos[description->function_count] = proto;
    description->functions[description->function_count++] =
        (DevbenchFunction){name->bytes, instructions, (uint32_t)proto->sizecode, NULL};
    description->instruction_count += (size_t)proto->sizecode;
    for (int i = 0; i < proto->sizep; i++)
        add_proto(description, proto->p[i]);
}

/* A chunk's source is "@" and a file's name, or "=" and some other name, or else the text itself.
 */
static void name_module(const Proto *chunk, DevbenchModule *module, Text *name)
{
    const char *source = chunk->source ? getstr(chunk->source) : "=?";
    bool is_text = *source != '@' && *source != '=';
    module->file = is_text ? "(string)" : source + 1;
    module->text = is_text ? source : NULL;
    module->text_length = is_text ? tsslen(chunk->source) : 0;
    const char *base = strrchr(module->file, '/');
    base = base ? base + 1 : module->file;
    snprintf(name->bytes, sizeof name->bytes, "%.*s", (int)strcspn(base, "."), base);
    module->name = name->bytes;
}

/* A chunk's main function is the first of it to run. */
static void describe_chunk(Proto *chunk)
{
    size_t functions = 0;
    size_t instructions = 0;
    measure(chunk, &functions, &instructions);
    Description description = {calloc(functions, sizeof(Proto *)),
                               calloc(functions, sizeof(DevbenchFunction)),
                               calloc(instructions, sizeof(DevbenchInstruction)),
                               calloc(instructions + functions, sizeof(Text)),
                               0,
                               0};
    if (description.protos && description.functions && description.instructions &&
        description.texts)
        add_proto(&description, chunk);
    Text name;
    DevbenchModule module = {.functions = description.functions,
                             .function_count = description.function_count};
    name_module(chunk, &module, &name);
    /* A module without functions, for want of memory, ends the recording with an error. */
    devbench_describe(&module);
    for (uint32_t i = 0; i < description.function_count; i++)
        description.protos[i]->hooked = description.functions[i].code;
    free(description.protos);
    free(description.functions);
    free(description.instructions);
    free(description.texts);
}

/* The key under which `table`, or a table `depth` levels within it, holds the function. */
static const char *find_key(const Table *table, const Proto *proto, int depth)
{
    enum { MOST_SEARCHED = 4096 };
    for (int i = 0; i < sizenode(table) && i < MOST_SEARCHED; i++) {
        const Node *node = gnode(table, i);
        const TValue *value = gval(node);
        const char *key = NULL;
        if (!keyisshrstr(node))
            continue;
        if (depth == 0 && ttisLclosure(value) && clLvalue(value)->p == proto)
            key = getstr(keystrval(node));
        else if (depth > 0 && ttistable(value) &&
                 (depth == 1 || strcmp(getstr(keystrval(node)), "_LOADED") == 0))
            key = find_key(hvalue(value), proto, depth - 1);
        if (key)
            return key;
    }
    return NULL;
}

/* As in a traceback: its name in a loaded module or among the globals, or else the caller's for it.
 */
static void name_function(lua_State *state, CallInfo *call, Proto *proto)
{
    lua_Debug about = {.i_ci = call};
    const char *name = NULL;
    if (proto->namings_left-- == NAMING_ATTEMPTS)
        name = find_key(hvalue(&G(state)->l_registry), proto, 2);
    if (!name && lua_getinfo(state, "n", &about) && about.name && strcmp(about.name, "?") != 0)
        name = about.name;
    if (name) {
        devbench_rename(proto->hooked, name);
        proto->namings_left = 0;
    }
}

void hook_start(lua_State *state, CallInfo *call)
{
    Proto *proto = ci_func(call)->p;
    /* A coroutine goes on in the middle of a function, which is no call. */
    if (call->u.l.savedpc != proto->code)
        return;
    if (!proto->hooked)
        describe_chunk(proto);
    if (proto->namings_left > 0 && proto->hooked)
        name_function(state, call, proto);
    if (call->callstatus & CIST_TAIL)
        DEVBENCH_TAIL_CALL(proto->hooked);
    else
        DEVBENCH_CALL(proto->hooked);
}

void hook_resume(lua_State *state)
{
    for (const CallInfo *call = &state->base_ci; call != state->ci;) {
        call = call->next;
        if (isLua(call))
            DEVBENCH_REENTER(ci_func(call)->p->hooked, pcRel(call->u.l.savedpc, ci_func(call)->p));
    }
}
