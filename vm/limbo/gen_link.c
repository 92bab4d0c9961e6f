/* What the module exports, and the tables by which it imports. */
#include "limbo/gen.h"
#include "module/signature.h"

#include <string.h>

/* The name under which a module's data is linked. */
static const char data_name[] = ".mp";

/* Of the members that several implemented modules share, the first one declared is the real one. */
static Function *find_function(Generator *g, const Decl *decl)
{
    const Decl *owner = decl->owner;
    if (!decl->function && owner && owner->is_implemented)
        decl = decl->name->binding;
    else if (!decl->function && owner && owner->owner && owner->owner->is_implemented)
        decl = decl_member(g->compiler, owner->name->binding, decl->name);
    return decl && decl->kind == DECL_FUNCTION ? decl->function : NULL;
}

Function *function_of(Generator *g, const Decl *decl)
{
    Function *function = find_function(g, decl);
    if (!function)
        compiler_fatal(g->compiler, decl->span.start,
                       "the function %s is declared but never defined",
                       decl_link_name(g->compiler, decl)->text);
    return function;
}

static bool links_data(const Interface *interface)
{
    return interface->data.count > 0 && (interface->data_is_used || interface->is_exposed);
}

static bool is_linked(const Interface *interface, const LinkedMember *link)
{
    return link->is_used || interface->is_exposed;
}

/* Only what is used is imported, unless handles are exchanged with other modules. */
static void number_links(Interface *interface)
{
    if (interface->is_numbered)
        return;
    interface->is_numbered = true;
    uint32_t next = links_data(interface);
    VEC_EACH (link, &interface->functions)
        if (is_linked(interface, link))
            link->index = next++;
}

/* The number that `numbers` has for the key. A new key gets `next`. */
static int32_t number_for(Generator *g, PairMap *numbers, const void *key, size_t next)
{
    int32_t *number = pair_get(numbers, key, 0);
    if (!number) {
        number = ALLOCATE(g->compiler, int32_t);
        *number = (int32_t)next;
        pair_put(g->compiler, numbers, key, 0, number);
    }
    return *number;
}

ValuePlace import_table_place(Generator *g, Type *module)
{
    Interface *interface = module ? interface_shared(g->compiler, module) : NULL;
    int32_t number =
        number_for(g, &g->import_numbers, interface ? (void *)interface : g, g->imports.count);
    if (number > INT16_MAX)
        compiler_fatal(g->compiler, g->compiler->here, "more than %d kinds of module are loaded",
                       INT16_MAX + 1);
    if ((size_t)number == g->imports.count)
        APPEND(g->compiler, &g->imports, interface);
    return immediate(number);
}

ValuePlace link_index_place(Generator *g, const Expr *index)
{
    if (index->left->kind != EXPR_SELF) {
        number_links(interface_shared(g->compiler, index->left->type));
        return immediate(
            (int32_t)interface_link(g->compiler, index->left->type, index->decl)->index);
    }
    if (g->compiler->has_unused)
        return immediate(0);
    Function *function = function_of(g, index->decl);
    int32_t number = number_for(g, &g->self_numbers, function, g->self_links.count);
    if ((size_t)number == g->self_links.count) {
        APPEND(g->compiler, &g->self_links, function->decl);
        function_want(g, function);
    }
    return immediate(number);
}

static bool has_exported_prefix(const Generator *g, const Function *function)
{
    const char *prefix = g->compiler->options->exported_prefix;
    return prefix && !function->adt_name &&
           strncmp(function->decl->name->text, prefix, strlen(prefix)) == 0;
}

/* Its data members come first in its data, where other modules expect them. */
void links_begin(Generator *g)
{
    VEC_EACH (module, &g->program->implemented) {
        const Interface *interface = interface_of(g->compiler, (*module)->type);
        VEC_EACH (member, &interface->data)
            variable_place(g, (*member)->name->binding);
        VEC_EACH (link, &interface->functions)
            function_want(g, function_of(g, link->decl));
    }
    VEC_EACH (function, &g->program->functions)
        if (has_exported_prefix(g, *function))
            function_want(g, *function);
}

static Import import_of(Generator *g, const char *name, const Name *text)
{
    Arena *kept = &g->compiler->module->arena;
    return (Import){arena_strdup(kept, name), signature_of_text(text->text, text->length),
                    arena_strdup(kept, text->text)};
}

static Import function_import(Generator *g, const Decl *decl, Type *type)
{
    g->compiler->here = decl->span.start;
    return import_of(g, decl_link_name(g->compiler, decl)->text, signature_text(g->compiler, type));
}

static Import data_import(Generator *g, const Interface *interface)
{
    return import_of(g, data_name, signature_data_text(g->compiler, interface));
}

static ImportTable import_table(Generator *g, const Interface *interface)
{
    size_t most = interface ? interface->functions.count + 1 : g->self_links.count;
    Import *imports = ARENA_ARRAY(&g->compiler->module->arena, Import, most);
    uint32_t count = 0;
    if (!interface) {
        VEC_EACH (decl, &g->self_links)
            imports[count++] = function_import(g, *decl, (*decl)->type);
        return (ImportTable){imports, count};
    }
    if (links_data(interface))
        imports[count++] = data_import(g, interface);
    VEC_EACH (link, &interface->functions)
        if (is_linked(interface, link))
            imports[count++] = function_import(g, link->decl, link->type);
    return (ImportTable){imports, count};
}

typedef struct Exports {
    VEC(Export) all;
    PairMap done;
} Exports;

static void add_export(Generator *g, Exports *exports, const Decl *decl, Type *type)
{
    Function *function = function_of(g, decl);
    if (pair_get(&exports->done, function, 0))
        return;
    pair_put(g->compiler, &exports->done, function, 0, function);
    Import import = function_import(g, decl, type);
    Export export = {import.name, import.signature, (int32_t)function->code->first_pc,
                     function->code->frame_type};
    APPEND(g->compiler, &exports->all, export);
    if (decl->owner && decl->owner->is_implemented && strcmp(import.name, "init") == 0) {
        g->compiler->module->entry_pc = export.pc;
        g->compiler->module->entry_type = export.type;
    }
}

/* A function that a reference is made to is exported too, as the module links to itself for it. */
static void write_exports(Generator *g, Module *module)
{
    Exports exports = {0};
    module->entry_pc = module->entry_type = -1;
    VEC_EACH (implemented, &g->program->implemented) {
        const Interface *interface = interface_of(g->compiler, (*implemented)->type);
        if (interface->data.count > 0 && exports.all.count == 0) {
            Import data = data_import(g, interface);
            APPEND(g->compiler, &exports.all, (Export){data.name, data.signature, -1, -1});
        }
        VEC_EACH (link, &interface->functions)
            add_export(g, &exports, link->decl, link->type);
    }
    VEC_EACH (decl, &g->self_links)
        add_export(g, &exports, *decl, (*decl)->type);
    VEC_EACH (function, &g->program->functions)
        if (has_exported_prefix(g, *function))
            add_export(g, &exports, (*function)->decl, (*function)->decl->type);
    module->export_count = (uint32_t)exports.all.count;
    module->exports =
        arena_copy(&module->arena, exports.all.at, exports.all.count * sizeof(Export));
}

void links_finish(Generator *g)
{
    Module *module = g->compiler->module;
    write_exports(g, module);
    module->imports = ARENA_ARRAY(&module->arena, ImportTable, g->imports.count);
    VEC_EACH (interface, &g->imports)
        module->imports[module->import_count++] = import_table(g, *interface);
}
