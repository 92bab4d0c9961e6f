/* Types and declarations. */
#include "limbo/parse.h"

bool parse_at_basic_type(const Parser *parser)
{
    return parse_at(parser, TOKEN_INT) || parse_at(parser, TOKEN_STRING) ||
           parse_at(parser, TOKEN_BYTE) || parse_at(parser, TOKEN_BIG) ||
           parse_at(parser, TOKEN_REAL);
}

static Decl *parse_new_name(Parser *parser, DeclKind kind)
{
    CodeSpan span = parser->token.span;
    return decl_new(parser->compiler, kind, parse_name(parser), span);
}

/* names: name {"," name} */
DeclList parse_names(Parser *parser, DeclKind kind)
{
    DeclList names = {0};
    do
        APPEND(parser->compiler, &names, parse_new_name(parser, kind));
    while (parse_accept(parser, TOKEN_COMMA));
    return names;
}

/* types: ["cyclic"] type {"," ["cyclic"] type} */
static ExprList parse_types(Parser *parser)
{
    ExprList types = {0};
    do {
        parse_accept(parser, TOKEN_CYCLIC);
        APPEND(parser->compiler, &types, parse_type(parser));
    } while (parse_accept(parser, TOKEN_COMMA));
    return types;
}

/* type-list: "(" types ")" */
static Expr *parse_type_list(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    parse_expect(parser, TOKEN_OPEN_PAREN);
    ExprList types = parse_types(parser);
    parse_expect(parser, TOKEN_CLOSE_PAREN);
    Expr *tuple = parse_node(parser, EXPR_TUPLE, start, NULL, NULL);
    tuple->items = types;
    return tuple;
}

/* type-parameters: ["[" names "]"] */
DeclList parse_type_parameters(Parser *parser)
{
    if (!parse_accept(parser, TOKEN_OPEN_BRACKET))
        return (DeclList){0};
    DeclList parameters = parse_names(parser, DECL_TYPE_PARAMETER);
    VEC_EACH (parameter, &parameters)
        (*parameter)->members = ALLOCATE(parser->compiler, Members);
    parse_expect(parser, TOKEN_CLOSE_BRACKET);
    return parameters;
}

static void add_member(Parser *parser, Decl *owner, Decl *member)
{
    APPEND(parser->compiler, &owner->members->all, member);
    if (!parser->confused)
        decl_add_member(parser->compiler, owner, member);
}

/* Replaces each name with the type parameter that has it. */
static void find_type_parameters(Parser *parser, DeclList *names, const DeclList *parameters)
{
    size_t found = 0;
    VEC_EACH (name, names) {
        size_t i = 0;
        while (i < parameters->count && parameters->at[i]->name != (*name)->name)
            i++;
        if (i < parameters->count)
            names->at[found++] = parameters->at[i];
        else
            compiler_error(parser->compiler, (*name)->span.start, "%s is not a type parameter here",
                           (*name)->name->text);
    }
    names->count = found;
}

/* constraints: ["for" "{" {names "=>" {names ":" type ";"}} "}"] */
static void parse_constraints(Parser *parser, const DeclList *type_parameters)
{
    if (!parse_accept(parser, TOKEN_FOR))
        return;
    parse_expect(parser, TOKEN_OPEN_BRACE);
    DeclList constrained = {0};
    while (parse_before_brace(parser)) {
        DeclList names = parse_names(parser, DECL_FUNCTION);
        if (parse_accept(parser, TOKEN_LABELS)) {
            constrained = names;
            find_type_parameters(parser, &constrained, type_parameters);
            continue;
        }
        parse_expect(parser, constrained.at ? TOKEN_COLON : TOKEN_LABELS);
        Expr *type = parse_type(parser);
        parse_expect(parser, TOKEN_SEMICOLON);
        VEC_EACH (parameter, &constrained) {
            VEC_EACH (name, &names) {
                Decl *function =
                    decl_new(parser->compiler, DECL_FUNCTION, (*name)->name, (*name)->span);
                function->syntax = type;
                add_member(parser, *parameter, function);
            }
        }
    }
    parse_expect(parser, TOKEN_CLOSE_BRACE);
}

