/* From a function's steps to its instructions and handlers. */
#include "limbo/gen.h"

void function_want(Generator *g, Function *function)
{
    if (function->code)
        return;
    function->code = ALLOCATE(g->compiler, FunctionCode);
    APPEND(g->compiler, &g->wanted, function);
}

static void set_operand(Generator *g, Operand *operand, ValuePlace place, bool is_source)
{
    operand->value = place.value;
    if (place.kind == PLACE_DIRECT || place.kind == PLACE_INDIRECT) {
        bool is_indirect = place.kind == PLACE_INDIRECT;
        operand->mode = place.slot->in_data ? (is_indirect ? ADDRESS_MP_INDIRECT : ADDRESS_MP)
                                            : (is_indirect ? ADDRESS_FP_INDIRECT : ADDRESS_FP);
        operand->value += place.slot->offset;
        operand->field = place.field;
    } else if (place.kind != PLACE_NONE) {
        operand->mode = ADDRESS_IMMEDIATE;
    }
    if (place.kind == PLACE_FUNCTION) {
        function_want(g, place.function);
        APPEND(g->compiler, &g->calls, (CallSite){&operand->value, place.function, is_source});
    }
}

static SourcePoint point_of(TextPosition position)
{
    return (SourcePoint){position.file, position.line, position.column};
}

static void add_instructions(Generator *g, FunctionCode *code)
{
    code->instructions = ALLOCATE_ARRAY(g->compiler, Instruction, code->count);
    code->spans = ALLOCATE_ARRAY(g->compiler, SourceSpan, code->count);
    Instruction *instruction = code->instructions;
    SourceSpan *span = code->spans;
    VEC_EACH (step, &g->frame.steps) {
        if (!step_makes_code(step))
            continue;
        instruction->op = step->op;
        set_operand(g, &instruction->source, step->source, true);
        set_operand(g, &instruction->middle, step->middle, true);
        set_operand(g, &instruction->destination, step->destination, false);
        if (step->table) {
            step->table->operand = &instruction->destination.value;
            APPEND(g->compiler, &g->tables, step->table);
        }
        instruction++;
        *span++ =
            (SourceSpan){point_of(step->span.start), point_of(step->span.end), step->statement};
    }
}

static int32_t clear_type(Generator *g, const SlotList *slots)
{
    uint32_t size = 0;
    VEC_EACH (slot, slots) {
        uint32_t end = (uint32_t)(*slot)->offset + (*slot)->layout->descriptor.size;
        size = end > size ? end : size;
    }
    return slots->count ? frame_descriptor(g, slots, round_up(size, LONG_BYTES)) : -1;
}

static ExceptionHandler finished_handler(Generator *g, const Handler *handler)
{
    Arena *kept = &g->compiler->module->arena;
    const CaseTable *arms = handler->arms;
    HandlerCase *cases = ARENA_ARRAY(kept, HandlerCase, arms->ranges.count);
    ExceptionHandler finished = {
        .exception_offset = handler->variable->offset,
        .first_pc = (int32_t)handler->first,
        .end_pc = (int32_t)handler->end,
        .clear_type = clear_type(g, &handler->cleared),
        .cases = cases,
        .default_pc = handler->has_default ? (int32_t)VEC_LAST(&arms->targets) : -1,
    };
    if (arms->ranges.count > INT16_MAX / 4)
        compiler_fatal(g->compiler, arms->ranges.at[0].low->span.start,
                       "a handler has more than %d labels", INT16_MAX / 4);
    VEC_EACH (range, &arms->ranges) {
        Text pattern = range->low->text;
        cases[finished.case_count++] =
            (HandlerCase){arena_strndup(kept, pattern.bytes, pattern.length),
                          (int32_t)arms->targets.at[range->arm]};
        finished.declared_count += range->low->type->kind == TYPE_EXCEPTION;
    }
    return finished;
}

void function_generate(Generator *g, Function *function)
{
    FunctionCode *code = function->code;
    frame_begin(g, function);
    gen_function_body(g, function);
    code->count = flow_tidy(g);
    /* Without folding, "while (1 > 0)" seems able to end. */
    if (VEC_LAST(&g->frame.steps).is_kept && function->type->element->kind != TYPE_NONE &&
        !g->compiler->options->no_folding && !g->compiler->has_unused)
        compiler_error(g->compiler, function->body->span.start,
                       "%s can reach its end without returning a value",
                       function->decl->name->text);

    uint32_t size = frame_lay_out(g);
    code->frame_type = frame_descriptor(g, &g->frame.slots, size);
    g->largest_frame = size > g->largest_frame ? size : g->largest_frame;
    add_instructions(g, code);
    VEC_EACH (handler, &g->frame.handlers)
        if (handler->first < handler->end)
            APPEND(g->compiler, &code->handlers, finished_handler(g, handler));
}
