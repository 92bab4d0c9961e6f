/* The module as a whole: its functions, in the order of the source. */
#include "limbo/gen.h"

/* A thread's stack grows by room for this many of the module's largest frames. */
enum { FRAMES_PER_EXTENT = 10 };

static void place_functions(Generator *g, Module *module)
{
    VEC_EACH (function, &g->program->functions) {
        FunctionCode *code = (*function)->code;
        if (code) {
            code->first_pc = module->code_count;
            module->code_count += code->count;
            module->handler_count += (uint32_t)code->handlers.count;
        }
    }
    VEC_EACH (call, &g->calls) {
        const FunctionCode *callee = call->callee->code;
        *call->operand = call->wants_type ? callee->frame_type : (int32_t)callee->first_pc;
    }
}

static void write_instructions(Module *module, const FunctionCode *code)
{
    for (uint32_t i = 0; i < code->count; i++) {
        Instruction *instruction = &module->code[code->first_pc + i];
        *instruction = code->instructions[i];
        ControlFlow flow = opcode_table[instruction->op].flow;
        if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
            instruction->destination.value += (int32_t)code->first_pc;
    }
}

static ExceptionHandler moved_handler(Module *module, ExceptionHandler handler, int32_t first_pc)
{
    HandlerCase *cases =
        arena_copy(&module->arena, handler.cases, handler.case_count * sizeof *cases);
    for (uint32_t i = 0; i < handler.case_count; i++)
        cases[i].pc += first_pc;
    handler.cases = cases;
    handler.first_pc += first_pc;
    handler.end_pc += first_pc;
    handler.default_pc += handler.default_pc < 0 ? 0 : first_pc;
    return handler;
}

static void write_code(Generator *g, Module *module)
{
    module->code = ARENA_ARRAY(&module->arena, Instruction, module->code_count);
    module->handlers = ARENA_ARRAY(&module->arena, ExceptionHandler, module->handler_count);
    ExceptionHandler *next = module->handlers;
    VEC_EACH (function, &g->program->functions) {
        const FunctionCode *code = (*function)->code;
        if (!code)
            continue;
        write_instructions(module, code);
        VEC_EACH (handler, &code->handlers)
            *next++ = moved_handler(module, *handler, (int32_t)code->first_pc);
    }
}

static void write_descriptors(Generator *g, Module *module)
{
    module->types = ARENA_ARRAY(&module->arena, TypeDescriptor, g->descriptors.count);
    VEC_EACH (descriptor, &g->descriptors) {
        TypeDescriptor *type = &module->types[module->type_count++];
        *type = *descriptor;
        type->map = arena_copy(&module->arena, type->map, type->map_bytes);
    }
}

static void write_header(Generator *g, Module *module)
{
    Buffer *name = &g->compiler->text;
    buffer_clear(name);
    VEC_EACH (implemented, &g->program->implemented)
        buffer_printf(name, "%s%s", name->length ? "+" : "", (*implemented)->name->text);
    module->name = arena_strdup(&module->arena, buffer_text(name));
    module->flags = MODULE_HAS_IMPORTS | (module->handler_count ? MODULE_HAS_HANDLERS : 0);
    module->stack_extent = FRAMES_PER_EXTENT * g->largest_frame;
}

/*
 * A function that nothing refers to is in the module so that coverage shows its lines as not run.
 * The program must not be able to tell: such code moves no data of the rest, gives no datum an
 * initial value, exports nothing, and is not refused for how it ends.
 */
static void generate_unused(Generator *g)
{
    size_t used = g->wanted.count, used_data = g->data.count;
    uint32_t largest_frame = g->largest_frame;
    VEC_EACH (function, &g->program->functions)
        function_want(g, *function);
    g->compiler->has_unused = g->wanted.count > used;
    for (size_t i = used; i < g->wanted.count; i++)
        function_generate(g, g->wanted.at[i]);
    for (size_t i = used_data; i < g->data.count; i++)
        g->data.at[i]->value = NULL;
    g->largest_frame = largest_frame;
}

void gen_program(Compiler *compiler, const Program *program)
{
    Generator g = {.compiler = compiler, .program = program, .largest_frame = FRAME_ARGUMENTS};
    APPEND(compiler, &g.descriptors, (TypeDescriptor){0}); /* that of the data, once it is known */
    links_begin(&g);
    nil_place(&g);
    for (size_t i = 0; i < g.wanted.count; i++)
        function_generate(&g, g.wanted.at[i]);
    if (compiler->error_count == 0 && !compiler->drops_unused)
        generate_unused(&g);

    Module *module = compiler->module;
    place_functions(&g, module);
    data_finish(&g);
    write_code(&g, module);
    write_descriptors(&g, module);
    links_finish(&g);
    write_header(&g, module);
    symbols_finish(&g);
}
