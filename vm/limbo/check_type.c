/* From the syntax of a type to the type. */
#include "limbo/check.h"

#include <math.h>

static Type *failed(Checker *checker)
{
    return basic(checker, TYPE_ERROR);
}

Type *require_data_type(Checker *checker, Type *type, CodeSpan span)
{
    const char *fault = type_is_tagged(type)          ? "has a pick, so it can be used only by ref"
                        : type->kind == TYPE_FUNCTION ? "is a function type; data needs ref fn"
                                                      : NULL;
    if (!fault)
        return type;
    return check_fail(checker, span, "%s %s", type_text(checker->compiler, type), fault)->type;
}

Type *check_data_type(Checker *checker, const Expr *syntax)
{
    return require_data_type(checker, check_type(checker, syntax), syntax->span);
}

static Type *type_named_by(Checker *checker, const Decl *decl, CodeSpan span)
{
    if (decl && decl->kind == DECL_IMPORT)
        decl = decl->target;
    if (!decl || decl->type->kind == TYPE_ERROR)
        return failed(checker);
    if (decl->kind >= DECL_ALIAS && decl->kind <= DECL_TYPE_PARAMETER)
        return decl->type;
    return check_fail(checker, span, "%s is not a type", decl->name->text)->type;
}

/* On the left of "->", a variable stands for its type. */
static Type *check_module_member(Checker *checker, const Expr *syntax)
{
    if (syntax->right->kind != EXPR_NAME) {
        /* A type argument in an expression is parsed as one, with "A.B" in "m->A.B" together. */
        const Expr *named = check_arrow(checker, syntax);
        return named->kind == EXPR_TYPE || is_failed(named)
                   ? named->type
                   : check_fail(checker, syntax->span, "expected a type")->type;
    }
    const Expr *left = syntax->left;
    Type *module = left->kind == EXPR_NAME ? scope_resolve(checker, left, true)->type
                                           : check_type(checker, left);
    if (module->kind == TYPE_ERROR)
        return module;
    if (module->kind != TYPE_MODULE)
        return check_fail(checker, left->span, "%s is not a module",
                          type_text(checker->compiler, module))
            ->type;
    const Expr *name = syntax->right;
    return type_named_by(checker, scope_member(checker, module->decl, name->name, name->span),
                         name->span);
}

static Type *check_variant(Checker *checker, const Expr *syntax)
{
    Type *adt = check_type(checker, syntax->left);
    if (adt->kind == TYPE_ERROR)
        return adt;
    const Decl *tag =
        adt->kind == TYPE_ADT ? decl_member(checker->compiler, adt->decl, syntax->name) : NULL;
    if (tag && tag->kind == DECL_TAG)
        return type_variant(checker->compiler, adt, tag->target);
    return check_fail(checker, syntax->span, "%s has no tag %s", type_text(checker->compiler, adt),
                      syntax->name->text)
        ->type;
}

Type *check_instance(Checker *checker, Type *generic, const Expr *syntax)
{
    Compiler *compiler = checker->compiler;
    if (generic->kind == TYPE_ERROR)
        return generic;
    Type *adt = type_without_tag(generic);
    size_t count = adt->kind == TYPE_ADT ? adt->decl->members->type_parameters.count : 0;
    if (count != syntax->items.count)
        return check_fail(checker, syntax->span, "%s takes %zu type arguments, not %zu",
                          type_text(compiler, adt), count, syntax->items.count)
            ->type;
    Type **arguments = ALLOCATE_ARRAY(compiler, Type *, count);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = check_type(checker, syntax->items.at[i]);
        if (arguments[i]->kind == TYPE_ERROR)
            return arguments[i];
        if (!type_is_pointer(arguments[i]))
            return check_fail(checker, syntax->items.at[i]->span,
                              "a type argument must be a reference type or string, not %s",
                              type_text(compiler, arguments[i]))
                ->type;
    }
    Type *instance = type_instance(compiler, adt->decl, arguments);
    return generic == adt ? instance : type_variant(compiler, instance, generic->decl);
}

/* Bits that the range leaves over make the scale finer. */
static Type *check_fixed(Checker *checker, const Expr *syntax)
{
    Type *real = basic(checker, TYPE_REAL);
    const Expr *scale = check_constant(checker, syntax->left, real, "a fixed-point scale");
    const Expr *most =
        syntax->right ? check_constant(checker, syntax->right, real, "a fixed-point range") : scale;
    if (is_failed(scale) || is_failed(most))
        return failed(checker);
    if (!(scale->real >= 1e-100 && scale->real <= 1e100 && most->real > 0))
        return check_fail(
                   checker, syntax->span,
                   "a fixed-point type needs a scale from 1e-100 to 1e100, and a range above 0")
            ->type;
    if (!syntax->right)
        return type_fixed(checker->compiler, scale->real);
    double units = floor(most->real / scale->real + 0.5);
    if (units < 1 || units > INT32_MAX)
        return check_fail(checker, syntax->span, "this range and scale do not fit in an int")->type;
    int spare_bits = __builtin_clz((uint32_t)units) - 1;
    return type_fixed(checker->compiler, ldexp(scale->real, -spare_bits));
}

