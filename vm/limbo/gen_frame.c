/*
 * The slots of a frame: temporaries and variables, and when their references are dropped.
 *
 * Limbo promises that what is no longer referred to is freed at once. So a temporary is cleared by
 * the end of its statement, and a variable at the end of its scope. One exception saves work in
 * loops: a slot that holds a copy of a reference to plain memory, whose release no program can
 * see, lingers until the loop ends. A free slot is therefore not always nil.
 */
#include "limbo/gen.h"

enum {
    NEAR_LIMIT = 32000,
    NEAR_VARIABLES = 24000, /* the rest is kept for small temporaries, which must be near */
    MOST_SINGLE_CLEARS = 3,
};

void frame_begin(Generator *g, Function *function)
{
    Frame *frame = &g->frame;
    frame->function = function;
    frame->steps.count = frame->labels.count = frame->handlers.count = 0;
    frame->slots.count = frame->taken.count = frame->lingering.count = frame->live.count = 0;
    frame->argument_end = FRAME_ARGUMENTS;
    VEC_EACH (item, &function->arguments) {
        Decl *argument = *item;
        argument->slot = ALLOCATE(g->compiler, FrameSlot);
        argument->slot->layout = layout_of(g, argument->type);
        argument->slot->offset =
            (int32_t)argument_offset(g, argument->type, &frame->argument_end, argument->span);
        APPEND(g->compiler, &frame->slots, argument->slot);
    }
    frame->near_bytes = frame->argument_end;
}

/* Pointers come first and together, so that making and freeing a frame looks at few words. */
static unsigned rank_in_frame(const FrameSlot *slot)
{
    const Layout *layout = slot->layout;
    unsigned rank = layout->pointer_count             ? layout->alignment == LONG_BYTES
                    : layout->alignment == LONG_BYTES ? 2
                    : layout->alignment == WORD_BYTES ? 3
                                                      : 4;
    return slot->is_far ? 5 : rank;
}

uint32_t frame_lay_out(Generator *g)
{
    const Frame *frame = &g->frame;
    uint32_t size = frame->argument_end;
    for (unsigned rank = 0; rank <= 5; rank++) {
        for (size_t i = frame->function->arguments.count; i < frame->slots.count; i++) {
            FrameSlot *slot = frame->slots.at[i];
            if (rank_in_frame(slot) != rank)
                continue;
            slot->offset = (int32_t)round_up(size, slot->layout->alignment);
            size = (uint32_t)slot->offset + slot->layout->descriptor.size;
            if (size > LIMIT_FRAME_BYTES)
                compiler_fatal(g->compiler, frame->function->body->span.start,
                               "this function's variables take more than %d MB",
                               LIMIT_FRAME_BYTES >> 20);
        }
    }
    /* An empty value at the very end still needs an address inside the frame. */
    bool ends_empty = false;
    VEC_EACH (slot, &frame->slots)
        ends_empty |= (uint32_t)(*slot)->offset == size;
    return round_up(size + ends_empty, LONG_BYTES);
}

static FrameSlot *new_slot(Generator *g, Layout *layout, bool must_be_near)
{
    Frame *frame = &g->frame;
    FrameSlot *slot = ALLOCATE(g->compiler, FrameSlot);
    slot->layout = layout;
    slot->is_untouched = true;
    slot->is_far = !must_be_near && frame->near_bytes + layout->descriptor.size > NEAR_VARIABLES;
    frame->near_bytes += slot->is_far ? 0 : layout->descriptor.size;
    if (frame->near_bytes > NEAR_LIMIT)
        compiler_fatal(g->compiler, g->compiler->here,
                       "this statement holds too many values at once; with the variables, "
                       "the limit is %d bytes",
                       NEAR_LIMIT);
    APPEND(g->compiler, &frame->slots, slot);
    return slot;
}

static FrameSlot *slot_take(Generator *g, Type *type, bool is_temporary)
{
    Layout *layout = layout_of(g, type);
    if (layout->function != g->frame.function->code) {
        layout->function = g->frame.function->code;
        layout->free[false] = layout->free[true] = NULL;
    }
    bool must_be_near = is_temporary && !type_is_aggregate(type);
    FrameSlot **list = &layout->free[!must_be_near && layout->free[true]];
    FrameSlot *slot = *list;
    if (slot) {
        *list = slot->next_free;
        slot->is_untouched = false;
    } else {
        slot = new_slot(g, layout, must_be_near);
    }
    slot->is_busy = true;
    slot->is_temporary = is_temporary;
    slot->lingers = false;
    if (layout->pointer_count)
        APPEND(g->compiler, &g->frame.taken, slot);
    return slot;
}

static bool may_linger(const Generator *g, const FrameSlot *slot)
{
    return slot->lingers && g->frame.loop_depth > 0;
}

static void slot_free(Generator *g, FrameSlot *slot)
{
    FrameSlot **list = &slot->layout->free[slot->is_far];
    slot->is_busy = false;
    slot->next_free = *list;
    *list = slot;
    if (slot->layout->pointer_count && may_linger(g, slot))
        APPEND(g->compiler, &g->frame.lingering, slot);
}

ValuePlace temporary(Generator *g, Type *type)
{
    ValuePlace place = direct(slot_take(g, type, true));
    place.is_private = true;
    APPEND(g->compiler, &g->frame.temporaries, place.slot);
    return place;
}

