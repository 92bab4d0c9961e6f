/* What modules link by: the members of a module type, and the text of each one's signature. */
#include "base/number.h"
#include "limbo/type.h"

#include <stdio.h>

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
    APPEND(compiler, &interface->functions, (Link){function, type, false, order});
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
    const Link *first = a, *second = b;
    int order = strcmp(first->decl->name->text, second->decl->name->text);
    return order ? order : (first->index > second->index) - (first->index < second->index);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const Decl *const *)a)->name->text, (*(const Decl *const *)b)->name->text);
}

static void sort_members(Compiler *compiler, Interface *interface)
{
    if (interface->functions.count > 1)
        qsort(interface->functions.at, interface->functions.count, sizeof(Link), compare_links);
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

Link *interface_link(Compiler *compiler, Type *module, const Decl *function)
{
    const Interface *own = interface_of(compiler, module);
    const Link *link = pair_get(&own->by_decl, function, 0);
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

/*
 * A type's text has a letter for its kind, and then its parts. Aggregates and modules are numbered
 * as they first appear, and an equal one appears afterwards as "@" and that number.
 */
typedef struct Signer {
    Compiler *compiler;
    Buffer *out;
    PairMap numbers;
    uint32_t count;
} Signer;

static void sign_type(Signer *signer, Type *type);

static void sign_member(Signer *signer, const Decl *decl, Type *type)
{
    if (decl && decl->kind != DECL_LOCAL) {
        buffer_add(signer->out, decl->name->text, decl->name->length);
        buffer_add_byte(signer->out, ':');
    }
    if (decl && decl->is_self)
        buffer_add_byte(signer->out, 'S');
    if (decl && decl->is_cyclic)
        buffer_add_byte(signer->out, 'y');
    sign_type(signer, type);
}

/* Leaves the parenthesis open. */
static void sign_fields(Signer *signer, Type *type, size_t first)
{
    const FieldList *fields = type_fields(signer->compiler, type);
    buffer_add_byte(signer->out, '(');
    for (size_t i = first; i < fields->count; i++) {
        if (i > first)
            buffer_add_byte(signer->out, ',');
        sign_member(signer, fields->at[i].decl, fields->at[i].type);
    }
}

static void sign_adt(Signer *signer, Type *adt)
{
    const Members *members = adt->decl->members;
    buffer_add_text(signer->out, members->type_parameters.count ? "()" : "");
    sign_fields(signer, adt, 0);
    VEC_EACH (tag, &members->tags) {
        buffer_printf(signer->out, ",%s=>", (*tag)->name->text);
        sign_type(signer, type_variant(signer->compiler, adt, (*tag)->target));
    }
    buffer_add_byte(signer->out, ')');
}

static void sign_function(Signer *signer, Type *function)
{
    const Prototype *prototype = function->prototype;
    buffer_add_text(signer->out, prototype->variadic ? "*" : "");
    buffer_add_text(signer->out, prototype->type_parameters.count ? "()" : "");
    sign_fields(signer, function, 0);
    buffer_add_byte(signer->out, ')');
    for (size_t i = 0; i < prototype->raises.count; i++)
        buffer_printf(signer->out, "%c%s", i ? ',' : '(', prototype->raises.at[i]->name->text);
    buffer_add_text(signer->out, prototype->raises.count ? ")" : "");
    sign_type(signer, function->element);
}

static void sign_data(Signer *signer, const Interface *interface)
{
    VEC_EACH (member, &interface->data) {
        sign_member(signer, *member, (*member)->type);
        buffer_add_byte(signer->out, ';');
    }
}

static void sign_module(Signer *signer, Type *module)
{
    const Interface *interface = interface_of(signer->compiler, module);
    buffer_add_byte(signer->out, '{');
    sign_data(signer, interface);
    VEC_EACH (link, &interface->functions) {
        sign_member(signer, link->decl, link->type);
        buffer_add_byte(signer->out, ';');
    }
    buffer_add_byte(signer->out, '}');
}

static bool sign_repeat(Signer *signer, Type *type)
{
    if (!type_is_aggregate(type) && type->kind != TYPE_MODULE)
        return false;
    const Type *class = type_class(signer->compiler, type);
    uint32_t *number = pair_get(&signer->numbers, class, 0);
    if (number) {
        buffer_printf(signer->out, "@%u", *number);
        return true;
    }
    number = ALLOCATE(signer->compiler, uint32_t);
    *number = ++signer->count;
    pair_put(signer->compiler, &signer->numbers, class, 0, number);
    return false;
}

static void sign_parts(Signer *signer, Type *type)
{
    char scale[NUMBER_TEXT_MAX];
    switch (type->kind) {
    case TYPE_FIXED:
        buffer_add(signer->out, scale, number_format_real(scale, type->scale, 'e'));
        break;
    case TYPE_TUPLE:
        sign_fields(signer, type, 0);
        buffer_add_byte(signer->out, ')');
        break;
    case TYPE_VARIANT:
        sign_fields(signer, type, type_fields(signer->compiler, type->element)->count);
        buffer_add_byte(signer->out, ')');
        sign_type(signer, type->element);
        break;
    case TYPE_ADT:
        sign_adt(signer, type);
        break;
    case TYPE_FUNCTION:
        sign_function(signer, type);
        break;
    case TYPE_MODULE:
        sign_module(signer, type);
        break;
    default:
        if (type->element)
            sign_type(signer, type->element);
    }
}

static void sign_type(Signer *signer, Type *type)
{
    static const char letters[] = {
        [TYPE_NONE] = 'n',    [TYPE_BYTE] = 'b',   [TYPE_INT] = 'i',       [TYPE_BIG] = 'B',
        [TYPE_REAL] = 'r',    [TYPE_STRING] = 's', [TYPE_REF] = 'R',       [TYPE_ARRAY] = 'A',
        [TYPE_LIST] = 'L',    [TYPE_CHAN] = 'C',   [TYPE_PARAMETER] = 'P', [TYPE_MODULE] = 'm',
        [TYPE_FIXED] = 'x',   [TYPE_TUPLE] = 't',  [TYPE_VARIANT] = 'p',   [TYPE_ADT] = 'a',
        [TYPE_FUNCTION] = 'f'};
    compiler_enter(signer->compiler, signer->compiler->here);
    if (signer->out->length > LIMIT_FILE_BYTES)
        compiler_fatal(signer->compiler, signer->compiler->here,
                       "a type is too large to have a signature");
    if (!sign_repeat(signer, type)) {
        buffer_add_byte(signer->out, (uint8_t)letters[type->kind]);
        sign_parts(signer, type);
    }
    compiler_leave(signer->compiler);
}

const Name *signature_text(Compiler *compiler, Type *function)
{
    Signer signer = {.compiler = compiler, .out = &compiler->text};
    buffer_clear(signer.out);
    sign_type(&signer, function);
    return name_intern(compiler, buffer_text(signer.out), signer.out->length);
}

const Name *signature_data_text(Compiler *compiler, const Interface *interface)
{
    Signer signer = {.compiler = compiler, .out = &compiler->text};
    buffer_clear(signer.out);
    sign_data(&signer, interface);
    return name_intern(compiler, buffer_text(signer.out), signer.out->length);
}
