/* Operations on constants, done now with the results that the machine would give. */
#include "base/number.h"
#include "base/operators.h"
#include "base/utf8.h"
#include "limbo/check.h"

#include <math.h>

static bool may_fold(const Checker *checker, const Expr *expr)
{
    return (checker->must_fold || !checker->compiler->options->no_folding) &&
           expr_is_literal(expr->left);
}

static Expr *integer(Checker *checker, const Expr *expr, int64_t value)
{
    return typed_integer(checker, expr->type, value, expr->span);
}

/* Hosts differ in the sign of the NaN that they make, so constants all have the same one. */
static Expr *real(Checker *checker, const Expr *expr, double value)
{
    Expr *constant = typed_node(checker, EXPR_REAL, expr->type, expr->span, NULL, NULL);
    if (isnan(value))
        constant->integer = INT64_MAX;
    else
        constant->real = value;
    return constant;
}

static Expr *rounded(Checker *checker, const Expr *expr, double value)
{
    return integer(checker, expr,
                   expr->type->kind == TYPE_BIG ? round_to_big(value) : round_to_word(value));
}

static Text text_of(const Expr *constant)
{
    return constant->kind == EXPR_NIL ? (Text){"", 0} : constant->text;
}

Expr *fold_unary(Checker *checker, Expr *expr)
{
    if (!may_fold(checker, expr))
        return expr;
    if (expr->op == TOKEN_NOT)
        return integer(checker, expr, !expr->left->integer);
    if (expr->op == TOKEN_MINUS)
        return real(checker, expr, -expr->left->real);
    if (expr->op != TOKEN_LEN || expr->left->kind != EXPR_STRING)
        return expr;
    Text text = expr->left->text;
    int64_t count = 0;
    for (size_t i = 0; i < text.length; i += utf8_sequence_length((uint8_t)text.bytes[i]))
        count++;
    checker->compiler->steps += text.length / 64;
    return integer(checker, expr, count);
}

static bool holds(TokenKind comparison, bool less, bool equal, bool greater)
{
    switch (comparison) {
    case TOKEN_EQUAL:
        return equal;
    case TOKEN_UNEQUAL:
        return !equal;
    case TOKEN_LESS:
        return less;
    case TOKEN_LESS_EQUAL:
        return less || equal;
    case TOKEN_GREATER:
        return greater;
    default:
        return greater || equal;
    }
}

static Expr *fold_comparison(Checker *checker, Expr *expr)
{
    const Expr *a = expr->left, *b = expr->right;
    /* A NaN is neither less, equal nor greater. */
    bool is_real = a->kind == EXPR_REAL;
    int order = is_real ? 0 : expr_compare(a, b);
    bool less = is_real ? a->real < b->real : order < 0;
    bool equal = is_real ? a->real == b->real : order == 0;
    bool greater = is_real ? a->real > b->real : order > 0;
    return integer(checker, expr, holds(expr->op, less, equal, greater));
}

/* A long chain of "+" would take quadratic time, but for growing its last result in place. */
static Expr *fold_concatenation(Checker *checker, Expr *expr)
{
    Text left = text_of(expr->left), right = text_of(expr->right);
    Text *joined = &checker->joined;
    if (left.bytes != joined->bytes || left.length != joined->length ||
        right.length > checker->joined_room) {
        size_t capacity = 2 * left.length + right.length;
        checker->joined_bytes += capacity;
        if (checker->joined_bytes > LIMIT_DATA_BYTES)
            compiler_fatal(checker->compiler, expr->span.start,
                           "constant strings take more than %d MB", LIMIT_DATA_BYTES >> 20);
        char *bytes = arena_alloc(&checker->compiler->arena, capacity);
        *joined = (Text){memcpy(bytes, left.bytes, left.length), left.length};
        checker->joined_room = capacity - left.length;
    }
    memcpy((char *)joined->bytes + joined->length, right.bytes, right.length);
    joined->length += right.length;
    checker->joined_room -= right.length;
    Expr *constant = typed_node(checker, EXPR_STRING, expr->type, expr->span, NULL, NULL);
    constant->text = *joined;
    return constant;
}

static double real_result(TokenKind op, double a, double b)
{
    return op == TOKEN_PLUS ? a + b : op == TOKEN_MINUS ? a - b : op == TOKEN_TIMES ? a * b : a / b;
}

static Expr *zero_divide(Checker *checker, const Expr *expr)
{
    return check_fail(checker, expr->span, "this constant expression divides by zero");
}

