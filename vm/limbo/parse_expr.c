/* Expressions. */
#include "limbo/parse.h"

enum { ANY_PRECEDENCE = 1 };

static Expr *parse_unary(Parser *parser);
static Expr *parse_binary(Parser *parser, unsigned least);

Expr *parse_name_node(Parser *parser)
{
    Expr *expr = expr_new(parser->compiler, EXPR_NAME, parser->token.span);
    expr->name = parse_name(parser);
    return expr;
}

/* expressions: expression {"," expression} */
static ExprList parse_expressions(Parser *parser, TokenKind closer)
{
    ExprList list = {0};
    do
        APPEND(parser->compiler, &list, parse_expression(parser));
    while (parse_accept(parser, TOKEN_COMMA) &&
           !(closer == TOKEN_CLOSE_BRACE && parse_at(parser, closer)));
    parse_expect(parser, closer);
    return list;
}

static Expr *with_items(Parser *parser, ExprKind kind, TextPosition start, Expr *left,
                        ExprList items)
{
    Expr *expr = parse_node(parser, kind, start, left, NULL);
    expr->items = items;
    return expr;
}

/* primary: name | "nil" | number | character | string | "(" expressions ")" */
static Expr *parse_primary(Parser *parser)
{
    Token token = parser->token;
    if (token.kind == TOKEN_NAME)
        return parse_name_node(parser);
    if (parse_accept(parser, TOKEN_OPEN_PAREN)) {
        ExprList items = parse_expressions(parser, TOKEN_CLOSE_PAREN);
        return items.count == 1 ? items.at[0]
                                : with_items(parser, EXPR_TUPLE, token.span.start, NULL, items);
    }
    Expr *expr = expr_new(parser->compiler, EXPR_NIL, token.span);
    if (parse_accept(parser, TOKEN_INTEGER_LITERAL)) {
        expr->kind = EXPR_INTEGER;
        expr->integer = token.integer;
    } else if (parse_accept(parser, TOKEN_REAL_LITERAL)) {
        expr->kind = EXPR_REAL;
        expr->real = token.real;
    } else if (parse_accept(parser, TOKEN_STRING_LITERAL)) {
        expr->kind = EXPR_STRING;
        expr->text = (Text){token.name->text, token.name->length};
    } else if (!parse_accept(parser, TOKEN_NIL)) {
        parse_expected(parser, "an expression");
    }
    return expr;
}

/* selections: {"." name} */
static Expr *parse_selections(Parser *parser, Expr *expr)
{
    while (parse_accept(parser, TOKEN_DOT)) {
        Name *name = parse_name(parser);
        expr = parse_node(parser, EXPR_DOT, expr->span.start, expr, NULL);
        expr->name = name;
    }
    return expr;
}

/* subscript: "[" expressions "]" | "[" [expression] ":" [expression] "]" */
static Expr *parse_subscript(Parser *parser, Expr *left)
{
    ExprKind kind = EXPR_INSTANCE;
    ExprList items = {0};
    APPEND(parser->compiler, &items,
           parse_at(parser, TOKEN_COLON) ? NULL : parse_expression(parser));
    if (parse_accept(parser, TOKEN_COLON)) {
        kind = EXPR_SLICE;
        APPEND(parser->compiler, &items,
               parse_at(parser, TOKEN_CLOSE_BRACKET) ? NULL : parse_expression(parser));
    } else {
        while (parse_accept(parser, TOKEN_COMMA))
            APPEND(parser->compiler, &items, parse_expression(parser));
    }
    parse_expect(parser, TOKEN_CLOSE_BRACKET);
    return with_items(parser, kind, left->span.start, left, items);
}

/* term: primary {"." name | "->" primary selections | "(" [expressions] ")" | subscript | step} */
static Expr *parse_term(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    Expr *expr = parse_primary(parser);
    while (!parser->confused) {
        expr = parse_selections(parser, expr);
        TokenKind kind = parser->token.kind;
        if (parse_accept(parser, TOKEN_OPEN_PAREN)) {
            ExprList arguments = {0};
            if (!parse_accept(parser, TOKEN_CLOSE_PAREN))
                arguments = parse_expressions(parser, TOKEN_CLOSE_PAREN);
            expr = with_items(parser, EXPR_CALL, start, expr, arguments);
        } else if (parse_accept(parser, TOKEN_OPEN_BRACKET)) {
            expr = parse_subscript(parser, expr);
        } else if (parse_accept(parser, TOKEN_ARROW)) {
            Expr *member = parse_selections(parser, parse_primary(parser));
            expr = parse_node(parser, EXPR_ARROW, start, expr, member);
        } else if (parse_accept(parser, TOKEN_INCREMENT) || parse_accept(parser, TOKEN_DECREMENT)) {
            expr = parse_node(parser, EXPR_POSTFIX, start, expr, NULL);
            expr->op = kind;
        } else {
            break;
        }
    }
    return expr;
}

