/* Expressions: the operators, and the choice of who checks each other kind. */
#include "limbo/check.h"

Expr *check_failed(Checker *checker, CodeSpan span)
{
    return typed_node(checker, EXPR_ERROR, basic(checker, TYPE_ERROR), span, NULL, NULL);
}

Expr *check_fail(Checker *checker, CodeSpan span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compiler_verror(checker->compiler, span.start, format, arguments);
    va_end(arguments);
    return check_failed(checker, span);
}

Expr *typed_node(Checker *checker, ExprKind kind, Type *type, CodeSpan span, Expr *left,
                 Expr *right)
{
    Expr *expr = expr_new(checker->compiler, kind, span);
    expr->type = type;
    expr->left = left;
    expr->right = right;
    expr->effects = (left ? left->effects : 0) | (right ? right->effects : 0);
    return expr;
}

void typed_add_item(Checker *checker, Expr *expr, Expr *item)
{
    APPEND(checker->compiler, &expr->items, item);
    expr->effects |= item ? item->effects : 0;
}

Expr *typed_integer(Checker *checker, Type *type, int64_t value, CodeSpan span)
{
    Expr *expr = typed_node(checker, EXPR_INTEGER, type, span, NULL, NULL);
    expr->integer = type->kind == TYPE_BIG    ? value
                    : type->kind == TYPE_BYTE ? (uint8_t)value
                                              : (int32_t)value;
    return expr;
}

Expr *typed_string(Checker *checker, const Name *text, CodeSpan span)
{
    Expr *expr = typed_node(checker, EXPR_STRING, basic(checker, TYPE_STRING), span, NULL, NULL);
    expr->text = (Text){text->text, text->length};
    return expr;
}

static Expr *operation(Checker *checker, TokenKind op, Type *type, CodeSpan span, Expr *left,
                       Expr *right)
{
    Expr *expr = typed_node(checker, right ? EXPR_BINARY : EXPR_UNARY, type, span, left, right);
    expr->op = op;
    return right ? fold_binary(checker, expr) : fold_unary(checker, expr);
}

/* A handler's variable stands for the values that its exception carries. */
static Expr *exception_values(Checker *checker, Expr *exception)
{
    Type *values = exception->type->element;
    if (exception->kind != EXPR_VARIABLE || values->fields.count == 0)
        return check_fail(checker, exception->span, "this exception can only be raised");
    Expr *payload = typed_node(checker, EXPR_PAYLOAD, values, exception->span, exception, NULL);
    return values->fields.count == 1 ? typed_field(checker, payload, 0, payload->span) : payload;
}

Expr *require_value(Checker *checker, Expr *expr)
{
    if (is_failed(expr))
        return expr;
    if (expr->kind == EXPR_FUNCTION)
        return check_function_reference(checker, expr);
    if (expr->kind == EXPR_TYPE)
        return check_fail(checker, expr->span, "%s is a type, not a value",
                          type_text(checker->compiler, expr->type));
    if (expr->type->kind == TYPE_EXCEPTION)
        return exception_values(checker, expr);
    if (expr->type->kind == TYPE_NONE)
        return check_fail(checker, expr->span, "this call gives no value");
    if (require_data_type(checker, expr->type, expr->span)->kind == TYPE_ERROR)
        return check_failed(checker, expr->span);
    return expr;
}

Expr *check_value(Checker *checker, const Expr *syntax)
{
    return require_value(checker, check_any(checker, syntax));
}

Expr *require_type(Checker *checker, Expr *expr, Type *type, const char *role)
{
    if (type_accepts(checker->compiler, type, expr->type))
        return expr;
    return check_fail(checker, expr->span, "%s must be %s, not %s", role,
                      type_text(checker->compiler, type), type_text(checker->compiler, expr->type));
}

Expr *check_typed(Checker *checker, const Expr *syntax, Type *type, const char *role)
{
    return require_type(checker, check_value(checker, syntax), type, role);
}

