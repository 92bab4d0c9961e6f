/* Arithmetic, conversions, and conditions. */
#include "limbo/gen.h"

/* Where a fixed-point multiplication or division finds its shift. */
enum { FRAME_SHIFT = FRAME_TEMPORARIES + 2 * WORD_BYTES };

/* The columns are byte, int, big, real and string. */
enum { OPERAND_TYPES = TYPE_STRING - TYPE_BYTE + 1 };

static const Opcode operator_opcodes[TOKEN_KIND_COUNT][OPERAND_TYPES] = {
    [TOKEN_PLUS] = {OP_ADDB, OP_ADDW, OP_ADDL, OP_ADDF, OP_ADDC},
    [TOKEN_MINUS] = {OP_SUBB, OP_SUBW, OP_SUBL, OP_SUBF},
    [TOKEN_TIMES] = {OP_MULB, OP_MULW, OP_MULL, OP_MULF},
    [TOKEN_DIVIDE] = {OP_DIVB, OP_DIVW, OP_DIVL, OP_DIVF},
    [TOKEN_REMAINDER] = {OP_MODB, OP_MODW, OP_MODL},
    [TOKEN_POWER] = {OP_NOP, OP_EXPW, OP_EXPL, OP_EXPF},
    [TOKEN_BIT_AND] = {OP_ANDB, OP_ANDW, OP_ANDL},
    [TOKEN_BIT_OR] = {OP_ORB, OP_ORW, OP_ORL},
    [TOKEN_BIT_XOR] = {OP_XORB, OP_XORW, OP_XORL},
    [TOKEN_SHIFT_LEFT] = {OP_SHLB, OP_SHLW, OP_SHLL},
    [TOKEN_SHIFT_RIGHT] = {OP_SHRB, OP_SHRW, OP_SHRL},
    [TOKEN_EQUAL] = {OP_BEQB, OP_BEQW, OP_BEQL, OP_BEQF, OP_BEQC},
    [TOKEN_UNEQUAL] = {OP_BNEB, OP_BNEW, OP_BNEL, OP_BNEF, OP_BNEC},
    [TOKEN_LESS] = {OP_BLTB, OP_BLTW, OP_BLTL, OP_BLTF, OP_BLTC},
    [TOKEN_LESS_EQUAL] = {OP_BLEB, OP_BLEW, OP_BLEL, OP_BLEF, OP_BLEC},
    [TOKEN_GREATER] = {OP_BGTB, OP_BGTW, OP_BGTL, OP_BGTF, OP_BGTC},
    [TOKEN_GREATER_EQUAL] = {OP_BGEB, OP_BGEW, OP_BGEL, OP_BGEF, OP_BGEC},
};

/* From the row's type to the column's. The checker takes the missing ones through int. */
static const Opcode conversion_opcodes[OPERAND_TYPES][OPERAND_TYPES] = {
    {OP_NOP, OP_CVTBW},
    {OP_CVTWB, OP_NOP, OP_CVTWL, OP_CVTWF, OP_CVTWC},
    {OP_NOP, OP_CVTLW, OP_NOP, OP_CVTLF, OP_CVTLC},
    {OP_NOP, OP_CVTFW, OP_CVTFL, OP_NOP, OP_CVTFC},
    {OP_NOP, OP_CVTCW, OP_CVTCL, OP_CVTCF},
};

static const TokenKind negations[TOKEN_KIND_COUNT] = {
    [TOKEN_EQUAL] = TOKEN_UNEQUAL,      [TOKEN_UNEQUAL] = TOKEN_EQUAL,
    [TOKEN_LESS] = TOKEN_GREATER_EQUAL, [TOKEN_GREATER_EQUAL] = TOKEN_LESS,
    [TOKEN_GREATER] = TOKEN_LESS_EQUAL, [TOKEN_LESS_EQUAL] = TOKEN_GREATER};