static Expr *fold_integers(Checker *checker, Expr *expr)
{
    int64_t a = expr->left->integer, b = expr->right->integer;
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    unsigned shift = (unsigned)y % (expr->type->kind == TYPE_BIG ? 64 : 32);
    switch (expr->op) {
    case TOKEN_PLUS:
        return integer(checker, expr, (int64_t)(x + y));
    case TOKEN_MINUS:
        return integer(checker, expr, (int64_t)(x - y));
    case TOKEN_TIMES:
        return integer(checker, expr, (int64_t)(x * y));
    case TOKEN_DIVIDE:
        return b == 0 ? zero_divide(checker, expr)
                      : integer(checker, expr, b == -1 ? (int64_t)-x : a / b);
    case TOKEN_REMAINDER:
        return b == 0 ? zero_divide(checker, expr) : integer(checker, expr, b == -1 ? 0 : a % b);
    case TOKEN_BIT_AND:
        return integer(checker, expr, a & b);
    case TOKEN_BIT_OR:
        return integer(checker, expr, a | b);
    case TOKEN_BIT_XOR:
        return integer(checker, expr, a ^ b);
    case TOKEN_SHIFT_LEFT:
        return integer(checker, expr, (int64_t)(x << shift));
    case TOKEN_SHIFT_RIGHT:
        return integer(checker, expr, a >> shift);
    case TOKEN_POWER:
        return a == 0 && b < 0 ? zero_divide(checker, expr)
                               : integer(checker, expr, integer_power(a, (int32_t)b));
    default:
        return integer(checker, expr, b != 0); /* the left of && or || did not decide */
    }
}

Expr *fold_binary(Checker *checker, Expr *expr)
{
    if (!may_fold(checker, expr))
        return expr;
    TokenKind op = expr->op;
    const Expr *a = expr->left, *b = expr->right;
    if ((op == TOKEN_BOTH && !a->integer) || (op == TOKEN_EITHER && a->integer))
        return integer(checker, expr, op == TOKEN_EITHER);
    if (!expr_is_literal(b))
        return expr;
    if (token_compares(op))
        return fold_comparison(checker, expr);
    if (expr->type->kind == TYPE_STRING)
        return fold_concatenation(checker, expr);
    if (expr->type->kind == TYPE_REAL)
        return real(checker, expr,
                    op == TOKEN_POWER ? real_power(a->real, (int32_t)b->integer)
                                      : real_result(op, a->real, b->real));
    if (expr->type->kind != TYPE_FIXED || op == TOKEN_PLUS || op == TOKEN_MINUS)
        return fold_integers(checker, expr);

    /* The machine cuts a fixed-point product or quotient; only a `con` has it rounded. */
    double scale = expr->type->scale;
    if (!checker->must_fold)
        return expr;
    return rounded(checker, expr,
                   real_result(op, (double)a->integer * scale, (double)b->integer * scale) / scale);
}

static Expr *to_string(Checker *checker, const Expr *expr)
{
    const Expr *value = expr->left;
    char text[NUMBER_TEXT_MAX];
    size_t length = value->kind == EXPR_REAL ? number_format_real(text, value->real, 'e')
                                             : number_format_integer(text, value->integer);
    return typed_string(checker, name_intern(checker->compiler, text, length), expr->span);
}

static Expr *rescale(Checker *checker, const Expr *expr)
{
    int64_t value = expr->left->integer;
    double factor = type_scale(expr->left->type) / type_scale(expr->type);
    int shift;
    if (!fixed_shift(factor, &shift))
        return rounded(checker, expr, (double)value * factor);
    return integer(checker, expr,
                   shift < 0 ? value >> -shift : (int64_t)((uint64_t)value << shift));
}

Expr *fold_cast(Checker *checker, Expr *expr)
{
    const Expr *value = expr->left;
    TypeKind from = value->type->kind, to = expr->type->kind;
    if (!may_fold(checker, expr) || from == TYPE_ARRAY || to == TYPE_ARRAY)
        return expr;
    if (to == TYPE_STRING)
        return to_string(checker, expr);
    if (from == TYPE_STRING) {
        Text text = text_of(value);
        return to == TYPE_REAL
                   ? real(checker, expr, number_read_real(text.bytes, text.length))
                   : integer(checker, expr, number_read_integer(text.bytes, text.length));
    }
    if (from == TYPE_REAL)
        return rounded(checker, expr, value->real * (1 / type_scale(expr->type)));
    if (to == TYPE_REAL)
        return real(checker, expr, (double)value->integer * type_scale(value->type));
    return from == TYPE_FIXED || to == TYPE_FIXED ? rescale(checker, expr)
                                                  : integer(checker, expr, value->integer);
}