Expr *check_int(Checker *checker, const Expr *syntax, const char *role)
{
    return check_typed(checker, syntax, basic(checker, TYPE_INT), role);
}

Expr *check_constant(Checker *checker, const Expr *syntax, Type *type, const char *role)
{
    checker->must_fold++;
    Expr *expr = check_typed(checker, syntax, type, role);
    checker->must_fold--;
    if (is_failed(expr) || type->kind == TYPE_ERROR)
        return check_failed(checker, syntax->span);
    if (expr->kind == EXPR_NIL || !expr_is_literal(expr))
        return check_fail(checker, syntax->span, "%s must be a constant", role);
    return expr;
}

static Expr *check_literal(Checker *checker, const Expr *syntax)
{
    Expr *expr = ALLOCATE(checker->compiler, Expr);
    *expr = *syntax;
    bool is_int = syntax->kind == EXPR_INTEGER && syntax->integer >= -INT32_MAX &&
                  syntax->integer <= INT32_MAX;
    expr->type = basic(checker, syntax->kind == EXPR_NIL      ? TYPE_NIL
                                : syntax->kind == EXPR_STRING ? TYPE_STRING
                                : syntax->kind == EXPR_REAL   ? TYPE_REAL
                                : is_int                      ? TYPE_INT
                                                              : TYPE_BIG);
    return expr;
}

static bool is_byte_array(const Type *type)
{
    return type->kind == TYPE_ARRAY && type->element->kind == TYPE_BYTE;
}

/* The type that a conversion must pass through, as no one instruction does it; else TYPE_NONE. */
static TypeKind stepping_stone(TypeKind from, TypeKind to)
{
    if ((from == TYPE_BYTE || to == TYPE_BYTE) && from != TYPE_INT && to != TYPE_INT)
        return TYPE_INT;
    TypeKind other = from == TYPE_FIXED ? to : to == TYPE_FIXED ? from : TYPE_NONE;
    return other == TYPE_BIG || other == TYPE_STRING ? TYPE_REAL : TYPE_NONE;
}

Expr *check_cast(Checker *checker, Expr *value, Type *type, CodeSpan span)
{
    Type *from = value->type;
    if (is_failed(value) || type->kind == TYPE_ERROR)
        return check_failed(checker, span);
    if (type_accepts(checker->compiler, type, from)) {
        bool is_constant = expr_is_literal(value) || value->kind == EXPR_TUPLE;
        Expr *same =
            is_constant ? value : typed_node(checker, EXPR_RETYPE, type, span, value, NULL);
        same->type = type;
        return same;
    }
    bool scalars = (type_is_number(from) || from->kind == TYPE_STRING) &&
                   (type_is_number(type) || type->kind == TYPE_STRING);
    if (!scalars && !(is_byte_array(from) && type->kind == TYPE_STRING) &&
        !(from->kind == TYPE_STRING && is_byte_array(type)))
        return check_fail(checker, span, "%s cannot be converted to %s",
                          type_text(checker->compiler, from), type_text(checker->compiler, type));
    TypeKind between = stepping_stone(from->kind, type->kind);
    if (between != TYPE_NONE)
        value = check_cast(checker, value, basic(checker, between), span);
    return fold_cast(checker, typed_node(checker, EXPR_CAST, type, span, value, NULL));
}

static Expr *check_tagof(Checker *checker, const Expr *syntax)
{
    Expr *operand = check_any(checker, syntax->left);
    Type *type = basic(checker, TYPE_INT);
    if (is_failed(operand))
        return operand;
    if (operand->kind == EXPR_TYPE && operand->decl)
        return typed_integer(checker, type, operand->decl->index, syntax->span);
    if (operand->kind == EXPR_TYPE && operand->type->kind == TYPE_ADT &&
        type_is_tagged(operand->type))
        return typed_integer(checker, type, (int64_t)operand->type->decl->members->tags.count,
                             syntax->span);
    if (operand->kind != EXPR_TYPE && operand->type->kind == TYPE_REF &&
        type_is_tagged(operand->type->element))
        return operation(checker, TOKEN_TAGOF, type, syntax->span, operand, NULL);
    return check_fail(checker, syntax->span, "tagof needs a tag, or a ref to an adt with a pick");
}