/* What does the same with the operands changed round. */
static const TokenKind mirrors[TOKEN_KIND_COUNT] = {
    [TOKEN_EQUAL] = TOKEN_EQUAL,     [TOKEN_UNEQUAL] = TOKEN_UNEQUAL,
    [TOKEN_LESS] = TOKEN_GREATER,    [TOKEN_GREATER_EQUAL] = TOKEN_LESS_EQUAL,
    [TOKEN_GREATER] = TOKEN_LESS,    [TOKEN_LESS_EQUAL] = TOKEN_GREATER_EQUAL,
    [TOKEN_PLUS] = TOKEN_PLUS,       [TOKEN_TIMES] = TOKEN_TIMES,
    [TOKEN_BIT_AND] = TOKEN_BIT_AND, [TOKEN_BIT_OR] = TOKEN_BIT_OR,
    [TOKEN_BIT_XOR] = TOKEN_BIT_XOR};

/* References and fixed-point numbers are compared and added as words. */
static unsigned column_of(const Type *type)
{
    return (type->kind <= TYPE_STRING ? type->kind : TYPE_INT) - TYPE_BYTE;
}

static bool is_real_order(TokenKind op, unsigned column)
{
    return column == TYPE_REAL - TYPE_BYTE && op != TOKEN_EQUAL && op != TOKEN_UNEQUAL;
}

Opcode opposite_branch(Opcode branch)
{
    for (TokenKind op = TOKEN_EQUAL; op <= TOKEN_GREATER_EQUAL; op++)
        for (unsigned column = 0; column < OPERAND_TYPES; column++)
            if (operator_opcodes[op][column] == branch && !is_real_order(op, column))
                return operator_opcodes[negations[op]][column];
    return OP_NOP;
}

/*
 * Where there is a choice, the operand of the higher rank is the source. Inferno's compiler orders
 * them alike, so that the same fused instructions serve the code of both.
 */
static unsigned source_rank(ValuePlace place)
{
    if (!is_near(place))
        return 4;
    return place.kind == PLACE_IMMEDIATE ? 2 : place.slot->is_temporary ? 3 : place.slot->in_data;
}

static bool is_condition(const Expr *expr)
{
    return token_compares(expr->op) || expr->op == TOKEN_BOTH || expr->op == TOKEN_EITHER;
}

static bool is_scaled(TokenKind op, const Type *type)
{
    return type->kind == TYPE_FIXED && (op == TOKEN_TIMES || op == TOKEN_DIVIDE);
}

bool is_plain_operation(const Expr *expr)
{
    return expr->kind == EXPR_BINARY && !is_condition(expr) && !is_scaled(expr->op, expr->type);
}

static ValuePlace gen_into_or_copy(Generator *g, const Expr *expr, ValuePlace destination,
                                   bool use_it)
{
    if (!use_it || expr->kind == EXPR_POSTFIX)
        return gen_copy(g, expr);
    gen_into(g, expr, destination);
    return destination;
}

Operands gen_operands(Generator *g, const Expr *expr, ValuePlace destination)
{
    const Expr *left = expr->left, *right = expr->right;
    bool is_usable =
        destination.is_private && (is_near(destination) || expr->type->kind == TYPE_STRING);
    bool left_is_in_memory = is_addressable(left) && !is_direct(left);
    Operands operands;
    if (left_is_in_memory && !is_addressable(right) && !expr->effects) {
        /* In this order an element's address comes just before its use. */
        operands.right = gen_place(g, right);
        operands.left = gen_place(g, left);
        return operands;
    }
    /* Only one of the two can be reached through a pointer. */
    if (!is_addressable(left) || (left_is_in_memory && is_addressable(right) && !is_direct(right)))
        operands.left = gen_into_or_copy(g, left, destination, is_usable);
    else
        operands.left = gen_before(g, left, right->effects);
    is_usable &= is_near(destination) && !same_place(operands.left, destination) &&
                 right->type == expr->type;
    operands.right = is_addressable(right) ? gen_place(g, right)
                                           : gen_into_or_copy(g, right, destination, is_usable);
    return operands;
}

