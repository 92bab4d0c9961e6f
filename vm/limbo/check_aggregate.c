/* Expressions that build tuples, adts, exceptions, lists and arrays; and labels. */
#include "limbo/check.h"

static Expr *tuple_of(Checker *checker, const ExprList *values, CodeSpan span)
{
    Expr *tuple = typed_node(checker, EXPR_TUPLE, NULL, span, NULL, NULL);
    TypeList types = {0};
    VEC_EACH (value, values) {
        if (is_failed(*value))
            return *value;
        typed_add_item(checker, tuple, *value);
        APPEND(checker->compiler, &types, (*value)->type);
    }
    tuple->type = type_tuple(checker->compiler, &types);
    return tuple;
}

Expr *check_tuple(Checker *checker, const Expr *syntax)
{
    ExprList values = {0};
    VEC_EACH (item, &syntax->items)
        APPEND(checker->compiler, &values, check_value(checker, *item));
    return tuple_of(checker, &values, syntax->span);
}

static bool values_fit(Checker *checker, Type *type, const ExprList *values)
{
    const FieldList *fields = type_fields(checker->compiler, type);
    bool fit = fields->count == values->count;
    for (size_t i = 0; fit && i < fields->count; i++)
        fit = type_accepts(checker->compiler, fields->at[i].type, values->at[i]->type);
    return fit;
}

static Expr *report_misfit(Checker *checker, const char *name, Type *type, const ExprList *values,
                           CodeSpan span)
{
    const FieldList *fields = type_fields(checker->compiler, type);
    if (fields->count != values->count)
        return check_fail(checker, span, "%s takes %zu values, not %zu", name, fields->count,
                          values->count);
    for (size_t i = 0; i < fields->count; i++)
        require_type(checker, values->at[i], fields->at[i].type,
                     name_printf(checker->compiler, "value %zu of %s", i + 1, name)->text);
    return check_failed(checker, span);
}

/* An adt with no values yet. */
static Expr *blank_adt(Checker *checker, const Expr *named, Type *type, CodeSpan span)
{
    if (type_is_tagged(type) && !named->decl)
        return check_fail(checker, span, "%s has a pick, so one of its tags must be named",
                          type_text(checker->compiler, type));
    Expr *tag = named->decl
                    ? typed_integer(checker, basic(checker, TYPE_INT), named->decl->index, span)
                    : NULL;
    return typed_node(checker, EXPR_TUPLE, type, span, tag, NULL);
}

static Expr *new_object(Checker *checker, Expr *value, CodeSpan span)
{
    if (is_failed(value))
        return value;
    Type *type = type_of(checker->compiler, TYPE_REF, value->type);
    Expr *expr = typed_node(checker, EXPR_UNARY, type, span, value, NULL);
    expr->op = TOKEN_REF;
    return expr;
}

/* A type's name, called: it makes an adt, or else it converts its one argument. */
Expr *check_construction(Checker *checker, Expr *named, const ExprList *values, CodeSpan span)
{
    bool by_ref = named->type->kind == TYPE_REF;
    Type *type = by_ref ? named->type->element : named->type;
    bool is_adt = type->kind == TYPE_ADT || type->kind == TYPE_VARIANT;
    if ((is_adt || type->kind == TYPE_TUPLE) && values_fit(checker, type, values)) {
        Expr *adt = blank_adt(checker, named, type, span);
        VEC_EACH (value, values)
            typed_add_item(checker, adt, *value);
        return by_ref ? new_object(checker, adt, span) : adt;
    }
    if (values->count == 1 &&
        (!is_adt || type_accepts(checker->compiler, named->type, values->at[0]->type)))
        return check_cast(checker, values->at[0], named->type, span);
    const char *name = type_text(checker->compiler, type);
    return type_is_aggregate(type)
               ? report_misfit(checker, name, type, values, span)
               : check_fail(checker, span, "a cast to %s takes one value", name);
}

/* A declared exception is an object that holds its name, a spare word and its values. */
Expr *check_raised(Checker *checker, const Expr *named, const ExprList *values, CodeSpan span)
{
    const Decl *decl = named->decl;
    if (!values_fit(checker, decl->type->element, values))
        return report_misfit(checker, decl->name->text, decl->type->element, values, span);
    Expr *name = typed_node(checker, EXPR_STRING, basic(checker, TYPE_STRING), span, NULL, NULL);
    name->text = decl->value->text;
    ExprList all = {0};
    APPEND(checker->compiler, &all, name);
    APPEND(checker->compiler, &all, typed_integer(checker, basic(checker, TYPE_INT), 0, span));
    VEC_EACH (value, values)
        APPEND(checker->compiler, &all, *value);
    Expr *object = new_object(checker, tuple_of(checker, &all, span), span);
    if (!is_failed(object))
        object->type = decl->type;
    return object;
}

Expr *check_ref(Checker *checker, const Expr *syntax)
{
    Expr *operand = check_any(checker, syntax->left);
    if (is_failed(operand))
        return operand;
    if (operand->type->kind == TYPE_EXCEPTION)
        operand = require_value(checker, operand);
    if (!type_is_aggregate(operand->type))
        return check_fail(checker, syntax->span, "ref needs an adt or a tuple, not %s",
                          type_text(checker->compiler, operand->type));
    if (operand->kind == EXPR_TYPE)
        operand = blank_adt(checker, operand, operand->type, syntax->span);
    return new_object(checker, operand, syntax->span);
}

