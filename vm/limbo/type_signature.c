/*
 * The text that a signature is the digest of. A type's text has a letter for its kind, and then its
 * parts. Aggregates and modules are numbered as they first appear, and an equal one appears
 * afterwards as "@" and that number.
 */
#include "base/number.h"
#include "limbo/type.h"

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
