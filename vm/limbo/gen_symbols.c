/* The module's symbols: its sources, each instruction's place, and the .sbl text of its types. */
#include "base/number.h"
#include "limbo/gen.h"

/* Readers limit how deep a type may nest, so the rest of a deeper one goes in the table. */
enum { DEEPEST_INLINE = 16 };

typedef struct SymbolWriter {
    Compiler *compiler;
    Buffer *out;
    TypeList table; /* the types that are written once, and elsewhere as "@" and their number */
    PairMap numbers;
} SymbolWriter;

static void add_number(SymbolWriter *writer, int64_t number, char after)
{
    char text[NUMBER_TEXT_MAX + 1];
    size_t length = number_format_integer(text, number);
    text[length] = after;
    buffer_add(writer->out, text, length + 1);
}

static void add_name(SymbolWriter *writer, const Name *name, char after)
{
    buffer_add(writer->out, name->text, name->length);
    buffer_add_byte(writer->out, (uint8_t)after);
}

/* The format lets a place leave out what it shares with the last. These stand alone, so do not. */
static void add_span(SymbolWriter *writer, CodeSpan span)
{
    add_number(writer, span.start.file, ':');
    add_number(writer, span.start.line ? span.start.line : 1, '.');
    add_number(writer, span.start.column, ',');
    if (span.end.line != span.start.line)
        add_number(writer, span.end.line, '.');
    add_number(writer, span.end.column, ' ');
}

static void add_reference(SymbolWriter *writer, Type *type)
{
    size_t *number = pair_get(&writer->numbers, type, 0);
    if (!number) {
        number = ALLOCATE(writer->compiler, size_t);
        *number = writer->table.count;
        pair_put(writer->compiler, &writer->numbers, type, 0, number);
        APPEND(writer->compiler, &writer->table, type);
    }
    buffer_add_byte(writer->out, '@');
    add_number(writer, (int64_t)*number, '\n');
}

static void add_type(SymbolWriter *writer, Type *type)
{
    static const char letters[TYPE_FUNCTION + 1] = {
        [TYPE_NONE] = 'n',      [TYPE_BYTE] = 'b',     [TYPE_INT] = 'i',  [TYPE_BIG] = 'B',
        [TYPE_REAL] = 'f',      [TYPE_STRING] = 's',   [TYPE_NIL] = 'N',  [TYPE_REF] = 'R',
        [TYPE_ARRAY] = 'A',     [TYPE_LIST] = 'L',     [TYPE_CHAN] = 'C', [TYPE_FIXED] = 'i',
        [TYPE_PARAMETER] = 'P', [TYPE_EXCEPTION] = 'N'};
    for (int depth = 0; type_is_container(type); type = type->element) {
        if (++depth > DEEPEST_INLINE) {
            add_reference(writer, type);
            return;
        }
        buffer_add_byte(writer->out, (uint8_t)letters[type->kind]);
    }
    type = type->kind == TYPE_FUNCTION ? type_link(writer->compiler) : type_without_tag(type);
    if (letters[type->kind])
        buffer_add_byte(writer->out, (uint8_t)letters[type->kind]);
    else /* An instance can lead to ever more instances, so it is shown as the adt that it is of. */
        add_reference(writer, type->kind == TYPE_ADT ? type->decl->type : type);
}

static void add_member(SymbolWriter *writer, int64_t offset, const Name *name, CodeSpan span,
                       Type *type)
{
    add_number(writer, offset, ':');
    add_name(writer, name, ':');
    add_span(writer, span);
    add_type(writer, type);
    buffer_add_byte(writer->out, '\n');
}

static void add_fields(SymbolWriter *writer, Type *type, size_t first)
{
    const FieldList *fields = &type_laid_out(writer->compiler, type)->fields;
    add_number(writer, (int64_t)(fields->count - first), '\n');
    for (size_t i = first; i < fields->count; i++) {
        const Field *field = &fields->at[i];
        if (field->decl)
            add_member(writer, field->offset, field->decl->name, field->decl->span, field->type);
        else
            add_member(writer, field->offset, name_printf(writer->compiler, "t%zu", i),
                       (CodeSpan){0}, field->type);
    }
}

static void add_tags(SymbolWriter *writer, Type *adt)
{
    const DeclList *tags = &adt->decl->members->tags;
    add_number(writer, (int64_t)tags->count, '\n');
    for (size_t i = 0; i < tags->count; i++) {
        const Decl *tag = tags->at[i];
        add_name(writer, tag->name, ':');
        add_span(writer, tag->span);
        if (i > 0 && tag->target == tags->at[i - 1]->target) {
            buffer_add_byte(writer->out, '\n');
            continue;
        }
        Type *variant = type_variant(writer->compiler, adt, tag->target);
        add_number(writer, type_laid_out(writer->compiler, variant)->size, '\n');
        add_fields(writer, variant, adt->fields.count);
    }
}