Expr *check_list(Checker *checker, const Expr *syntax)
{
    Compiler *compiler = checker->compiler;
    Expr *list = typed_node(checker, EXPR_LIST, NULL, syntax->span, NULL, NULL);
    VEC_EACH (item, &syntax->items)
        typed_add_item(checker, list, check_value(checker, *item));
    Expr *tail = list->right = check_value(checker, syntax->right);
    list->effects |= tail->effects;
    if (is_failed(tail))
        return tail;
    if (tail->type->kind != TYPE_LIST && tail->type->kind != TYPE_NIL)
        return check_fail(checker, tail->span, "the right of '::' must be a list, not %s",
                          type_text(compiler, tail->type));

    Type *element = tail->type->element ? tail->type->element : VEC_LAST(&list->items)->type;
    for (size_t i = list->items.count; i-- > 0;) {
        Expr *item = list->items.at[i];
        Type *joined = type_join(compiler, element, item->type);
        if (type_accepts(compiler, joined, element))
            element = joined;
        if (is_failed(require_type(checker, item, element, "an element of this list")))
            return check_failed(checker, syntax->span);
    }
    list->type = type_of(compiler, TYPE_LIST, element);
    return list;
}

Expr *check_label(Checker *checker, const Expr *syntax, Type *type)
{
    if (syntax->kind == EXPR_DEFAULT)
        return typed_node(checker, EXPR_DEFAULT, type, syntax->span, NULL, NULL);
    if (syntax->kind != EXPR_RANGE)
        return check_constant(checker, syntax, type, "a label");
    Expr *low = check_label(checker, syntax->left, type);
    Expr *high = check_label(checker, syntax->right, type);
    if (is_failed(low) || is_failed(high))
        return check_failed(checker, syntax->span);
    if (expr_compare(low, high) > 0)
        return check_fail(checker, syntax->span, "this range is empty");
    return typed_node(checker, EXPR_RANGE, type, syntax->span, low, high);
}

void check_distinct_labels(Checker *checker, LabelRanges *ranges)
{
    labels_sort(ranges);
    for (size_t i = 1; i < ranges->count; i++) {
        const LabelRange *a = &ranges->at[i - 1], *b = &ranges->at[i];
        if (expr_compare(b->low, a->high) > 0)
            continue;
        const LabelRange *earlier = a->arm <= b->arm ? a : b, *later = earlier == a ? b : a;
        check_fail(checker, later->low->span, "this label overlaps one on line %u",
                   (unsigned)earlier->low->span.start.line);
    }
}

void check_single_default(Checker *checker, const ExprList *labels, bool *seen)
{
    VEC_EACH (label, labels) {
        if ((*label)->kind == EXPR_DEFAULT && *seen)
            check_fail(checker, (*label)->span, "there can be only one label *");
        *seen |= (*label)->kind == EXPR_DEFAULT;
    }
}

/* An element without labels follows the last that has a number. */
static Expr *check_element(Checker *checker, const Expr *syntax, int64_t *next)
{
    Type *type = basic(checker, TYPE_INT);
    Expr *value = check_value(checker, syntax->left);
    Expr *element = typed_node(checker, EXPR_ELEMENT, value->type, syntax->span, value, NULL);
    if (syntax->items.count == 0)
        typed_add_item(checker, element, typed_integer(checker, type, (*next)++, syntax->span));
    VEC_EACH (item, &syntax->items) {
        Expr *label = check_label(checker, *item, type);
        typed_add_item(checker, element, label);
        if (label->kind == EXPR_INTEGER || label->kind == EXPR_RANGE)
            *next = (label->right ? label->right : label)->integer + 1;
    }
    return element;
}

static void check_element_indices(Checker *checker, Expr *array)
{
    LabelRanges ranges = {0};
    bool has_default = false;
    for (size_t i = 0; i < array->items.count; i++) {
        labels_collect(checker->compiler, &array->items.at[i]->items, i, &ranges);
        check_single_default(checker, &array->items.at[i]->items, &has_default);
    }
    check_distinct_labels(checker, &ranges);
    bool size_is_known = array->left && array->left->kind == EXPR_INTEGER;
    int64_t size = size_is_known ? array->left->integer : INT32_MAX;
    VEC_EACH (range, &ranges)
        if (range->low->integer < 0 || range->high->integer >= size)
            check_fail(checker, range->low->span, "this element lies outside the array");
    if (!array->left)
        array->left =
            typed_integer(checker, basic(checker, TYPE_INT),
                          ranges.count ? VEC_LAST(&ranges).high->integer + 1 : 0, array->span);
}

Expr *check_array(Checker *checker, const Expr *syntax)
{
    Compiler *compiler = checker->compiler;
    Expr *size = syntax->left ? check_int(checker, syntax->left, "an array's size") : NULL;
    Expr *array = typed_node(checker, EXPR_ARRAY, NULL, syntax->span, size, NULL);
    if (syntax->right) {
        array->type = type_of(compiler, TYPE_ARRAY, check_data_type(checker, syntax->right));
        return array;
    }
    Type *type = NULL;
    int64_t next = 0;
    checker->conditional++;
    VEC_EACH (item, &syntax->items) {
        size_t mark = scope_branch_mark(checker);
        Expr *element = check_element(checker, *item, &next);
        scope_branch_end(checker, mark);
        typed_add_item(checker, array, element);
        type = type ? type_join(compiler, type, element->type) : element->type;
    }
    checker->conditional--;
    VEC_EACH (element, &array->items)
        if (is_failed(require_type(checker, (*element)->left, type, "an element of this array")))
            return check_failed(checker, syntax->span);
    if (!type || type->has_nil)
        return check_fail(checker, syntax->span,
                          "the type of the elements cannot be told from nil");
    check_element_indices(checker, array);
    array->type = type_of(compiler, TYPE_ARRAY, type);
    return array;
}