ValuePlace temporary_for(Generator *g, const Expr *expr)
{
    ValuePlace place = temporary(g, expr->type);
    place.slot->lingers = place.slot->layout->pointer_count && expr_is_copy(expr) &&
                          !type_needs_prompt_release(g, expr->type);
    return place;
}

ValuePlace word_temporary(Generator *g)
{
    return temporary(g, type_basic(g->compiler, TYPE_INT));
}

size_t temporaries_mark(const Generator *g)
{
    return g->frame.temporaries.count;
}

void temporaries_release(Generator *g, size_t mark)
{
    while (g->frame.temporaries.count > mark) {
        FrameSlot *slot = VEC_POP(&g->frame.temporaries);
        slot_free(g, slot);
        if (slot->layout->pointer_count && !may_linger(g, slot))
            APPEND(g->compiler, &g->frame.dirty, slot);
    }
}

static Step *emit_zero_fill(Generator *g, CodeSpan span, FrameSlot *slot)
{
    ValuePlace type = immediate(descriptor_number(g, slot->layout->descriptor));
    return emit(g, span, OP_MOVMP, zero_place(g, slot->layout), type, direct(slot));
}

void emit_clear(Generator *g, CodeSpan span, FrameSlot *slot)
{
    const Layout *layout = slot->layout;
    if (layout->pointer_count > MOST_SINGLE_CLEARS) {
        emit_zero_fill(g, span, slot)->is_clear = true;
        return;
    }
    for (uint32_t at = 0, left = layout->pointer_count; left > 0; at += WORD_BYTES) {
        if (type_has_pointer_at(&layout->descriptor, at)) {
            emit(g, span, OP_MOVP, nil_place(g), NOWHERE, place_plus(direct(slot), at))->is_clear =
                true;
            left--;
        }
    }
}

void emit_clears(Generator *g, CodeSpan span, const SlotList *slots, size_t first)
{
    g->visit++;
    for (size_t i = first; i < slots->count; i++) {
        FrameSlot *slot = slots->at[i];
        if (!slot->is_busy && slot->visit != g->visit)
            emit_clear(g, span, slot);
        slot->visit = g->visit;
    }
}

void clear_dirty(Generator *g, CodeSpan span, size_t first)
{
    SlotList *dirty = &g->frame.dirty;
    emit_clears(g, span, dirty, first);
    size_t kept = first;
    for (size_t i = first; i < dirty->count; i++)
        if (dirty->at[i]->is_busy)
            dirty->at[kept++] = dirty->at[i];
    dirty->count = kept;
}

SlotList take_dirty(Generator *g)
{
    SlotList taken = {0};
    g->visit++;
    VEC_EACH (slot, &g->frame.dirty) {
        if ((*slot)->visit != g->visit)
            APPEND(g->compiler, &taken, *slot);
        (*slot)->visit = g->visit;
    }
    g->frame.dirty.count = 0;
    return taken;
}

ValuePlace variable_place(Generator *g, Decl *variable)
{
    if (variable->target) {
        const Type *home = type_laid_out(g->compiler, variable->target->type);
        return place_plus(direct(variable->target->slot), home->fields.at[variable->index].offset);
    }
    if (!variable->slot) {
        variable->slot = data_slot(g, variable->type, variable->value);
        APPEND(g->compiler, &g->globals, variable);
    }
    return direct(variable->slot);
}

void variable_zero(Generator *g, CodeSpan span, Decl *variable)
{
    FrameSlot *slot = variable->slot;
    bool is_all_pointers =
        slot->layout->pointer_count * WORD_BYTES == slot->layout->descriptor.size;
    if (is_all_pointers && slot->is_untouched && g->frame.loop_depth == 0)
        return;
    TypeKind kind = variable->type->kind;
    ValuePlace zero =
        kind == TYPE_INT || kind == TYPE_FIXED ? immediate(0) : zero_place(g, slot->layout);
    emit_move(g, span, variable->type, zero, direct(slot));
}

void variable_open(Generator *g, CodeSpan span, Decl *variable)
{
    if (variable->slot)
        return;
    variable->slot = slot_take(g, variable->type, false);
    variable->slot->lingers = !variable->may_own && !type_needs_prompt_release(g, variable->type);
    if (variable->starts_zero)
        variable_zero(g, span, variable);
}

static void add_live(Generator *g, FrameSlot *slot)
{
    if (slot->layout->pointer_count && !may_linger(g, slot))
        APPEND(g->compiler, &g->frame.live, slot);
}

void variable_live(Generator *g, Decl *variable)
{
    if (!variable->is_conditional)
        add_live(g, variable->slot);
}

size_t variables_open(Generator *g, CodeSpan span, const DeclList *variables)
{
    size_t mark = g->frame.live.count;
    VEC_EACH (variable, variables) {
        variable_open(g, span, *variable);
        if ((*variable)->is_conditional)
            add_live(g, (*variable)->slot);
    }
    return mark;
}

void variables_close(Generator *g, CodeSpan span, const DeclList *variables, size_t mark)
{
    VEC_EACH (variable, variables)
        slot_free(g, (*variable)->slot);
    emit_clears(g, span, &g->frame.live, mark);
    g->frame.live.count = mark;
}