/* From an array of channels come the index of one and its value. */
static Type *received_type(Checker *checker, const Type *type)
{
    if (type->kind == TYPE_CHAN)
        return type->element;
    if (type->kind != TYPE_ARRAY || type->element->kind != TYPE_CHAN)
        return NULL;
    Type *pair[] = {basic(checker, TYPE_INT), type->element->element};
    return type_tuple(checker->compiler, &(TypeList){pair, 2, 2});
}

/* NULL if the operator does not apply. */
static Type *unary_result(Checker *checker, TokenKind op, Type *type)
{
    switch (op) {
    case TOKEN_PLUS:
        return type;
    case TOKEN_MINUS:
        return type_is_number(type) ? type : NULL;
    case TOKEN_COMPLEMENT:
        return type_is_integer(type) ? type : NULL;
    case TOKEN_NOT:
        return type->kind == TYPE_INT ? type : NULL;
    case TOKEN_TIMES:
        return type->kind == TYPE_REF && type_is_aggregate(type->element) ? type->element : NULL;
    case TOKEN_HD:
        return type->kind == TYPE_LIST ? type->element : NULL;
    case TOKEN_TL:
        return type->kind == TYPE_LIST ? type : NULL;
    case TOKEN_LEN:
        return type->kind == TYPE_STRING || type->kind == TYPE_ARRAY || type->kind == TYPE_LIST
                   ? basic(checker, TYPE_INT)
                   : NULL;
    default:
        return received_type(checker, type);
    }
}

static Expr *check_unary(Checker *checker, const Expr *syntax)
{
    TokenKind op = syntax->op;
    CodeSpan span = syntax->span;
    if (op == TOKEN_REF)
        return check_ref(checker, syntax);
    if (op == TOKEN_TAGOF)
        return check_tagof(checker, syntax);
    if (op == TOKEN_INCREMENT || op == TOKEN_DECREMENT)
        return check_step(checker, syntax);

    Expr *operand = check_value(checker, syntax->left);
    if (is_failed(operand))
        return operand;
    Type *type = unary_result(checker, op, operand->type);
    if (!type)
        return check_fail(checker, span, "'%s' does not apply to %s", token_table[op].text,
                          type_text(checker->compiler, operand->type));
    if (op == TOKEN_PLUS)
        return check_cast(checker, operand, type, span);
    if (op == TOKEN_MINUS && type->kind != TYPE_REAL)
        return operation(checker, op, type, span, typed_integer(checker, type, 0, span), operand);
    if (op == TOKEN_COMPLEMENT)
        return operation(checker, TOKEN_BIT_XOR, type, span, operand,
                         typed_integer(checker, type, -1, span));
    Expr *expr = operation(checker, op, type, span, operand, NULL);
    expr->effects |= op == TOKEN_COMMUNICATE ? EFFECT_WAIT : 0;
    return expr;
}

