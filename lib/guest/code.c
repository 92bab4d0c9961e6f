/* Describes the machine's code in the profile, and carries its counts there. */
#include "guest/guest.h"

#include "base/buffer.h"
#include "base/file.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_SOURCE_BYTES = 1 << 28, MOST_INSTRUCTIONS = 1 << 28 };

static uint64_t mix(uint64_t digest, const char *text, uint32_t number)
{
    return (digest * 31 + (text ? map_text_key(text, strlen(text)) : 0)) * 31 + number;
}

/* A machine may load one source again and again, and that takes no more room. */
static uint64_t digest_of(const DevbenchModule *module)
{
    uint64_t digest = mix(mix(0, module->name, 0), module->file, module->function_count);
    digest += module->text ? map_text_key(module->text, module->text_length) : 0;
    for (uint32_t i = 0; i < module->function_count; i++) {
        const DevbenchFunction *function = &module->functions[i];
        digest = mix(digest, function->name, function->instruction_count);
        for (uint32_t pc = 0; pc < function->instruction_count; pc++) {
            const DevbenchInstruction *instruction = &function->instructions[pc];
            digest = mix(mix(digest, instruction->op, 0), instruction->operands, instruction->line);
        }
    }
    return digest;
}

static const char *check(const DevbenchModule *module)
{
    uint64_t count = guest->recorder.profile->instructions.count;
    if (!module->name || !module->file || module->function_count == 0)
        return "devbench: a module needs a name, a file and a function";
    for (uint32_t i = 0; i < module->function_count; i++) {
        const DevbenchFunction *function = &module->functions[i];
        if (!function->name || function->instruction_count == 0)
            return "devbench: a function needs a name and an instruction";
        if ((count += function->instruction_count) > MOST_INSTRUCTIONS)
            return "devbench: there are more than 268,435,456 instructions";
        for (uint32_t pc = 0; pc < function->instruction_count; pc++)
            if (!function->instructions[pc].op)
                return "devbench: an instruction needs the name of its opcode";
    }
    return NULL;
}

static void add_file(Profile *profile, const DevbenchModule *module)
{
    ProfileFile file = {.module = (uint32_t)profile->modules.count - 1,
                        .name = arena_strdup(&profile->arena, module->file),
                        .state = SOURCE_MISSING};
    Buffer text = {0};
    Error error;
    struct stat status;
    if (module->text) {
        buffer_add(&text, module->text, module->text_length);
        file.state = SOURCE_PRESENT;
    } else if (stat(module->file, &status) == 0 && S_ISREG(status.st_mode) &&
               file_read(module->file, MOST_SOURCE_BYTES, &text, &error)) {
        char *path = realpath(module->file, NULL);
        file.path = arena_strdup(&profile->arena, path ? path : module->file);
        file.state = SOURCE_PRESENT;
        free(path);
    }
    if (file.state == SOURCE_PRESENT) {
        file.text = arena_strndup(&profile->arena, buffer_text(&text), text.length);
        file.length = text.length;
    }
    buffer_free(&text);
    VEC_PUSH(&profile->files, file);
}

static uint32_t line_of(Profile *profile, Map *lines, uint32_t number)
{
    if (number == 0)
        return NO_INDEX;
    if (map_get(lines, number) == MAP_ABSENT) {
        map_put(lines, number, (uint32_t)profile->lines.count);
        VEC_PUSH(&profile->lines,
                 (ProfileLine){.file = (uint32_t)profile->files.count - 1, .number = number});
    }
    return map_get(lines, number);
}

static void add_function(Profile *profile, const DevbenchFunction *function, uint32_t first,
                         Map *lines)
{
    VEC_PUSH(&profile->functions,
             (ProfileFunction){.module = (uint32_t)profile->modules.count - 1,
                               .name = arena_strdup(&profile->arena, function->name),
                               .first_instruction = (uint32_t)profile->instructions.count});
    for (uint32_t pc = 0; pc < function->instruction_count; pc++) {
        const DevbenchInstruction *given = &function->instructions[pc];
        VEC_PUSH(
            &profile->instructions,
            (ProfileInstruction){
                .function = (uint32_t)profile->functions.count - 1,
                .line = line_of(profile, lines, given->line),
                .pc = (uint32_t)profile->instructions.count - first,
                .op = profile_opcode(profile, given->op),
                .operands = arena_strdup(&profile->arena, given->operands ? given->operands : "")});
    }
}

