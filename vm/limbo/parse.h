/* The parser: tokens to a tree, by recursive descent. */
#pragma once

#include "limbo/tree.h"

/* Parses a file and those that it includes. */
Program *parse_program(Compiler *compiler, const char *path, const char *text, size_t length);

/* The rest is for the parser's own files. */

typedef struct Parser {
    Compiler *compiler;
    Program *program;
    Lexer lexer;
    Token token, next;
    TextPosition previous_end;
    bool confused; /* since a syntax error; no more are reported until parse_recover */
    unsigned include_depth;
} Parser;

static inline bool parse_at(const Parser *parser, TokenKind kind)
{
    return parser->token.kind == kind;
}

void parse_advance(Parser *parser);
bool parse_accept(Parser *parser, TokenKind kind);
void parse_expect(Parser *parser, TokenKind kind);
/* Reports that the current token is not what the grammar wants. */
void parse_expected(Parser *parser, const char *wanted);
/* After a syntax error, skips to where the next statement or declaration may begin. */
void parse_recover(Parser *parser);
/* Whether a list in braces goes on. */
bool parse_before_brace(const Parser *parser);
Name *parse_name(Parser *parser);
/* From `start` to the end of the last token taken. */
CodeSpan parse_span(const Parser *parser, TextPosition start);
Expr *parse_node(Parser *parser, ExprKind kind, TextPosition start, Expr *left, Expr *right);

Expr *parse_expression(Parser *parser);
Expr *parse_name_node(Parser *parser);
bool parse_at_default(const Parser *parser);
bool parse_at_more_labels(const Parser *parser);
ExprList parse_labels(Parser *parser, Expr *first);

Expr *parse_type(Parser *parser);
Expr *parse_type_head(Parser *parser);
bool parse_at_basic_type(const Parser *parser);
DeclList parse_names(Parser *parser, DeclKind kind);
DeclList parse_type_parameters(Parser *parser);
Prototype *parse_prototype(Parser *parser, DeclList type_parameters);

Stmt *parse_new_statement(Parser *parser, StmtKind kind);
Stmt *parse_block(Parser *parser);
bool parse_at_declaration(const Parser *parser);
Stmt *parse_declaration(Parser *parser);
void parse_include(Parser *parser, StmtList *list, void (*parse_one)(Parser *, StmtList *));
