/* Statements. */
#include "limbo/parse.h"

static Stmt *parse_statement(Parser *parser);

Stmt *parse_new_statement(Parser *parser, StmtKind kind)
{
    Stmt *stmt = ALLOCATE(parser->compiler, Stmt);
    stmt->kind = kind;
    stmt->span = parser->token.span;
    return stmt;
}

/* Begins a statement with its keyword. */
static Stmt *take_keyword(Parser *parser, StmtKind kind)
{
    Stmt *stmt = parse_new_statement(parser, kind);
    parse_advance(parser);
    return stmt;
}

/* [expression] closer */
static Expr *parse_optional(Parser *parser, TokenKind closer)
{
    Expr *expr = parse_at(parser, closer) || parser->confused ? NULL : parse_expression(parser);
    parse_expect(parser, closer);
    return expr;
}

static Stmt *expression_statement(Parser *parser, Expr *expr)
{
    Stmt *stmt = parse_new_statement(parser, STMT_EXPRESSION);
    stmt->expr = expr;
    if (expr)
        stmt->span = expr->span;
    parse_expect(parser, TOKEN_SEMICOLON);
    return stmt;
}

/* block-item: include | statement */
static void parse_statement_into(Parser *parser, StmtList *list)
{
    if (parse_at(parser, TOKEN_INCLUDE))
        parse_include(parser, list, parse_statement_into);
    else
        APPEND(parser->compiler, list, parse_statement(parser));
}

/* block: "{" {block-item} "}" */
Stmt *parse_block(Parser *parser)
{
    Stmt *block = parse_new_statement(parser, STMT_BLOCK);
    if (parser->confused || !parse_accept(parser, TOKEN_OPEN_BRACE)) {
        parse_expect(parser, TOKEN_OPEN_BRACE);
        return block;
    }
    for (parse_recover(parser); parse_before_brace(parser); parse_recover(parser))
        parse_statement_into(parser, &block->statements);
    block->span = parser->token.span;
    parse_expect(parser, TOKEN_CLOSE_BRACE);
    return block;
}

static bool at_expression_statement(const Parser *parser)
{
    switch (parser->token.kind) {
    case TOKEN_SEMICOLON:
    case TOKEN_OPEN_BRACE:
    case TOKEN_INCLUDE:
    case TOKEN_IF:
    case TOKEN_FOR:
    case TOKEN_WHILE:
    case TOKEN_DO:
    case TOKEN_CASE:
    case TOKEN_PICK:
    case TOKEN_ALT:
    case TOKEN_BREAK:
    case TOKEN_CONTINUE:
    case TOKEN_RETURN:
    case TOKEN_SPAWN:
    case TOKEN_RAISE:
    case TOKEN_EXIT:
        return false;
    default:
        return !parse_at_declaration(parser);
    }
}

/* arm-item: labels | block-item. Returns the arm that is open after it. */
static Stmt *parse_arm_item(Parser *parser, Stmt *owner, Stmt *arm)
{
    if (arm && !at_expression_statement(parser)) {
        parse_statement_into(parser, &arm->statements);
        return arm;
    }
    TextPosition start = parser->token.span.start;
    Expr *first = parse_at_default(parser) ? NULL : parse_expression(parser);
    if (arm && first && !parse_at_more_labels(parser)) {
        APPEND(parser->compiler, &arm->statements, expression_statement(parser, first));
        return arm;
    }
    arm = parse_new_statement(parser, STMT_ARM);
    arm->labels = parse_labels(parser, first);
    arm->span = parse_span(parser, start);
    APPEND(parser->compiler, &owner->statements, arm);
    return arm;
}

/* arms: "{" labels {arm-item} "}" */
static Stmt *parse_arms(Parser *parser, Stmt *stmt)
{
    stmt->span.end = parser->previous_end;
    parse_expect(parser, TOKEN_OPEN_BRACE);
    if (parser->confused)
        return stmt;
    Stmt *arm = NULL;
    do {
        arm = parse_arm_item(parser, stmt, arm);
        parse_recover(parser);
    } while (parse_before_brace(parser));
    parse_expect(parser, TOKEN_CLOSE_BRACE);
    return stmt;
}

static void parse_variable_name(Parser *parser, Stmt *stmt, bool optional)
{
    CodeSpan span = parser->token.span;
    Name *name = optional && !parse_at(parser, TOKEN_NAME) ? NULL : parse_name(parser);
    APPEND(parser->compiler, &stmt->decls, decl_new(parser->compiler, DECL_LOCAL, name, span));
}

/* guarded-block: block ["exception" [name] arms] */
static Stmt *parse_guarded_block(Parser *parser)
{
    Stmt *block = parse_block(parser);
    if (!parse_at(parser, TOKEN_EXCEPTION))
        return block;
    Stmt *stmt = take_keyword(parser, STMT_HANDLER);
    stmt->body = block;
    parse_variable_name(parser, stmt, true);
    return parse_arms(parser, stmt);
}

static void parse_body(Parser *parser, Stmt *stmt)
{
    stmt->span.end = parser->previous_end;
    stmt->body =
        parser->confused ? parse_new_statement(parser, STMT_EXPRESSION) : parse_statement(parser);
}

/* if: "if" "(" expression ")" statement ["else" statement]. A chain of them is no nesting. */
static Stmt *parse_if(Parser *parser)
{
    Stmt *first = NULL, **link = &first;
    do {
        Stmt *stmt = *link = take_keyword(parser, STMT_IF);
        parse_expect(parser, TOKEN_OPEN_PAREN);
        stmt->expr = parse_expression(parser);
        parse_expect(parser, TOKEN_CLOSE_PAREN);
        parse_body(parser, stmt);
        if (parser->confused || !parse_accept(parser, TOKEN_ELSE))
            return first;
        link = &stmt->otherwise;
    } while (parse_at(parser, TOKEN_IF));
    *link = parse_statement(parser);
    return first;
}