static bool operands_fit(Compiler *compiler, TokenKind op, Type *left, Type *right)
{
    switch (op) {
    case TOKEN_BOTH:
    case TOKEN_EITHER:
        return left->kind == TYPE_INT && right->kind == TYPE_INT;
    case TOKEN_SHIFT_LEFT:
    case TOKEN_SHIFT_RIGHT:
        return type_is_integer(left) && right->kind == TYPE_INT;
    case TOKEN_POWER:
        return left->kind >= TYPE_INT && left->kind <= TYPE_REAL && right->kind == TYPE_INT;
    case TOKEN_EQUAL:
    case TOKEN_UNEQUAL:
        return !type_is_aggregate(left) &&
               (type_accepts(compiler, left, right) || type_accepts(compiler, right, left));
    case TOKEN_BIT_AND:
    case TOKEN_BIT_OR:
    case TOKEN_BIT_XOR:
    case TOKEN_REMAINDER:
        return type_is_integer(left) && left == right;
    case TOKEN_MINUS:
    case TOKEN_TIMES:
    case TOKEN_DIVIDE:
        return type_is_number(left) && type_equal(compiler, left, right);
    default:
        return (type_is_number(left) || left->kind == TYPE_STRING) &&
               type_equal(compiler, left, right);
    }
}

bool check_operands(Checker *checker, TokenKind op, const Expr *left, const Expr *right,
                    CodeSpan span)
{
    Compiler *compiler = checker->compiler;
    if (is_failed(left) || is_failed(right))
        return false;
    if (operands_fit(compiler, op, left->type, right->type))
        return true;
    bool mixed = type_is_number(left->type) && type_is_number(right->type) &&
                 operands_fit(compiler, op, left->type, left->type);
    check_fail(checker, span, "'%s' does not apply to %s and %s%s", token_table[op].text,
               type_text(compiler, left->type), type_text(compiler, right->type),
               mixed ? "; one of them needs a cast" : "");
    return false;
}

static Expr *check_binary(Checker *checker, const Expr *syntax)
{
    TokenKind op = syntax->op;
    bool is_logical = op == TOKEN_BOTH || op == TOKEN_EITHER;
    bool is_guard = op == TOKEN_BOTH && checker->guard == syntax;
    size_t mark = scope_branch_mark(checker);
    checker->guard = op == TOKEN_BOTH ? syntax->left : NULL;
    Expr *left = check_value(checker, syntax->left);
    checker->conditional += is_logical;
    Expr *right = check_value(checker, syntax->right);
    checker->conditional -= is_logical;
    if (is_logical && !is_guard)
        scope_branch_end(checker, mark);
    if (!check_operands(checker, op, left, right, syntax->span))
        return check_failed(checker, syntax->span);
    Type *type = token_compares(op) ? basic(checker, TYPE_INT) : left->type;
    return operation(checker, op, type, syntax->span, left, right);
}

static bool require_sequence(Checker *checker, const Expr *expr, const char *verb)
{
    if (expr->type->kind == TYPE_ARRAY || expr->type->kind == TYPE_STRING)
        return true;
    if (!is_failed(expr))
        check_fail(checker, expr->span, "only an array or a string can be %s, not %s", verb,
                   type_text(checker->compiler, expr->type));
    return false;
}

static Expr *check_subscript(Checker *checker, const Expr *syntax)
{
    Expr *left = check_any(checker, syntax->left);
    if (left->kind == EXPR_TYPE) {
        left->type = check_instance(checker, left->type, syntax);
        return left;
    }
    left = require_value(checker, left);
    if (!require_sequence(checker, left, "indexed"))
        return check_failed(checker, syntax->span);
    if (syntax->items.count > 1)
        return check_fail(checker, syntax->items.at[1]->span, "there can be only one index");
    Expr *index = check_int(checker, syntax->items.at[0], "an index");
    if (left->type->kind == TYPE_STRING)
        return typed_node(checker, EXPR_CHARACTER, basic(checker, TYPE_INT), syntax->span, left,
                          index);
    return typed_node(checker, EXPR_INDEX, left->type->element, syntax->span, left, index);
}

static Expr *check_slice(Checker *checker, const Expr *syntax)
{
    Expr *left = check_value(checker, syntax->left);
    if (!require_sequence(checker, left, "sliced"))
        return check_failed(checker, syntax->span);
    Expr *slice = typed_node(checker, EXPR_SLICE, left->type, syntax->span, left, NULL);
    const Expr *from = syntax->items.at[0], *to = syntax->items.at[1];
    typed_add_item(checker, slice,
                   from ? check_int(checker, from, "a bound")
                        : typed_integer(checker, basic(checker, TYPE_INT), 0, syntax->span));
    typed_add_item(checker, slice, to ? check_int(checker, to, "a bound") : NULL);
    return slice;
}