static void add_adt(SymbolWriter *writer, Type *adt)
{
    const Decl *decl = adt->decl;
    buffer_add_byte(writer->out, type_is_tagged(adt) ? 'p' : 'a');
    if (decl->owner && !decl->owner->is_implemented)
        buffer_printf(writer->out, "%s->", decl->owner->name->text);
    add_name(writer, decl->name, ' ');
    add_span(writer, decl->span);
    add_number(writer, type_laid_out(writer->compiler, adt)->size, '\n');
    add_fields(writer, adt, 0);
    if (type_is_tagged(adt))
        add_tags(writer, adt);
}

static void add_module(SymbolWriter *writer, Type *module)
{
    const Interface *interface = interface_of(writer->compiler, module);
    const Field *fields = type_laid_out(writer->compiler, interface->data_type)->fields.at;
    buffer_add_byte(writer->out, 'm');
    add_name(writer, module->decl->name, '\n');
    add_span(writer, module->decl->span);
    add_number(writer, (int64_t)interface->data.count, '\n');
    for (size_t i = 0; i < interface->data.count; i++) {
        const Decl *member = interface->data.at[i];
        add_member(writer, fields[i].offset, member->name, member->span, member->type);
    }
}

static void add_variables(SymbolWriter *writer, Generator *g, const DeclList *variables)
{
    int64_t count = 0;
    VEC_EACH (variable, variables)
        count += (*variable)->name != NULL;
    add_number(writer, count, '\n');
    VEC_EACH (item, variables) {
        Decl *variable = *item;
        if (!variable->name)
            continue;
        ValuePlace place = variable_place(g, variable);
        add_member(writer, place.slot->offset + place.value, variable->name, variable->span,
                   variable->type);
    }
}

/* Gives what has been written, and starts afresh. */
static const char *take_text(SymbolWriter *writer)
{
    const char *text = arena_strdup(&writer->compiler->module->arena, buffer_text(writer->out));
    buffer_clear(writer->out);
    return text;
}

static const char *type_table(SymbolWriter *writer)
{
    for (size_t i = 0; i < writer->table.count; i++) {
        Type *type = writer->table.at[i];
        if (type->kind == TYPE_ADT) {
            add_adt(writer, type);
        } else if (type->kind == TYPE_MODULE) {
            add_module(writer, type);
        } else if (type->kind != TYPE_TUPLE) {
            add_type(writer, type);
        } else {
            buffer_add_byte(writer->out, 't');
            add_number(writer, type_laid_out(writer->compiler, type)->size, '.');
            add_fields(writer, type, 0);
        }
    }
    Compiler *compiler = writer->compiler;
    const char *entries = arena_strdup(&compiler->arena, buffer_text(writer->out));
    buffer_clear(writer->out);
    add_number(writer, (int64_t)writer->table.count, '\n');
    buffer_add_text(writer->out, entries);
    return take_text(writer);
}

static FunctionSymbol function_symbol(SymbolWriter *writer, Generator *g, const Function *function)
{
    add_variables(writer, g, &function->arguments);
    add_variables(writer, g, &function->locals);
    add_type(writer, function->type->element);
    const Name *name = decl_link_name(g->compiler, function->decl);
    return (FunctionSymbol){arena_strdup(&g->compiler->module->arena, name->text),
                            function->code->first_pc, take_text(writer)};
}

void symbols_finish(Generator *g)
{
    Compiler *compiler = g->compiler;
    Module *module = compiler->module;
    Symbols *symbols = module->symbols = ARENA_NEW(&module->arena, Symbols);
    symbols->files = ARENA_ARRAY(&module->arena, SourceFile, compiler->sources.count);
    VEC_EACH (source, &compiler->sources)
        symbols->files[symbols->file_count++] =
            (SourceFile){.name = source->path, .text = source->text, .length = source->length};

    SymbolWriter writer = {.compiler = compiler, .out = &compiler->text};
    buffer_clear(writer.out);
    symbols->spans = ARENA_ARRAY(&module->arena, SourceSpan, module->code_count);
    symbols->functions = ARENA_ARRAY(&module->arena, FunctionSymbol, g->wanted.count);
    VEC_EACH (function, &g->program->functions) {
        const FunctionCode *code = (*function)->code;
        if (!code)
            continue;
        memcpy(symbols->spans + code->first_pc, code->spans, code->count * sizeof *code->spans);
        symbols->functions[symbols->function_count++] = function_symbol(&writer, g, *function);
    }
    add_variables(&writer, g, &g->globals);
    symbols->data_table = take_text(&writer);
    symbols->type_table = type_table(&writer);
}