/* The result is `factor` times the product or quotient of the two words. */
static void emit_scaled(Generator *g, CodeSpan span, TokenKind op, double factor, Operands operands,
                        ValuePlace destination)
{
    Type *word = type_basic(g->compiler, TYPE_INT), *real = type_basic(g->compiler, TYPE_REAL);
    int shift;
    if (fixed_shift(factor, &shift)) {
        ValuePlace left = near_copy(g, span, word, operands.left);
        emit(g, span, OP_MOVW, immediate(shift), NOWHERE,
             place_plus(direct(&g->header), FRAME_SHIFT));
        emit(g, span, op == TOKEN_TIMES ? OP_MULX : OP_DIVX, operands.right, left, destination);
        return;
    }
    /* A real has bits enough to give the nearest unit. Dividing by zero still fails as for ints. */
    if (op == TOKEN_DIVIDE)
        emit(g, span, OP_DIVW, operands.right, immediate(0), word_temporary(g));
    ValuePlace left = temporary(g, real), right = temporary(g, real);
    emit(g, span, OP_CVTWF, operands.left, NOWHERE, left);
    emit(g, span, OP_CVTWF, operands.right, NOWHERE, right);
    emit(g, span, op == TOKEN_TIMES ? OP_MULF : OP_DIVF, right, NOWHERE, left);
    emit(g, span, OP_CVTFX, left, near_copy(g, span, real, real_place(g, factor)), destination);
}

static double scaled_factor(TokenKind op, const Type *left, const Type *right, const Type *result)
{
    double a = type_scale(left), b = type_scale(right);
    return (op == TOKEN_TIMES ? a * b : a / b) / type_scale(result);
}

void emit_operation(Generator *g, CodeSpan span, TokenKind op, Type *type, Operands operands,
                    ValuePlace destination)
{
    if (is_scaled(op, type)) {
        emit_scaled(g, span, op, scaled_factor(op, type, type, type), operands, destination);
        return;
    }
    ValuePlace left = operands.left, right = operands.right;
    if (mirrors[op] && type->kind != TYPE_STRING && !same_place(left, destination) &&
        (same_place(right, destination) || source_rank(left) > source_rank(right))) {
        left = operands.right;
        right = operands.left;
    }
    left = same_place(left, destination) ? NOWHERE : near_copy(g, span, type, left);
    emit(g, span, operator_opcodes[op][column_of(type)], right, left, destination);
}

/* A factor is taken at its own scale, rather than first being rounded to the product's. */
static const Expr *unconverted(const Expr *expr)
{
    bool is_rescaled = expr->kind == EXPR_CAST &&
                       (expr->left->type->kind == TYPE_FIXED || expr->left->type->kind == TYPE_INT);
    return is_rescaled ? expr->left : expr;
}

static bool leaves_unchanged(const Expr *expr)
{
    TokenKind op = expr->op;
    if (expr->right->kind != EXPR_INTEGER || !type_is_integer(expr->type))
        return false;
    if (op == TOKEN_TIMES || op == TOKEN_DIVIDE || op == TOKEN_POWER)
        return expr->right->integer == 1;
    return expr->right->integer == 0 && op != TOKEN_BIT_AND && op != TOKEN_REMAINDER;
}

void gen_binary(Generator *g, const Expr *expr, ValuePlace destination)
{
    if (is_condition(expr)) {
        gen_truth(g, expr, destination);
    } else if (is_scaled(expr->op, expr->type)) {
        const Expr *left = unconverted(expr->left), *right = unconverted(expr->right);
        Operands operands = {.left = gen_before(g, left, right->effects)};
        operands.right = gen_place(g, right);
        emit_scaled(g, expr->span, expr->op,
                    scaled_factor(expr->op, left->type, right->type, expr->type), operands,
                    destination);
    } else if (leaves_unchanged(expr)) {
        gen_into(g, expr->left, destination);
    } else {
        emit_operation(g, expr->span, expr->op, expr->type, gen_operands(g, expr, destination),
                       destination);
    }
}