/* parameter-group: (name | "nil") {"," (name | "nil")} ":" ["self"] type */
static void parse_parameter_group(Parser *parser, DeclList *parameters)
{
    size_t first = parameters->count;
    do {
        CodeSpan span = parser->token.span;
        Name *name = parse_accept(parser, TOKEN_NIL) ? NULL : parse_name(parser);
        APPEND(parser->compiler, parameters, decl_new(parser->compiler, DECL_LOCAL, name, span));
    } while (parse_accept(parser, TOKEN_COMMA));
    parse_expect(parser, TOKEN_COLON);
    bool is_self = parse_accept(parser, TOKEN_SELF);
    Expr *type = parse_type(parser);
    for (size_t i = first; i < parameters->count; i++) {
        parameters->at[i]->syntax = type;
        parameters->at[i]->is_self = is_self;
    }
}

/* raises: ["raises" (name | "(" name {"," name} ")")] */
static void parse_raises(Parser *parser, ExprList *raises)
{
    if (!parse_accept(parser, TOKEN_RAISES))
        return;
    bool is_list = parse_accept(parser, TOKEN_OPEN_PAREN);
    do
        APPEND(parser->compiler, raises, parse_name_node(parser));
    while (is_list && parse_accept(parser, TOKEN_COMMA));
    if (is_list)
        parse_expect(parser, TOKEN_CLOSE_PAREN);
}

/*
 * prototype:  "(" [parameters] ")" [":" type] constraints raises
 * parameters: "*" | parameter-group ["," parameters]
 */
Prototype *parse_prototype(Parser *parser, DeclList type_parameters)
{
    Prototype *prototype = ALLOCATE(parser->compiler, Prototype);
    prototype->type_parameters = type_parameters;
    parse_expect(parser, TOKEN_OPEN_PAREN);
    for (bool more = !parse_at(parser, TOKEN_CLOSE_PAREN); more && !parser->confused;) {
        prototype->variadic = parse_accept(parser, TOKEN_TIMES);
        if (prototype->variadic)
            break;
        parse_parameter_group(parser, &prototype->parameters);
        more = parse_accept(parser, TOKEN_COMMA);
    }
    parse_expect(parser, TOKEN_CLOSE_PAREN);
    if (parse_accept(parser, TOKEN_COLON))
        prototype->result = parse_type(parser);
    parse_constraints(parser, &prototype->type_parameters);
    parse_raises(parser, &prototype->raises);
    return prototype;
}

/* named-type: (name | type-list) {"->" name | "." name | "[" types "]"} */
static Expr *parse_named_type(Parser *parser)
{
    TextPosition start = parser->token.span.start;
    Expr *type = parse_at(parser, TOKEN_NAME) ? parse_name_node(parser) : parse_type_list(parser);
    if (type->kind == EXPR_TUPLE && type->items.count == 1)
        type = type->items.at[0];
    for (;;) {
        if (parse_accept(parser, TOKEN_ARROW)) {
            type = parse_node(parser, EXPR_ARROW, start, type, parse_name_node(parser));
        } else if (parse_accept(parser, TOKEN_DOT)) {
            Name *name = parse_name(parser);
            type = parse_node(parser, EXPR_DOT, start, type, NULL);
            type->name = name;
        } else if (parse_accept(parser, TOKEN_OPEN_BRACKET)) {
            ExprList arguments = parse_types(parser);
            parse_expect(parser, TOKEN_CLOSE_BRACKET);
            type = parse_node(parser, EXPR_INSTANCE, start, type, NULL);
            type->items = arguments;
        } else {
            return type;
        }
    }
}

/*
 * type-head: basic-type | "ref" type | ("array" | "list" | "chan") "of" type
 *          | "fixed" "(" expression ["," expression] ")" | "fn" type-parameters prototype
 */
