/* A type as it is written in Limbo, for messages. */
#include "limbo/type.h"

enum { LONGEST_TYPE_TEXT = 200 };

static void print_type(Buffer *out, const Type *type);

static void print_fields(Buffer *out, const Type *type)
{
    buffer_add_byte(out, '(');
    for (size_t i = 0; i < type->fields.count && out->length < LONGEST_TYPE_TEXT; i++) {
        const Field *field = &type->fields.at[i];
        buffer_add_text(out, i ? ", " : "");
        buffer_add_text(out, field->decl && field->decl->is_self ? "self " : "");
        print_type(out, field->type);
    }
    buffer_add_text(out, type->kind == TYPE_FUNCTION && type->prototype->variadic ? ", *)" : ")");
}

static void print_adt(Buffer *out, const Type *type)
{
    const Decl *module = type->decl->owner;
    if (module && !module->is_implemented)
        buffer_printf(out, "%s->", module->name->text);
    buffer_add_text(out, type->decl->name->text);
    size_t count = type->decl->members->type_parameters.count;
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, i ? ", " : "[");
        print_type(out, type->arguments[i]);
    }
    buffer_add_text(out, count ? "]" : "");
}

static void print_type(Buffer *out, const Type *type)
{
    static const char *const words[TYPE_FUNCTION + 1] = {
        [TYPE_ERROR] = "?",       [TYPE_NONE] = "no value",
        [TYPE_BYTE] = "byte",     [TYPE_INT] = "int",
        [TYPE_BIG] = "big",       [TYPE_REAL] = "real",
        [TYPE_STRING] = "string", [TYPE_NIL] = "nil",
        [TYPE_REF] = "ref ",      [TYPE_ARRAY] = "array of ",
        [TYPE_LIST] = "list of ", [TYPE_CHAN] = "chan of ",
        [TYPE_FUNCTION] = "fn",   [TYPE_EXCEPTION] = "exception"};
    if (out->length >= LONGEST_TYPE_TEXT)
        return;
    buffer_add_text(out, words[type->kind] ? words[type->kind] : "");
    if (type_is_container(type)) {
        print_type(out, type->element);
    } else if (type->kind == TYPE_FIXED) {
        buffer_printf(out, "fixed(%g)", type->scale);
    } else if (type->kind == TYPE_ADT) {
        print_adt(out, type);
    } else if (type->kind == TYPE_VARIANT) {
        print_adt(out, type->element);
        buffer_printf(out, ".%s", type->decl->name->text);
    } else if (type->decl) {
        buffer_add_text(out, type->decl->name->text);
    } else if (type->has_fields) {
        print_fields(out, type);
    }
    if (type->kind == TYPE_FUNCTION && type->element->kind != TYPE_NONE) {
        buffer_add_text(out, ": ");
        print_type(out, type->element);
    }
}

const char *type_text(Compiler *compiler, const Type *type)
{
    Buffer text = {0};
    print_type(&text, type);
    if (text.length >= LONGEST_TYPE_TEXT)
        buffer_add_text(&text, "...");
    const char *copy = arena_strdup(&compiler->arena, buffer_text(&text));
    buffer_free(&text);
    return copy;
}
