/* Building tuples, objects, lists and arrays. */
#include "limbo/gen.h"

/* `is_new` says that its pointers are nil already. */
static void fill_fields(Generator *g, const Expr *tuple, ValuePlace place, bool is_new)
{
    const Field *fields = type_laid_out(g->compiler, tuple->type)->fields.at;
    place.is_private = true;
    if (tuple->left)
        gen_into(g, tuple->left, place);
    for (size_t i = 0; i < tuple->items.count; i++) {
        const Expr *item = tuple->items.at[i];
        if (!is_new || !type_is_pointer(item->type) || !is_zero(item))
            gen_into(g, item, place_plus(place, fields[i].offset));
    }
}

/* Whether storing its items one by one can neither fail half way nor change a later one. */
static bool is_safe_piecemeal(Generator *g, const Expr *tuple, ValuePlace destination)
{
    VEC_EACH (item, &tuple->items)
        if (!expr_is_literal(*item) &&
            (!is_local(*item) || gen_place(g, *item).slot == destination.slot))
            return false;
    return true;
}

void gen_tuple(Generator *g, const Expr *expr, ValuePlace destination)
{
    if (destination.is_private || is_safe_piecemeal(g, expr, destination))
        fill_fields(g, expr, destination, false);
    else
        emit_move(g, expr->span, expr->type, gen_copy(g, expr), destination);
}

/* Where a pointer can be kept, and followed, while what it points to is being filled in. */
static ValuePlace workplace(Generator *g, const Expr *expr, ValuePlace destination)
{
    return destination.is_private && is_near(destination) ? destination : temporary(g, expr->type);
}

/* How large the copy of an adt with a pick must be depends on its tag. */
static void copy_tagged(Generator *g, const Expr *value, ValuePlace object)
{
    const DeclList *tags = &value->type->decl->members->tags;
    ValuePlace original = gen_lasting_place(g, value, EFFECT_DROP);
    CaseTable *table = table_new(g, OP_CASE, tags->count);
    for (size_t i = 0; i < tags->count; i++)
        table_add_number(g, table, (int64_t)i, i);
    emit_table_jump(g, value->span, original, table);
    Label end = label_new(g);
    for (size_t i = 0; i < tags->count; i++) {
        Type *variant = type_variant(g->compiler, value->type, tags->at[i]->target);
        label_here(g, table->targets.at[i]);
        emit(g, value->span, OP_NEW, descriptor_place(g, variant), NOWHERE, object);
        emit_move(g, value->span, variant, original, indirect(object, 0));
        emit_jump(g, value->span, end);
    }
    label_here(g, end);
}

static void new_link(Generator *g, const Expr *link, ValuePlace object)
{
    emit(g, link->span, OP_NEW, descriptor_place(g, type_link(g->compiler)), NOWHERE, object);
    gen_into(g, link->left, indirect(object, 0));
    gen_into(g, link->right, indirect(object, WORD_BYTES));
}

static void new_value(Generator *g, const Expr *expr, ValuePlace object)
{
    const Expr *value = expr->left;
    bool is_blank = value->kind == EXPR_TUPLE &&
                    value->items.count < type_fields(g->compiler, value->type)->count;
    emit(g, expr->span, is_blank ? OP_NEWZ : OP_NEW, descriptor_place(g, value->type), NOWHERE,
         object);
    ValuePlace contents = indirect(object, 0);
    contents.is_private = true;
    if (value->kind == EXPR_TUPLE)
        fill_fields(g, value, contents, true);
    else
        gen_into(g, value, contents);
}

void gen_object(Generator *g, const Expr *expr, ValuePlace destination)
{
    const Expr *value = expr->left;
    ValuePlace object = workplace(g, expr, destination);
    if (value->kind == EXPR_LINK)
        new_link(g, value, object);
    else if (value->type->kind == TYPE_ADT && type_is_tagged(value->type))
        copy_tagged(g, value, object);
    else
        new_value(g, expr, object);
    emit_move(g, expr->span, expr->type, object, destination);
}

static void emit_cons(Generator *g, const Expr *item, ValuePlace value, ValuePlace list)
{
    ValuePlace detail;
    Opcode op = family_opcode(g, FAMILY_CONS, item->type, &detail);
    emit(g, item->span, op, value, detail, list);
}

