/* What modules link by: the members of a module type, and which of them cross to other modules. */
#include "limbo/type.h"

static Type *member_type(Compiler *compiler, const Decl *member)
{
    if (!member->type)
        compiler_fatal(compiler, compiler->here, "the type of %s is needed before it is known",
                       member->name->text);
    return member->type;
}

static void add_link(Compiler *compiler, Interface *interface, Decl *function, Type *type)
{
    uint32_t order = (uint32_t)interface->functions.count;
    APPEND(compiler, &interface->functions, (LinkedMember){function, type, false, order});
}

static void add_adt_links(Compiler *compiler, Interface *interface, const Type *adt)
{
    Bindings bindings = type_bindings(adt);
    VEC_EACH (member, &adt->decl->members->all)
        if ((*member)->kind == DECL_FUNCTION)
            add_link(compiler, interface, *member,
                     type_substitute(compiler, member_type(compiler, *member), &bindings));
}

/* An adt's name takes no part in the order: namesakes stay as they were declared. */
static int compare_links(const void *a, const void *b)
{
    const LinkedMember *first = a, *second = b;
    int order = strcmp(first->decl->name->text, second->decl->name->text);
    return order ? order : COMPARE(first->index, second->index);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const Decl *const *)a)->name->text, (*(const Decl *const *)b)->name->text);
}

static void sort_members(Compiler *compiler, Interface *interface)
{
    if (interface->functions.count > 1)
        qsort(interface->functions.at, interface->functions.count, sizeof(LinkedMember),
              compare_links);
    VEC_EACH (link, &interface->functions)
        pair_put(compiler, &interface->by_decl, link->decl, 0, link);

    if (interface->data.count > 1)
        qsort(interface->data.at, interface->data.count, sizeof(Decl *), compare_names);
    TypeList types = {0};
    VEC_EACH (member, &interface->data) {
        (*member)->index = (uint32_t)types.count;
        APPEND(compiler, &types, member_type(compiler, *member));
    }
    interface->data_type = type_tuple(compiler, &types);
}

Interface *interface_of(Compiler *compiler, Type *module)
{
    if (module->interface)
        return module->interface;
    Interface *interface = module->interface = ALLOCATE(compiler, Interface);
    VEC_EACH (item, &module->decl->members->all) {
        Decl *member = *item;
        if (member->kind == DECL_GLOBAL)
            APPEND(compiler, &interface->data, member);
        else if (member->kind == DECL_FUNCTION)
            add_link(compiler, interface, member, member_type(compiler, member));
        else if ((member->kind == DECL_ADT || member->kind == DECL_ALIAS) &&
                 member_type(compiler, member)->kind == TYPE_ADT)
            add_adt_links(compiler, interface, member->type);
    }
    sort_members(compiler, interface);
    return interface;
}

Interface *interface_shared(Compiler *compiler, Type *module)
{
    return interface_of(compiler, type_class(compiler, module));
}

LinkedMember *interface_link(Compiler *compiler, Type *module, const Decl *function)
{
    const Interface *own = interface_of(compiler, module);
    const LinkedMember *link = pair_get(&own->by_decl, function, 0);
    return link ? &interface_shared(compiler, module)->functions.at[link - own->functions.at]
                : NULL;
}

static void expose_module(Compiler *compiler, Type *module)
{
    interface_shared(compiler, module)->is_exposed = true;
    const Interface *interface = interface_of(compiler, module);
    type_expose(compiler, interface->data_type);
    VEC_EACH (link, &interface->functions)
        type_expose(compiler, link->type);
}

void type_expose(Compiler *compiler, Type *type)
{
    if (type->is_exposed)
        return;
    type->is_exposed = true;
    compiler_enter(compiler, compiler->here);
    if (type->kind == TYPE_MODULE)
        expose_module(compiler, type);
    if (type->element)
        type_expose(compiler, type->element);
    const FieldList *fields = type_fields(compiler, type);
    VEC_EACH (field, fields)
        type_expose(compiler, field->type);
    if (type->kind == TYPE_ADT)
        VEC_EACH (tag, &type->decl->members->tags)
            type_expose(compiler, type_variant(compiler, type, (*tag)->target));
    compiler_leave(compiler);
}