static void emit_fixed_cast(Generator *g, const Expr *expr, ValuePlace value,
                            ValuePlace destination)
{
    Type *real = type_basic(g->compiler, TYPE_REAL), *from = expr->left->type;
    double factor = type_scale(from) / type_scale(expr->type);
    int shift;
    if (from != real && expr->type != real) {
        if (fixed_shift(factor, &shift)) {
            emit(g, expr->span, OP_CVTXX, value, immediate(shift), destination);
            return;
        }
        ValuePlace widened = temporary(g, real);
        emit(g, expr->span, OP_CVTWF, value, NOWHERE, widened);
        value = widened;
    }
    emit(g, expr->span, expr->type == real ? OP_CVTXF : OP_CVTFX, value,
         near_copy(g, expr->span, real, real_place(g, factor)), destination);
}

void gen_cast(Generator *g, const Expr *expr, ValuePlace destination)
{
    const Type *from = expr->left->type, *to = expr->type;
    ValuePlace value = gen_place(g, expr->left);
    if (from->kind == TYPE_FIXED || to->kind == TYPE_FIXED) {
        emit_fixed_cast(g, expr, value, destination);
        return;
    }
    Opcode op = from->kind == TYPE_ARRAY ? OP_CVTAC
                : to->kind == TYPE_ARRAY ? OP_CVTCA
                                         : conversion_opcodes[column_of(from)][column_of(to)];
    emit(g, expr->span, op, value, NOWHERE, destination);
}

static void emit_comparison(Generator *g, CodeSpan span, TokenKind op, Type *type,
                            Operands operands, Label label)
{
    if (source_rank(operands.left) < source_rank(operands.right)) {
        operands = (Operands){operands.right, operands.left};
        op = mirrors[op];
    }
    emit(g, span, operator_opcodes[op][column_of(type)], operands.left,
         near_copy(g, span, type, operands.right), label_place(label));
}

static void gen_comparison(Generator *g, const Expr *expr, bool sense, Label label)
{
    Type *type = expr->left->type->kind == TYPE_NIL ? expr->right->type : expr->left->type;
    Operands operands = gen_operands(g, expr, NOWHERE);
    if (sense || !is_real_order(expr->op, column_of(type))) {
        emit_comparison(g, expr->span, sense ? expr->op : negations[expr->op], type, operands,
                        label);
        return;
    }
    /* With a NaN, a < b and a >= b are both false. */
    Label holds = label_new(g);
    emit_comparison(g, expr->span, expr->op, type, operands, holds);
    emit_jump(g, expr->span, label);
    label_here(g, holds);
}

static void gen_logical(Generator *g, const Expr *expr, bool sense, Label label)
{
    bool deciding = expr->op == TOKEN_EITHER;
    Label decided = deciding == sense ? label : label_new(g);
    gen_branch(g, expr->left, deciding, decided);
    gen_branch(g, expr->right, sense, label);
    if (decided != label)
        label_here(g, decided);
}

void gen_branch(Generator *g, const Expr *condition, bool sense, Label label)
{
    size_t mark = temporaries_mark(g);
    if (condition->kind == EXPR_INTEGER) {
        if ((condition->integer != 0) == sense)
            emit_jump(g, condition->span, label);
    } else if (condition->kind == EXPR_UNARY && condition->op == TOKEN_NOT) {
        gen_branch(g, condition->left, !sense, label);
    } else if (condition->kind != EXPR_BINARY || !is_condition(condition)) {
        emit_comparison(g, condition->span, sense ? TOKEN_UNEQUAL : TOKEN_EQUAL, condition->type,
                        (Operands){gen_place(g, condition), immediate(0)}, label);
    } else if (token_compares(condition->op)) {
        gen_comparison(g, condition, sense, label);
    } else {
        gen_logical(g, condition, sense, label);
    }
    temporaries_release(g, mark);
}

void gen_truth(Generator *g, const Expr *condition, ValuePlace destination)
{
    Label is_false = label_new(g), end = label_new(g);
    gen_branch(g, condition, false, is_false);
    emit(g, condition->span, OP_MOVW, immediate(1), NOWHERE, destination);
    emit_jump(g, condition->span, end);
    label_here(g, is_false);
    emit(g, condition->span, OP_MOVW, immediate(0), NOWHERE, destination);
    label_here(g, end);
}
