/* Tokens, syntax errors, included files, and the top level of a program. */
#include "limbo/parse.h"

void parse_advance(Parser *parser)
{
    parser->previous_end = parser->token.span.end;
    parser->token = parser->next;
    parser->confused |= parser->lexer.lost_place;
    parser->lexer.lost_place = false;
    lex_next(&parser->lexer, &parser->next);
}

bool parse_accept(Parser *parser, TokenKind kind)
{
    if (!parse_at(parser, kind))
        return false;
    parse_advance(parser);
    return true;
}

static const char *describe(Parser *parser, TokenKind kind)
{
    if (kind <= TOKEN_STRING_LITERAL || kind == TOKEN_UPDATE)
        return token_table[kind].text;
    return name_printf(parser->compiler, "'%s'", token_table[kind].text)->text;
}

static void report_expected(Parser *parser, TextPosition at, const char *wanted)
{
    if (!parser->confused)
        compiler_error(parser->compiler, at, "expected %s before %s", wanted,
                       parse_at(parser, TOKEN_NAME) ? parser->token.name->text
                                                    : describe(parser, parser->token.kind));
    parser->confused = true;
}

void parse_expected(Parser *parser, const char *wanted)
{
    bool at_end = parse_at(parser, TOKEN_END);
    report_expected(parser, at_end ? parser->previous_end : parser->token.span.start, wanted);
}

void parse_expect(Parser *parser, TokenKind kind)
{
    if (parser->confused || parse_accept(parser, kind))
        return;
    report_expected(parser, parser->previous_end, describe(parser, kind));
    /* A semicolon missing from the end of a line leaves no doubt where the next statement is. */
    if (kind == TOKEN_SEMICOLON && parser->token.span.start.line != parser->previous_end.line)
        parser->confused = false;
}

void parse_recover(Parser *parser)
{
    for (unsigned open = 0; parser->confused && !parse_at(parser, TOKEN_END);) {
        TokenKind kind = parser->token.kind;
        if (kind == TOKEN_CLOSE_BRACE && open == 0) {
            parser->confused = false;
            return;
        }
        open += (kind == TOKEN_OPEN_BRACE) - (kind == TOKEN_CLOSE_BRACE);
        parse_advance(parser);
        bool statement_ends = kind == TOKEN_SEMICOLON || kind == TOKEN_CLOSE_BRACE;
        bool line_ends = parser->token.span.start.line != parser->previous_end.line;
        if (open == 0 && statement_ends && line_ends && !parse_at(parser, TOKEN_ELSE))
            parser->confused = false;
    }
}

bool parse_before_brace(const Parser *parser)
{
    return !parser->confused && !parse_at(parser, TOKEN_CLOSE_BRACE) &&
           !parse_at(parser, TOKEN_END);
}

Name *parse_name(Parser *parser)
{
    Name *name = parser->token.name;
    if (parse_accept(parser, TOKEN_NAME))
        return name;
    parse_expected(parser, "a name");
    return name_intern(parser->compiler, "", 0);
}

CodeSpan parse_span(const Parser *parser, TextPosition start)
{
    return (CodeSpan){start, parser->previous_end};
}

Expr *parse_node(Parser *parser, ExprKind kind, TextPosition start, Expr *left, Expr *right)
{
    Expr *expr = expr_new(parser->compiler, kind, parse_span(parser, start));
    expr->left = left;
    expr->right = right;
    return expr;
}

static void open_file(Parser *parser, const char *path, const char *text, size_t length,
                      TextPosition from)
{
    parser->lexer = lex_open(parser->compiler, path, text, length, from);
    parser->token.span.end = (TextPosition){.file = parser->lexer.file, .line = 1};
    lex_next(&parser->lexer, &parser->next);
    parse_advance(parser);
}

static void parse_to_end(Parser *parser, StmtList *list, void (*parse_one)(Parser *, StmtList *))
{
    while (!parse_at(parser, TOKEN_END)) {
        parse_one(parser, list);
        parse_recover(parser);
        if (parse_at(parser, TOKEN_CLOSE_BRACE)) {
            compiler_error(parser->compiler, parser->token.span.start, "this '}' closes nothing");
            parse_advance(parser);
            parse_accept(parser, TOKEN_SEMICOLON);
        }
    }
}