static void add_module(const DevbenchModule *module)
{
    Profile *profile = guest->recorder.profile;
    GuestModule added = {.first_instruction = (uint32_t)profile->instructions.count};
    VEC_PUSH(&profile->modules,
             (ProfileModule){.name = arena_strdup(&profile->arena, module->name),
                             .path = arena_strdup(&profile->arena, module->file)});
    add_file(profile, module);
    Map lines = {0};
    for (uint32_t i = 0; i < module->function_count; i++)
        add_function(profile, &module->functions[i], added.first_instruction, &lines);
    VEC_LAST(&profile->modules).has_symbols = lines.count > 0;
    map_free(&lines);
    added.instruction_count = (uint32_t)profile->instructions.count - added.first_instruction;
    added.code = NEW_ARRAY(DevbenchCode, added.instruction_count);
    for (uint32_t i = 0; i < added.instruction_count; i++)
        added.code[i] = (DevbenchCode){.count = -WARM_UP_STEPS,
                                       .instruction = added.first_instruction + i,
                                       .warm_up = WARM_UP_STEPS};
    VEC_PUSH(&guest->modules, added);
    recorder_notice_code(&guest->recorder);
}

static void describe(const DevbenchModule *module)
{
    Blindness blindness = sampler_go_blind(&guest->recorder.sampler);
    uint64_t digest = digest_of(module);
    if (map_get(&guest->module_index, digest) == MAP_ABSENT) {
        map_put(&guest->module_index, digest, (uint32_t)guest->modules.count);
        add_module(module);
    }
    DevbenchCode *code = guest->modules.at[map_get(&guest->module_index, digest)].code;
    for (uint32_t i = 0; i < module->function_count;
         code += module->functions[i++].instruction_count)
        module->functions[i].code = code;
    sampler_see_again(&guest->recorder.sampler, blindness);
}

const char *devbench_describe(const DevbenchModule *module)
{
    for (uint32_t i = 0; i < module->function_count; i++)
        module->functions[i].code = NULL;
    if (!DEVBENCH_RECORDING)
        return NULL;
    const char *fault = check(module);
    if (fault) {
        /* The macros would be given code that is not there. */
        guest_abandon(fault + strlen("devbench: "));
        return fault;
    }
    UNLESS_MEMORY_FAILS(describe(module));
    return DEVBENCH_RECORDING ? NULL : "devbench: memory ran out";
}

void devbench_rename(DevbenchCode *function, const char *name)
{
    if (!DEVBENCH_RECORDING)
        return;
    Profile *profile = guest->recorder.profile;
    ProfileFunction *row =
        &profile->functions.at[profile->instructions.at[function->instruction].function];
    if (strcmp(row->name, name) != 0)
        UNLESS_MEMORY_FAILS(row->name = arena_strdup(&profile->arena, name));
}

void guest_add_edge(uint32_t instruction, const DevbenchCode *callee, uint64_t count)
{
    uint32_t function = guest->recorder.profile->instructions.at[callee->instruction].function;
    uint64_t key = map_pair(instruction, function);
    if (map_get(&guest->edge_index, key) == MAP_ABSENT) {
        map_put(&guest->edge_index, key, (uint32_t)guest->edges.count);
        VEC_PUSH(&guest->edges, (ProfileCall){.instruction = instruction, .callee = function});
    }
    guest->edges.at[map_get(&guest->edge_index, key)].count += count;
}

void guest_take_calls(DevbenchCode *call)
{
    if (call->calls > 0)
        guest_add_edge(call->instruction, call->callee, (uint64_t)call->calls);
    call->calls = 0;
}

/* The program is the module with the most to show, as a script may run after a prelude. */
static void choose_program(Profile *profile)
{
    size_t best = 0;
    uint64_t most = 0;
    VEC_EACH (edge, &guest->edges) {
        uint32_t module = profile->functions.at[edge->callee].module;
        uint64_t size = guest->modules.at[module].instruction_count +
                        (profile->files.at[module].path ? MOST_INSTRUCTIONS : 0);
        if (edge->instruction == NO_INDEX && size > most) {
            most = size;
            best = module;
        }
    }
    if (profile->modules.count > 0)
        profile->modules.at[best].is_program = true;
}

void guest_fill_counts(void)
{
    Profile *profile = guest->recorder.profile;
    VEC_EACH (module, &guest->modules)
        for (DevbenchCode *code = module->code; code < module->code + module->instruction_count;
             code++) {
            profile->instructions.at[code->instruction].count =
                (uint64_t)(code->count + code->warm_up);
            guest_take_calls(code);
        }
    VEC_EACH (edge, &guest->edges) {
        profile->functions.at[edge->callee].calls += edge->count;
        if (edge->instruction != NO_INDEX)
            VEC_PUSH(&profile->calls, *edge);
    }
    choose_program(profile);
    recorder_count_lines(&guest->recorder);
}
