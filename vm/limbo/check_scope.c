/*
 * Scopes. A name points at its innermost declaration, which points at the one that it shadows.
 * The members of adts and modules are not bound so; they are looked up through checker->owner.
 */
#include "base/text.h"
#include "limbo/check.h"

Scope scope_open(Checker *checker, DeclList *variables)
{
    Scope outer = {checker->bound.count, checker->variables, checker->conditional};
    checker->depth++;
    checker->variables = variables;
    checker->conditional = 0;
    return outer;
}

void scope_close(Checker *checker, Scope scope)
{
    while (checker->bound.count > scope.bound_count) {
        Bound bound = VEC_POP(&checker->bound);
        if (bound.decl)
            bound.decl->name->binding = bound.decl->shadowed;
        else
            bound.adt->imported_from = bound.imported_from;
    }
    checker->depth--;
    checker->variables = scope.variables;
    checker->conditional = scope.conditional;
}

void scope_bind(Checker *checker, Decl *decl)
{
    if (!decl->name)
        return;
    const Decl *old = decl->name->binding;
    if (old && old->depth == checker->depth) {
        TextPosition at = old->span.start;
        compiler_error(checker->compiler, decl->span.start, "%s is already declared at %s:%u",
                       decl->name->text, checker->compiler->sources.at[at.file].path,
                       (unsigned)at.line);
        if (old == decl)
            return;
    }
    decl->depth = checker->depth;
    decl->shadowed = decl->name->binding;
    decl->name->binding = decl;
    if (checker->depth > 0)
        APPEND(checker->compiler, &checker->bound, (Bound){.decl = decl});
}

void scope_add_variable(Checker *checker, Decl *variable)
{
    variable->kind = DECL_LOCAL;
    variable->progress = PROGRESS_DONE;
    variable->is_conditional = checker->conditional > 0;
    scope_bind(checker, variable);
    APPEND(checker->compiler, &checker->function->locals, variable);
    if (!variable->target)
        APPEND(checker->compiler, checker->variables, variable);
}

size_t scope_branch_mark(const Checker *checker)
{
    return checker->function ? checker->variables->count : 0;
}

void scope_branch_end(Checker *checker, size_t mark)
{
    for (size_t i = mark; i < scope_branch_mark(checker); i++)
        checker->variables->at[i]->may_be_unset |= checker->variables->at[i]->is_conditional;
}

void scope_import(Checker *checker, const Decl *import)
{
    const Decl *target = import->target;
    if (!target || (target->kind != DECL_ADT && target->kind != DECL_ALIAS) ||
        target->type->kind != TYPE_ADT || import->value->kind == EXPR_TYPE)
        return;
    Decl *adt = target->type->decl;
    APPEND(checker->compiler, &checker->bound, (Bound){NULL, adt, adt->imported_from});
    adt->imported_from = import->value;
}

/* A field or a function may have the name of a type that it uses. */
static bool is_visible(const Decl *member, bool wants_type)
{
    if (member->kind == DECL_FIELD || member->kind == DECL_TAG)
        return false;
    return !wants_type || (member->kind != DECL_FUNCTION && member->kind != DECL_CONSTANT);
}

Decl *scope_find(const Checker *checker, const Name *name, bool wants_type)
{
    for (const Decl *owner = checker->owner; owner; owner = owner->owner) {
        Decl *member = decl_member(checker->compiler, owner, name);
        if (member && is_visible(member, wants_type))
            return member;
    }
    return name->binding;
}

static const char *suggestion(Checker *checker, const NearestName *nearest)
{
    return nearest->best ? name_printf(checker->compiler, "; did you mean %s?", nearest->best)->text
                         : "";
}

Decl *scope_resolve(Checker *checker, const Expr *name, bool wants_type)
{
    Compiler *compiler = checker->compiler;
    Decl *decl = scope_find(checker, name->name, wants_type);
    if (decl) {
        decl->is_used |= !checker->owner;
        check_resolve(checker, decl);
        return decl;
    }
    NearestName nearest = {.wanted = name->name->text};
    VEC_EACH (known, &compiler->names)
        if ((*known)->binding)
            nearest_name_offer(&nearest, (*known)->text);
    compiler_error(compiler, name->span.start, "%s is not declared%s", name->name->text,
                   suggestion(checker, &nearest));

    /* From here on the name stands for a mistake, which is not reported again. */
    decl = decl_new(compiler, DECL_GLOBAL, name->name, name->span);
    decl->type = basic(checker, TYPE_ERROR);
    decl->progress = PROGRESS_DONE;
    decl->depth = UINT16_MAX;
    name->name->binding = decl;
    return decl;
}

static const Decl *variant_with(const Checker *checker, const Decl *adt, const Name *name)
{
    VEC_EACH (tag, &adt->members->tags)
        if (decl_member(checker->compiler, (*tag)->target, name))
            return *tag;
    return NULL;
}

Decl *scope_member(Checker *checker, const Decl *owner, const Name *name, CodeSpan span)
{
    Decl *member = decl_member(checker->compiler, owner, name);
    if (member) {
        check_resolve(checker, member);
        return member;
    }
    if (owner->kind == DECL_VARIANT)
        return scope_member(checker, owner->owner, name, span);
    const Decl *tag = variant_with(checker, owner, name);
    if (tag) {
        compiler_error(checker->compiler, span.start, "%s belongs to %s.%s; reach it with pick",
                       name->text, owner->name->text, tag->name->text);
        return NULL;
    }
    NearestName nearest = {.wanted = name->text};
    VEC_EACH (other, &owner->members->all)
        nearest_name_offer(&nearest, (*other)->name->text);
    compiler_error(checker->compiler, span.start, "%s has no member %s%s", owner->name->text,
                   name->text, suggestion(checker, &nearest));
    return NULL;
}