/* include: "include" string ";" */
void parse_include(Parser *parser, StmtList *list, void (*parse_one)(Parser *, StmtList *))
{
    Compiler *compiler = parser->compiler;
    parse_advance(parser);
    Token file = parser->token;
    parse_expect(parser, TOKEN_STRING_LITERAL);
    parse_expect(parser, TOKEN_SEMICOLON);
    if (parser->confused)
        return;
    if (parser->include_depth == LIMIT_INCLUDE_DEPTH)
        compiler_fatal(compiler, file.span.start, "includes are nested more than %d deep",
                       LIMIT_INCLUDE_DEPTH);

    const IncludeFinder *finder = compiler->options->includes;
    const char *includer = compiler->sources.at[parser->lexer.file].path;
    buffer_clear(&compiler->path);
    buffer_clear(&compiler->text);
    if (!finder ||
        !finder->read(finder, file.name->text, includer, &compiler->path, &compiler->text)) {
        compiler_error(compiler, file.span.start,
                       "cannot find or read the included file \"%s\"; give its folder with -I, or "
                       "Inferno's tree with --root",
                       file.name->text);
        return;
    }
    Parser inner = {compiler, parser->program, .include_depth = parser->include_depth + 1};
    open_file(&inner, buffer_text(&compiler->path), buffer_text(&compiler->text),
              compiler->text.length, file.span.start);
    parse_to_end(&inner, list, parse_one);
}

/* function: [name type-parameters "."] name type-parameters prototype block */
static void parse_function(Parser *parser)
{
    Function *function = ALLOCATE(parser->compiler, Function);
    TextPosition start = parser->token.span.start;
    Name *name = parse_name(parser);
    DeclList type_parameters = parse_type_parameters(parser);
    if (parse_accept(parser, TOKEN_DOT)) {
        function->adt_name = name;
        function->adt_parameters = type_parameters;
        name = parse_name(parser);
        type_parameters = parse_type_parameters(parser);
    }
    function->decl = decl_new(parser->compiler, DECL_FUNCTION, name, parse_span(parser, start));
    function->prototype = parse_prototype(parser, type_parameters);
    function->body = parse_block(parser);
    APPEND(parser->compiler, &parser->program->functions, function);
}

/* top-level: include | declaration | function | expression ";" */
static void parse_top_level(Parser *parser, StmtList *list)
{
    TokenKind next = parser->next.kind;
    if (parse_at(parser, TOKEN_INCLUDE)) {
        parse_include(parser, list, parse_top_level);
    } else if (parse_at_declaration(parser)) {
        APPEND(parser->compiler, list, parse_declaration(parser));
    } else if (parse_at(parser, TOKEN_OPEN_PAREN) || next == TOKEN_ASSIGN ||
               next == TOKEN_DECLARE) {
        Stmt *stmt = parse_new_statement(parser, STMT_EXPRESSION);
        stmt->expr = parse_expression(parser);
        parse_expect(parser, TOKEN_SEMICOLON);
        APPEND(parser->compiler, list, stmt);
    } else if (parse_at(parser, TOKEN_NAME)) {
        parse_function(parser);
    } else {
        parse_expected(parser, "a declaration");
    }
}

/* program: "implement" names ";" {top-level} */
Program *parse_program(Compiler *compiler, const char *path, const char *text, size_t length)
{
    Program *program = ALLOCATE(compiler, Program);
    Parser parser = {.compiler = compiler, .program = program};
    lex_define_keywords(compiler);
    open_file(&parser, path, text, length, (TextPosition){0});
    if (parse_accept(&parser, TOKEN_IMPLEMENT)) {
        program->implemented = parse_names(&parser, DECL_MODULE);
        parse_expect(&parser, TOKEN_SEMICOLON);
        parse_recover(&parser);
    } else {
        compiler_error(compiler, parser.token.span.start,
                       "a program must begin with 'implement' and its module's name");
    }
    parse_to_end(&parser, &program->declarations, parse_top_level);
    return program;
}