static Expr *check_send(Checker *checker, const Expr *syntax)
{
    Expr *channel = check_value(checker, syntax->left);
    if (channel->type->kind != TYPE_CHAN)
        return is_failed(channel) ? channel
                                  : check_fail(checker, channel->span, "cannot send on %s",
                                               type_text(checker->compiler, channel->type));
    Type *type = channel->type->element;
    Expr *value = check_typed(checker, syntax->right, type, "the value sent");
    Expr *send = typed_node(checker, EXPR_SEND, type, syntax->span, channel, value);
    send->effects |= EFFECT_WAIT;
    return send;
}

static Expr *check_load(Checker *checker, const Expr *syntax)
{
    Type *type = check_type(checker, syntax->right);
    Expr *path = check_typed(checker, syntax->left, basic(checker, TYPE_STRING), "a path");
    if (type->kind != TYPE_MODULE && type->kind != TYPE_ERROR)
        return check_fail(checker, syntax->right->span, "load needs a module type, not %s",
                          type_text(checker->compiler, type));
    Expr *load = typed_node(checker, EXPR_LOAD, type, syntax->span, path, NULL);
    load->effects |= EFFECT_CALL;
    return load;
}

static Expr *check_channel(Checker *checker, const Expr *syntax)
{
    Expr *size = syntax->left ? check_int(checker, syntax->left, "a buffer's size") : NULL;
    return typed_node(checker, EXPR_CHANNEL, check_type(checker, syntax), syntax->span, size, NULL);
}

static Expr *check_kind(Checker *checker, const Expr *syntax)
{
    switch (syntax->kind) {
    case EXPR_NIL:
    case EXPR_INTEGER:
    case EXPR_REAL:
    case EXPR_STRING:
        return check_literal(checker, syntax);
    case EXPR_NAME:
        return check_name(checker, syntax);
    case EXPR_DOT:
        return check_dot(checker, syntax);
    case EXPR_ARROW:
        return check_arrow(checker, syntax);
    case EXPR_INSTANCE:
        return check_subscript(checker, syntax);
    case EXPR_SLICE:
        return check_slice(checker, syntax);
    case EXPR_UNARY:
        return check_unary(checker, syntax);
    case EXPR_BINARY:
        return check_binary(checker, syntax);
    case EXPR_ASSIGN:
        return check_assignment(checker, syntax);
    case EXPR_POSTFIX:
        return check_step(checker, syntax);
    case EXPR_SEND:
        return check_send(checker, syntax);
    case EXPR_CALL:
        return check_call(checker, syntax);
    case EXPR_TUPLE:
        return check_tuple(checker, syntax);
    case EXPR_LIST:
        return check_list(checker, syntax);
    case EXPR_ARRAY:
        return check_array(checker, syntax);
    case EXPR_CHANNEL:
        return check_channel(checker, syntax);
    case EXPR_LOAD:
        return check_load(checker, syntax);
    case EXPR_CAST: {
        Type *type = check_type(checker, syntax->right);
        return check_cast(checker, check_value(checker, syntax->left), type, syntax->span);
    }
    case EXPR_RANGE:
    case EXPR_DEFAULT:
        return check_fail(checker, syntax->span, "this label cannot stand here");
    default:
        return typed_node(checker, EXPR_TYPE, check_type(checker, syntax), syntax->span, NULL,
                          NULL);
    }
}

Expr *check_any(Checker *checker, const Expr *syntax)
{
    compiler_enter(checker->compiler, syntax->span.start);
    Expr *expr = check_kind(checker, syntax);
    compiler_leave(checker->compiler);
    return expr;
}