bool parse_at_default(const Parser *parser)
{
    return parse_at(parser, TOKEN_TIMES) &&
           (parser->next.kind == TOKEN_LABELS || parser->next.kind == TOKEN_OR);
}

bool parse_at_more_labels(const Parser *parser)
{
    return parse_at(parser, TOKEN_LABELS) || parse_at(parser, TOKEN_OR) ||
           parse_at(parser, TOKEN_TO);
}

/* label: "*" | expression ["to" expression] */
static Expr *parse_label(Parser *parser, Expr *first)
{
    TextPosition start = first ? first->span.start : parser->token.span.start;
    if (!first && parse_at_default(parser)) {
        parse_advance(parser);
        return parse_node(parser, EXPR_DEFAULT, start, NULL, NULL);
    }
    if (!first)
        first = parse_expression(parser);
    if (!parse_accept(parser, TOKEN_TO))
        return first;
    return parse_node(parser, EXPR_RANGE, start, first, parse_expression(parser));
}

/*
 * labels: label {"or" label} "=>"
 *
 * Only what follows its first expression shows that a label has begun, so that may be given.
 */
ExprList parse_labels(Parser *parser, Expr *first)
{
    ExprList labels = {0};
    APPEND(parser->compiler, &labels, parse_label(parser, first));
    while (parse_accept(parser, TOKEN_OR))
        APPEND(parser->compiler, &labels, parse_label(parser, NULL));
    parse_expect(parser, TOKEN_LABELS);
    return labels;
}

/* element: [labels] expression */
static Expr *parse_element(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    Expr *value = parse_at_default(parser) ? NULL : parse_expression(parser);
    ExprList labels = {0};
    if (!value || parse_at_more_labels(parser)) {
        labels = parse_labels(parser, value);
        value = parse_expression(parser);
    }
    return with_items(parser, EXPR_ELEMENT, start, value, labels);
}

/* new-array: "array" "[" [expression] "]" "of" (type | "{" element {"," element} [","] "}") */
static Expr *parse_new_array(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    parse_advance(parser);
    parse_advance(parser);
    Expr *size = parse_at(parser, TOKEN_CLOSE_BRACKET) ? NULL : parse_expression(parser);
    parse_expect(parser, TOKEN_CLOSE_BRACKET);
    parse_expect(parser, TOKEN_OF);
    if (size && !parse_at(parser, TOKEN_OPEN_BRACE))
        return parse_node(parser, EXPR_ARRAY, start, size, parse_type(parser));

    ExprList elements = {0};
    parse_expect(parser, TOKEN_OPEN_BRACE);
    do
        APPEND(parser->compiler, &elements, parse_element(parser));
    while (parse_accept(parser, TOKEN_COMMA) && !parse_at(parser, TOKEN_CLOSE_BRACE));
    parse_expect(parser, TOKEN_CLOSE_BRACE);
    return with_items(parser, EXPR_ARRAY, start, size, elements);
}

/* new-list: "list" "of" ("{" expressions [","] "}" | type), the last only as a type argument */
static Expr *parse_new_list(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    parse_advance(parser);
    parse_expect(parser, TOKEN_OF);
    if (!parse_accept(parser, TOKEN_OPEN_BRACE)) {
        Expr *type = parse_node(parser, EXPR_CONTAINER, start, parse_type(parser), NULL);
        type->op = TOKEN_LIST;
        return type;
    }
    ExprList items = parse_expressions(parser, TOKEN_CLOSE_BRACE);
    Expr *list = with_items(parser, EXPR_LIST, start, NULL, items);
    list->right = expr_new(parser->compiler, EXPR_NIL, list->span);
    return list;
}

/* new-channel: "chan" ["[" expression "]"] "of" type */
static Expr *parse_new_channel(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    parse_advance(parser);
    Expr *size = NULL;
    if (parse_accept(parser, TOKEN_OPEN_BRACKET)) {
        size = parse_expression(parser);
        parse_expect(parser, TOKEN_CLOSE_BRACKET);
    }
    parse_expect(parser, TOKEN_OF);
    return parse_node(parser, EXPR_CHANNEL, start, size, parse_type(parser));
}

/* cast: (type-head | name) unary. With no operand, it is a type argument. */
static Expr *parse_cast(Parser *parser)
{
    Expr *type = parse_at(parser, TOKEN_NAME) ? parse_name_node(parser) : parse_type_head(parser);
    if (parse_at(parser, TOKEN_CLOSE_BRACKET) || parse_at(parser, TOKEN_COMMA) ||
        parse_at(parser, TOKEN_CLOSE_PAREN))
        return type;
    return parse_node(parser, EXPR_CAST, type->span.start, parse_unary(parser), type);
}