/* for: "for" "(" [expression] ";" [expression] ";" [expression] ")" statement */
static Stmt *parse_for(Parser *parser)
{
    Stmt *stmt = take_keyword(parser, STMT_FOR);
    parse_expect(parser, TOKEN_OPEN_PAREN);
    stmt->start = parse_optional(parser, TOKEN_SEMICOLON);
    stmt->expr = parse_optional(parser, TOKEN_SEMICOLON);
    stmt->step = parse_optional(parser, TOKEN_CLOSE_PAREN);
    parse_body(parser, stmt);
    return stmt;
}

/* while: "while" "(" [expression] ")" statement */
static Stmt *parse_while(Parser *parser)
{
    Stmt *stmt = take_keyword(parser, STMT_FOR);
    parse_expect(parser, TOKEN_OPEN_PAREN);
    stmt->expr = parse_optional(parser, TOKEN_CLOSE_PAREN);
    parse_body(parser, stmt);
    return stmt;
}

/* do: "do" statement "while" "(" [expression] ")" ";" */
static Stmt *parse_do(Parser *parser)
{
    Stmt *stmt = take_keyword(parser, STMT_DO);
    parse_body(parser, stmt);
    TextPosition start = parser->token.span.start;
    parse_expect(parser, TOKEN_WHILE);
    parse_expect(parser, TOKEN_OPEN_PAREN);
    stmt->expr = parse_optional(parser, TOKEN_CLOSE_PAREN);
    stmt->span = parse_span(parser, start);
    parse_expect(parser, TOKEN_SEMICOLON);
    return stmt;
}

/* choice: "case" expression arms | "pick" name ":=" expression arms | "alt" arms */
static Stmt *parse_choice(Parser *parser, StmtKind kind)
{
    Stmt *stmt = take_keyword(parser, kind);
    if (kind == STMT_PICK) {
        parse_variable_name(parser, stmt, false);
        parse_expect(parser, TOKEN_DECLARE);
    }
    if (kind != STMT_ALT)
        stmt->expr = parse_expression(parser);
    return parse_arms(parser, stmt);
}

/*
 * simple: ("break" | "continue") [name] ";" | ("return" | "raise") [expression] ";"
 *       | "spawn" expression ";" | "exit" ";"
 */
static Stmt *parse_simple(Parser *parser, StmtKind kind)
{
    Stmt *stmt = take_keyword(parser, kind);
    if (kind == STMT_BREAK || kind == STMT_CONTINUE)
        stmt->label = parse_at(parser, TOKEN_NAME) ? parse_name(parser) : NULL;
    else if (kind == STMT_SPAWN || (kind != STMT_EXIT && !parse_at(parser, TOKEN_SEMICOLON)))
        stmt->expr = parse_expression(parser);
    stmt->span.end = parser->previous_end;
    parse_expect(parser, TOKEN_SEMICOLON);
    return stmt;
}

/* Whether the statement is "name:" and something that can be left by that name. */
static bool at_labelled(const Parser *parser)
{
    if (parser->next.kind != TOKEN_COLON)
        return false;
    /* Only here are three tokens needed, so a copy of the lexer looks at the third. */
    TokenKind kind = lex_peek_word(parser->lexer);
    return kind == TOKEN_FOR || kind == TOKEN_WHILE || kind == TOKEN_DO || kind == TOKEN_CASE ||
           kind == TOKEN_PICK || kind == TOKEN_ALT;
}

/* labelled: name ":" (for | while | do | choice) */
static Stmt *parse_labelled(Parser *parser)
{
    Name *label = parse_name(parser);
    parse_advance(parser);
    Stmt *stmt = parse_statement(parser);
    stmt->label = label;
    return stmt;
}

/*
 * statement: guarded-block | if | for | while | do | choice | simple | labelled | declaration
 *          | [expression] ";"
 */
static Stmt *parse_any_statement(Parser *parser)
{
    switch (parser->token.kind) {
    case TOKEN_OPEN_BRACE:
        return parse_guarded_block(parser);
    case TOKEN_IF:
        return parse_if(parser);
    case TOKEN_FOR:
        return parse_for(parser);
    case TOKEN_WHILE:
        return parse_while(parser);
    case TOKEN_DO:
        return parse_do(parser);
    case TOKEN_CASE:
        return parse_choice(parser, STMT_CASE);
    case TOKEN_PICK:
        return parse_choice(parser, STMT_PICK);
    case TOKEN_ALT:
        return parse_choice(parser, STMT_ALT);
    case TOKEN_BREAK:
        return parse_simple(parser, STMT_BREAK);
    case TOKEN_CONTINUE:
        return parse_simple(parser, STMT_CONTINUE);
    case TOKEN_RETURN:
        return parse_simple(parser, STMT_RETURN);
    case TOKEN_SPAWN:
        return parse_simple(parser, STMT_SPAWN);
    case TOKEN_RAISE:
        return parse_simple(parser, STMT_RAISE);
    case TOKEN_EXIT:
        return parse_simple(parser, STMT_EXIT);
    case TOKEN_SEMICOLON:
        return expression_statement(parser, NULL);
    default:
        if (parse_at_declaration(parser))
            return at_labelled(parser) ? parse_labelled(parser) : parse_declaration(parser);
        return expression_statement(parser, parse_expression(parser));
    }
}

static Stmt *parse_statement(Parser *parser)
{
    compiler_enter(parser->compiler, parser->token.span.start);
    Stmt *stmt = parse_any_statement(parser);
    compiler_leave(parser->compiler);
    return stmt;
}