Expr *parse_type_head(Parser *parser)
{
    Expr *type = expr_new(parser->compiler, EXPR_BASIC_TYPE, parser->token.span);
    type->op = parser->token.kind;
    if (parse_at_basic_type(parser)) {
        parse_advance(parser);
    } else if (parse_accept(parser, TOKEN_REF)) {
        type->kind = EXPR_UNARY;
        type->left = parse_type(parser);
    } else if (parse_accept(parser, TOKEN_ARRAY) || parse_accept(parser, TOKEN_LIST) ||
               parse_accept(parser, TOKEN_CHAN)) {
        type->kind = EXPR_CONTAINER;
        parse_expect(parser, TOKEN_OF);
        type->left = parse_type(parser);
    } else if (parse_accept(parser, TOKEN_FIXED)) {
        type->kind = EXPR_FIXED_TYPE;
        parse_expect(parser, TOKEN_OPEN_PAREN);
        type->left = parse_expression(parser);
        if (parse_accept(parser, TOKEN_COMMA))
            type->right = parse_expression(parser);
        parse_expect(parser, TOKEN_CLOSE_PAREN);
    } else if (parse_accept(parser, TOKEN_FN)) {
        type->kind = EXPR_FUNCTION_TYPE;
        type->prototype = parse_prototype(parser, parse_type_parameters(parser));
    } else {
        parse_expected(parser, "a type");
    }
    type->span.end = parser->previous_end;
    return type;
}

/* type: named-type | type-head */
Expr *parse_type(Parser *parser)
{
    compiler_enter(parser->compiler, parser->token.span.start);
    Expr *type = parse_at(parser, TOKEN_NAME) || parse_at(parser, TOKEN_OPEN_PAREN)
                     ? parse_named_type(parser)
                     : parse_type_head(parser);
    compiler_leave(parser->compiler);
    return type;
}

bool parse_at_declaration(const Parser *parser)
{
    return parse_at(parser, TOKEN_NAME) &&
           (parser->next.kind == TOKEN_COLON || parser->next.kind == TOKEN_COMMA);
}

/* Which declarations may stand in an adt, a variant or a module. */
static bool may_contain(DeclKind owner, DeclKind member)
{
    if (owner == DECL_MODULE)
        return member != DECL_IMPORT && member != DECL_MODULE;
    return member == DECL_GLOBAL || (owner == DECL_ADT && member == DECL_CONSTANT);
}

/* member: declaration */
static void parse_member(Parser *parser, Decl *owner)
{
    Stmt *declaration = parse_declaration(parser);
    if (!may_contain(owner->kind, declaration->decls.at[0]->kind))
        compiler_error(parser->compiler, declaration->span.start,
                       "this kind of declaration cannot stand in %s",
                       owner->kind == DECL_MODULE ? "a module" : "an adt");
    if (declaration->expr)
        compiler_error(parser->compiler, declaration->expr->span.start,
                       "a member cannot have an initial value");
    VEC_EACH (member, &declaration->decls) {
        if ((*member)->kind == DECL_GLOBAL && owner->kind != DECL_MODULE)
            (*member)->kind = DECL_FIELD;
        (*member)->follows_pick = owner->members->tags.count > 0;
        add_member(parser, owner, *member);
    }
    parse_recover(parser);
}

/* tags: name {"or" name} "=>" */
static Decl *parse_tags(Parser *parser, Decl *adt)
{
    Decl *variant = decl_new(parser->compiler, DECL_VARIANT, NULL, parser->token.span);
    variant->owner = adt;
    variant->members = ALLOCATE(parser->compiler, Members);
    do {
        Decl *tag = parse_new_name(parser, DECL_TAG);
        tag->target = variant;
        tag->index = (uint32_t)adt->members->tags.count;
        APPEND(parser->compiler, &adt->members->tags, tag);
        decl_add_member(parser->compiler, adt, tag);
        if (!variant->name)
            variant->name = tag->name;
    } while (parse_accept(parser, TOKEN_OR));
    parse_expect(parser, TOKEN_LABELS);
    return variant;
}

