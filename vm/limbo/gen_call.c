/* Calls: make a frame, fill in the arguments, say where the result goes, and call. */
#include "limbo/gen.h"

typedef struct Callee {
    Function *function; /* of this module; or else... */
    ValuePlace module, index;
    const Type *type;
} Callee;

bool can_take_result(Generator *g, Type *type, ValuePlace place)
{
    if (place.is_private)
        return true;
    /* An aggregate is written field by field, so no one else may see it meanwhile. */
    if (type_is_aggregate(type))
        return place.kind == PLACE_DIRECT && !place.slot->in_data &&
               !g->frame.function->has_handlers;
    return place.kind == PLACE_DIRECT || !place.slot->in_data;
}

/* A module can reach its own functions by index only through a handle, loaded on first use. */
void gen_self(Generator *g, CodeSpan span)
{
    Type *nil = type_basic(g->compiler, TYPE_NIL);
    if (!g->self)
        g->self = data_slot(g, nil, NULL);
    Expr path = {.kind = EXPR_STRING, .type = type_basic(g->compiler, TYPE_STRING)};
    const Name *self = name_intern(g->compiler, "$self", strlen("$self"));
    path.text = (Text){self->text, self->length};
    Label loaded = label_new(g);
    emit(g, span, OP_BNEW, direct(g->self), near_copy(g, span, nil, nil_place(g)),
         label_place(loaded));
    emit(g, span, OP_LOAD, constant_place(g, &path), import_table_place(g, NULL), direct(g->self));
    label_here(g, loaded);
}

static Callee gen_callee(Generator *g, const Expr *call)
{
    const Expr *target = call->left;
    unsigned effects = 0;
    VEC_EACH (argument, &call->items)
        effects |= (*argument)->effects;
    if (target->kind == EXPR_FUNCTION)
        return (Callee){.function = function_of(g, target->decl), .type = target->type};
    if (target->kind == EXPR_LINK) {
        ValuePlace module = gen_before(g, target->left, effects);
        return (Callee){NULL, module, gen_near(g, target->right), target->type};
    }
    ValuePlace pair = effects ? gen_copy(g, target) : gen_near(g, target),
               index = word_temporary(g);
    emit(g, call->span, OP_MOVW, indirect(pair, WORD_BYTES), NOWHERE, index);
    return (Callee){NULL, indirect(pair, 0), index, target->type->element};
}

/* The frame of a call with "*" has a type of its own, made for the arguments. */
static ValuePlace variadic_frame_type(Generator *g, const Expr *call)
{
    SlotList slots = {0};
    uint32_t end = FRAME_ARGUMENTS;
    VEC_EACH (argument, &call->items) {
        FrameSlot *slot = ALLOCATE(g->compiler, FrameSlot);
        slot->layout = layout_of(g, (*argument)->type);
        slot->offset = (int32_t)argument_offset(g, (*argument)->type, &end, call->span);
        APPEND(g->compiler, &slots, slot);
    }
    return immediate(frame_descriptor(g, &slots, round_up(end, LONG_BYTES)));
}

static ValuePlace function_place(Function *function)
{
    return (ValuePlace){.kind = PLACE_FUNCTION, .function = function};
}

static void emit_frame(Generator *g, const Expr *call, const Callee *callee, ValuePlace frame)
{
    if (callee->function)
        emit(g, call->span, OP_FRAME, function_place(callee->function), NOWHERE, frame);
    else if (callee->type->prototype->variadic)
        emit(g, call->span, OP_FRAME, variadic_frame_type(g, call), NOWHERE, frame);
    else
        emit(g, call->span, OP_MFRAME, callee->module, callee->index, frame);
}

/* Arguments that make calls are evaluated first, so that at most one frame waits to be called. */
static void gen_arguments(Generator *g, const Expr *call, const Callee *callee, ValuePlace frame)
{
    size_t mark = temporaries_mark(g), dirty = g->frame.dirty.count;
    VEC_EACH (argument, &call->items) {
        if ((*argument)->effects & EFFECT_CALL) {
            ValuePlace copy = temporary_for(g, *argument);
            gen_into(g, *argument, copy);
        }
    }
    emit_frame(g, call, callee, frame);
    uint32_t end = FRAME_ARGUMENTS;
    size_t next_copy = mark;
    VEC_EACH (item, &call->items) {
        const Expr *argument = *item;
        ValuePlace place = indirect(frame, argument_offset(g, argument->type, &end, call->span));
        place.is_private = true;
        if (argument->effects & EFFECT_CALL)
            emit_move(g, argument->span, argument->type,
                      direct(g->frame.temporaries.at[next_copy++]), place);
        else
            gen_into(g, argument, place);
    }
    /* The callee may drop an argument and expect it to be freed. */
    temporaries_release(g, mark);
    clear_dirty(g, call->span, dirty);
}

static void gen_transfer(Generator *g, const Expr *call, ValuePlace result, Opcode local,
                         Opcode foreign)
{
    size_t mark = temporaries_mark(g);
    Callee callee = gen_callee(g, call);
    ValuePlace frame = word_temporary(g);
    gen_arguments(g, call, &callee, frame);
    if (result.kind != PLACE_NONE)
        emit(g, call->span, OP_LEA, result, NOWHERE, indirect(frame, FRAME_RESULT));
    if (callee.function)
        emit(g, call->span, local, frame, NOWHERE, function_place(callee.function));
    else
        emit(g, call->span, foreign, frame, callee.index, callee.module);
    temporaries_release(g, mark);
}

void gen_call(Generator *g, const Expr *call, ValuePlace destination)
{
    if (destination.kind == PLACE_NONE || can_take_result(g, call->type, destination))
        gen_transfer(g, call, destination, OP_CALL, OP_MCALL);
    else
        emit_move(g, call->span, call->type, gen_copy(g, call), destination);
}

void gen_spawn(Generator *g, const Expr *call)
{
    gen_transfer(g, call, NOWHERE, OP_SPAWN, OP_MSPAWN);
}