static void check_parameter_marks(Checker *checker, const Prototype *prototype,
                                  const TypeList *types, CodeSpan span)
{
    for (size_t i = 1; i < types->count; i++)
        if (prototype->parameters.at[i]->is_self)
            check_fail(checker, prototype->parameters.at[i]->span,
                       "only the first parameter can be self");
    if (prototype->variadic && (types->count == 0 || VEC_LAST(types)->kind != TYPE_STRING))
        check_fail(checker, span, "the parameter * must follow a string, which is its format");
    VEC_EACH (name, &prototype->raises) {
        const Decl *decl = scope_resolve(checker, *name, false);
        if (decl->type->kind != TYPE_EXCEPTION && decl->type->kind != TYPE_ERROR)
            check_fail(checker, (*name)->span, "%s is not an exception", decl->name->text);
    }
}

/* A parameter that has the name of one of the enclosing adt's is that one. */
static Decl *open_type_parameters(Checker *checker, const DeclList *parameters, CodeSpan span)
{
    Decl *scope = decl_new(checker->compiler, DECL_SCOPE, NULL, span);
    scope->owner = checker->owner;
    VEC_EACH (parameter, parameters) {
        const Decl *outer = scope_find(checker, (*parameter)->name, true);
        if (outer && outer->kind == DECL_TYPE_PARAMETER && outer->owner &&
            outer->owner->kind == DECL_ADT)
            (*parameter)->type = outer->type;
        decl_add_member(checker->compiler, scope, *parameter);
    }
    VEC_EACH (parameter, parameters) {
        check_resolve(checker, *parameter);
        check_resolve_members(checker, *parameter);
    }
    return scope;
}

Type *check_prototype(Checker *checker, const Prototype *prototype, CodeSpan span)
{
    Decl *owner = checker->owner;
    if (prototype->type_parameters.count > 0)
        checker->owner = open_type_parameters(checker, &prototype->type_parameters, span);
    TypeList types = {0};
    VEC_EACH (parameter, &prototype->parameters)
        APPEND(checker->compiler, &types, check_data_type(checker, (*parameter)->syntax));
    Type *result =
        prototype->result ? check_data_type(checker, prototype->result) : basic(checker, TYPE_NONE);
    check_parameter_marks(checker, prototype, &types, span);
    checker->owner = owner;
    return type_function(checker->compiler, prototype, &types, result);
}

static Type *check_ref_type(Checker *checker, const Expr *syntax)
{
    Type *target = check_type(checker, syntax->left);
    if (type_is_aggregate(target) || target->kind == TYPE_FUNCTION || target->kind == TYPE_ERROR)
        return type_of(checker->compiler, TYPE_REF, target);
    return check_fail(checker, syntax->span, "ref needs an adt, a tuple or a function, not %s",
                      type_text(checker->compiler, target))
        ->type;
}

static Type *check_tuple_type(Checker *checker, const Expr *syntax)
{
    TypeList items = {0};
    VEC_EACH (item, &syntax->items)
        APPEND(checker->compiler, &items, check_data_type(checker, *item));
    return type_tuple(checker->compiler, &items);
}

static TypeKind kind_of_keyword(TokenKind keyword)
{
    static const TypeKind kinds[TOKEN_KIND_COUNT] = {
        [TOKEN_BYTE] = TYPE_BYTE, [TOKEN_INT] = TYPE_INT,       [TOKEN_BIG] = TYPE_BIG,
        [TOKEN_REAL] = TYPE_REAL, [TOKEN_STRING] = TYPE_STRING, [TOKEN_ARRAY] = TYPE_ARRAY,
        [TOKEN_LIST] = TYPE_LIST, [TOKEN_CHAN] = TYPE_CHAN};
    return kinds[keyword];
}

static Type *resolve_type(Checker *checker, const Expr *syntax)
{
    switch (syntax->kind) {
    case EXPR_NAME:
        return type_named_by(checker, scope_resolve(checker, syntax, true), syntax->span);
    case EXPR_BASIC_TYPE:
        return basic(checker, kind_of_keyword(syntax->op));
    case EXPR_CONTAINER:
        return type_of(checker->compiler, kind_of_keyword(syntax->op),
                       check_data_type(checker, syntax->left));
    case EXPR_CHANNEL:
        return type_of(checker->compiler, TYPE_CHAN, check_data_type(checker, syntax->right));
    case EXPR_ARROW:
        return check_module_member(checker, syntax);
    case EXPR_DOT:
        return check_variant(checker, syntax);
    case EXPR_INSTANCE:
        return check_instance(checker, check_type(checker, syntax->left), syntax);
    case EXPR_TUPLE:
        return check_tuple_type(checker, syntax);
    case EXPR_FIXED_TYPE:
        return check_fixed(checker, syntax);
    case EXPR_FUNCTION_TYPE:
        return check_prototype(checker, syntax->prototype, syntax->span);
    default:
        if (syntax->kind == EXPR_UNARY && syntax->op == TOKEN_REF)
            return check_ref_type(checker, syntax);
        return check_fail(checker, syntax->span, "expected a type")->type;
    }
}

Type *check_type(Checker *checker, const Expr *syntax)
{
    compiler_enter(checker->compiler, syntax->span.start);
    Type *type = resolve_type(checker, syntax);
    compiler_leave(checker->compiler);
    return type;
}