/* variants: "pick" "{" tags {member} {tags {member}} "}" */
static void parse_variants(Parser *parser, Decl *adt)
{
    if (adt->members->tags.count)
        compiler_error(parser->compiler, parser->token.span.start, "an adt can have only one pick");
    parse_advance(parser);
    parse_expect(parser, TOKEN_OPEN_BRACE);
    Decl *variant = parse_tags(parser, adt);
    while (parse_before_brace(parser)) {
        if (parse_at_declaration(parser))
            parse_member(parser, variant);
        else
            variant = parse_tags(parser, adt);
    }
    parse_recover(parser);
    parse_expect(parser, TOKEN_CLOSE_BRACE);
}

/*
 * adt:    "adt" type-parameters constraints "{" {member | variants} "}" constraints
 * module: "module" "{" {member} "}"
 */
static void parse_members(Parser *parser, Decl *owner)
{
    compiler_enter(parser->compiler, owner->span.start);
    owner->members = ALLOCATE(parser->compiler, Members);
    DeclList *type_parameters = &owner->members->type_parameters;
    if (owner->kind == DECL_ADT)
        *type_parameters = parse_type_parameters(parser);
    VEC_EACH (parameter, type_parameters)
        decl_add_member(parser->compiler, owner, *parameter);
    parse_constraints(parser, type_parameters);
    parse_expect(parser, TOKEN_OPEN_BRACE);
    while (parse_before_brace(parser)) {
        if (owner->kind == DECL_ADT && parse_at(parser, TOKEN_PICK))
            parse_variants(parser, owner);
        else
            parse_member(parser, owner);
    }
    parse_expect(parser, TOKEN_CLOSE_BRACE);
    parse_constraints(parser, type_parameters);
    compiler_leave(parser->compiler);
}

/*
 * definition: "con" expression | "import" expression | "type" type | "exception" [type-list]
 *           | adt | module | ["cyclic"] type
 */
static void parse_definition(Parser *parser, Decl *decl)
{
    if (parse_accept(parser, TOKEN_CON)) {
        decl->kind = DECL_CONSTANT;
        decl->syntax = parse_expression(parser);
    } else if (parse_accept(parser, TOKEN_IMPORT)) {
        decl->kind = DECL_IMPORT;
        decl->syntax = parse_expression(parser);
    } else if (parse_accept(parser, TOKEN_TYPE)) {
        decl->kind = DECL_ALIAS;
        decl->syntax = parse_type(parser);
    } else if (parse_accept(parser, TOKEN_EXCEPTION)) {
        decl->kind = DECL_EXCEPTION;
        if (parse_at(parser, TOKEN_OPEN_PAREN))
            decl->syntax = parse_type_list(parser);
    } else if (parse_at(parser, TOKEN_ADT) || parse_at(parser, TOKEN_MODULE)) {
        decl->kind = parse_at(parser, TOKEN_ADT) ? DECL_ADT : DECL_MODULE;
        parse_advance(parser);
        parse_members(parser, decl);
    } else {
        decl->is_cyclic = parse_accept(parser, TOKEN_CYCLIC);
        decl->syntax = parse_type(parser);
    }
}

/*
 * declaration: names ":" definition ["=" expression] ";"
 *
 * Variables come out as DECL_GLOBAL, until their place says otherwise.
 */
Stmt *parse_declaration(Parser *parser)
{
    Stmt *stmt = parse_new_statement(parser, STMT_DECLARATION);
    stmt->decls = parse_names(parser, DECL_GLOBAL);
    parse_expect(parser, TOKEN_COLON);
    Decl *first = stmt->decls.at[0];
    parse_definition(parser, first);
    for (uint32_t i = 1; i < stmt->decls.count; i++) {
        Decl *decl = stmt->decls.at[i];
        decl->index = i;
        decl->is_cyclic = first->is_cyclic;
        decl->kind = first->members ? DECL_ALIAS : first->kind;
        decl->target = first->members ? first : NULL;
        decl->syntax = first->syntax;
    }
    if (first->kind == DECL_GLOBAL && parse_accept(parser, TOKEN_ASSIGN))
        stmt->expr = parse_expression(parser);
    stmt->span.end = parser->previous_end;
    parse_expect(parser, TOKEN_SEMICOLON);
    return stmt;
}