/* Whether the current name is a type that converts what follows it on its line. */
static bool at_named_cast(const Parser *parser)
{
    switch (parser->next.kind) {
    case TOKEN_NAME:
    case TOKEN_INTEGER_LITERAL:
    case TOKEN_REAL_LITERAL:
    case TOKEN_STRING_LITERAL:
    case TOKEN_NIL:
    case TOKEN_NOT:
    case TOKEN_COMPLEMENT:
    case TOKEN_HD:
    case TOKEN_TL:
    case TOKEN_LEN:
    case TOKEN_TAGOF:
    case TOKEN_REF:
    case TOKEN_ARRAY:
    case TOKEN_LIST:
    case TOKEN_INT:
    case TOKEN_BIG:
    case TOKEN_BYTE:
    case TOKEN_REAL:
    case TOKEN_STRING:
        return parser->next.span.start.line == parser->token.span.start.line;
    default:
        return false;
    }
}

/* load: "load" name expression, where the expression is no assignment */
static Expr *parse_load(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    parse_advance(parser);
    Expr *type = parse_name_node(parser);
    return parse_node(parser, EXPR_LOAD, start, parse_binary(parser, ANY_PRECEDENCE + 1), type);
}

/* unary: term | prefix-operator unary | cast | load | new-array | new-list | new-channel */
static Expr *parse_operand(Parser *parser)
{
    TokenKind kind = parser->token.kind;
    TextPosition start = parser->token.span.start;
    switch (kind) {
    case TOKEN_NAME:
        return at_named_cast(parser) ? parse_cast(parser) : parse_term(parser);
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_NOT:
    case TOKEN_COMPLEMENT:
    case TOKEN_TIMES:
    case TOKEN_INCREMENT:
    case TOKEN_DECREMENT:
    case TOKEN_COMMUNICATE:
    case TOKEN_HD:
    case TOKEN_TL:
    case TOKEN_LEN:
    case TOKEN_REF:
    case TOKEN_TAGOF: {
        parse_advance(parser);
        Expr *expr = parse_node(parser, EXPR_UNARY, start, parse_unary(parser), NULL);
        expr->op = kind;
        return expr;
    }
    case TOKEN_ARRAY:
        return parser->next.kind == TOKEN_OPEN_BRACKET ? parse_new_array(parser)
                                                       : parse_cast(parser);
    case TOKEN_LIST:
        return parse_new_list(parser);
    case TOKEN_CHAN:
        return parse_new_channel(parser);
    case TOKEN_LOAD:
        return parse_load(parser);
    case TOKEN_CYCLIC:
        parse_advance(parser);
        return parse_type(parser);
    default:
        return kind == TOKEN_FIXED || parse_at_basic_type(parser) ? parse_cast(parser)
                                                                  : parse_term(parser);
    }
}

static Expr *parse_unary(Parser *parser)
{
    compiler_enter(parser->compiler, parser->token.span.start);
    Expr *expr = parse_operand(parser);
    compiler_leave(parser->compiler);
    return expr;
}

/* conses: operand "::" {operand "::"} operand, kept flat so that its length has no limit */
static Expr *parse_conses(Parser *parser, Expr *head)
{
    TextPosition start = head->span.start;
    ExprList heads = {0};
    do {
        APPEND(parser->compiler, &heads, head);
        head = parse_binary(parser, token_table[TOKEN_CONS].precedence + 1U);
    } while (parse_accept(parser, TOKEN_CONS));
    Expr *list = with_items(parser, EXPR_LIST, start, NULL, heads);
    list->right = head;
    return list;
}

/* operation: binary-operator expression | assignment-operator expression | "<-" ["="] expression */
static Expr *parse_operation(Parser *parser, Expr *left)
{
    TokenKind op = parser->token.kind;
    unsigned least = token_table[op].precedence;
    ExprKind kind = least == ANY_PRECEDENCE ? EXPR_ASSIGN : EXPR_BINARY;
    if (op == TOKEN_UPDATE)
        op = parser->token.operation;
    parse_advance(parser);
    if (op == TOKEN_CONS)
        return parse_conses(parser, left);
    if (op == TOKEN_COMMUNICATE) {
        kind = EXPR_SEND;
        least = parse_accept(parser, TOKEN_ASSIGN) ? ANY_PRECEDENCE : least;
    }
    bool groups_left = kind == EXPR_BINARY && op != TOKEN_POWER;
    Expr *expr =
        parse_node(parser, kind, left->span.start, left, parse_binary(parser, least + groups_left));
    expr->op = op;
    return expr;
}

/* expression: unary {operation}, taking operators of at least this precedence */
static Expr *parse_binary(Parser *parser, unsigned least)
{
    Expr *expr = parse_unary(parser);
    while (token_table[parser->token.kind].precedence >= least && !parser->confused) {
        compiler_enter(parser->compiler, parser->token.span.start);
        expr = parse_operation(parser, expr);
        compiler_leave(parser->compiler);
    }
    return expr;
}

Expr *parse_expression(Parser *parser)
{
    return parse_binary(parser, ANY_PRECEDENCE);
}