/* A list is built from its end, but its items are evaluated from its start if that can be seen. */
void gen_list(Generator *g, const Expr *expr, ValuePlace destination)
{
    size_t count = expr->items.count;
    ValuePlace *values = ALLOCATE_ARRAY(g->compiler, ValuePlace, count);
    for (size_t i = 0; i < count; i++)
        if (expr->effects || count == 1)
            values[i] =
                gen_before(g, expr->items.at[i], count == 1 ? expr->right->effects : expr->effects);

    ValuePlace tail = is_addressable(expr->right) ? gen_place(g, expr->right) : NOWHERE;
    bool in_place = destination.is_private || (count == 1 && same_place(tail, destination));
    ValuePlace list = in_place ? destination : temporary(g, expr->type);
    if (tail.kind == PLACE_NONE)
        gen_into(g, expr->right, list);
    else
        emit_move(g, expr->span, expr->type, tail, list);
    for (size_t i = count; i-- > 0;) {
        size_t mark = temporaries_mark(g);
        const Expr *item = expr->items.at[i];
        emit_cons(g, item, values[i].kind == PLACE_NONE ? gen_place(g, item) : values[i], list);
        temporaries_release(g, mark);
    }
    emit_move(g, expr->span, expr->type, list, destination);
}

static void store_element(Generator *g, const Expr *element, ValuePlace array, ValuePlace index)
{
    size_t mark = temporaries_mark(g);
    ValuePlace address = word_temporary(g), place = indirect(address, 0);
    place.is_private = true;
    emit(g, element->span, index_opcode(g, element->type), array, address, index);
    gen_into(g, element->left, place);
    temporaries_release(g, mark);
}

/* The value for "*" is evaluated anew for every element, from the last to the first. */
static void fill_all(Generator *g, const Expr *element, ValuePlace array)
{
    Label test = label_new(g), end = label_new(g);
    ValuePlace index = word_temporary(g);
    emit(g, element->span, OP_LENA, array, NOWHERE, index);
    label_here(g, test);
    emit(g, element->span, OP_BEQW, index, immediate(0), label_place(end));
    emit(g, element->span, OP_SUBW, immediate(1), NOWHERE, index);
    store_element(g, element, array, index);
    emit_jump(g, element->span, test);
    label_here(g, end);
}

static void fill_range(Generator *g, const Expr *element, const Expr *range, ValuePlace array)
{
    size_t mark = temporaries_mark(g);
    Label test = label_new(g), end = label_new(g);
    ValuePlace index = gen_copy(g, range->left);
    label_here(g, test);
    emit(g, element->span, OP_BLTW, gen_place(g, range->right), index, label_place(end));
    store_element(g, element, array, index);
    emit(g, element->span, OP_ADDW, immediate(1), NOWHERE, index);
    emit_jump(g, element->span, test);
    label_here(g, end);
    temporaries_release(g, mark);
}

static const Expr *default_element(const Expr *array)
{
    VEC_EACH (element, &array->items)
        VEC_EACH (label, &(*element)->items)
            if ((*label)->kind == EXPR_DEFAULT)
                return *element;
    return NULL;
}

void gen_array(Generator *g, const Expr *expr, ValuePlace destination)
{
    const Expr *filler = default_element(expr);
    bool is_cleared = filler && is_zero(filler->left);
    bool is_filled = expr->items.count > (size_t)(is_cleared && filler->items.count == 1);
    ValuePlace size = gen_place(g, expr->left);
    ValuePlace array = is_filled ? workplace(g, expr, destination) : destination;
    emit(g, expr->span, is_cleared ? OP_NEWAZ : OP_NEWA, size,
         descriptor_place(g, expr->type->element), array);
    if (filler && !is_cleared)
        fill_all(g, filler, array);
    VEC_EACH (element, &expr->items) {
        VEC_EACH (label, &(*element)->items) {
            if ((*label)->kind == EXPR_RANGE)
                fill_range(g, *element, *label, array);
            else if ((*label)->kind == EXPR_INTEGER)
                store_element(g, *element, array, constant_place(g, *label));
        }
    }
    emit_move(g, expr->span, expr->type, array, destination);
}
