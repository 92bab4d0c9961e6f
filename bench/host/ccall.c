#include "bench/host/ccall.h"

#include "base/parse.h"
#include "builtin/foreign_guard.h"
#include "report/units.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Text gets room after it, for a function that writes a little past it. */
enum { TEXT_ROOM = 4096, LARGEST_BLOCK = 1 << 30 };

static void do_nothing(void)
{
}

/* On x86 the caller pops such a result off a stack of registers, so there must be one. */
static long double give_long_double(void)
{
    return 0;
}

static ffi_type *ffi_type_of(CType type)
{
    static ffi_type *const integers[2][4] = {
        {&ffi_type_uint8, &ffi_type_uint16, &ffi_type_uint32, &ffi_type_uint64},
        {&ffi_type_sint8, &ffi_type_sint16, &ffi_type_sint32, &ffi_type_sint64}};
    switch (type.kind) {
    case C_VOID:
        return &ffi_type_void;
    case C_SIGNED:
    case C_UNSIGNED:
        return integers[type.kind == C_SIGNED][__builtin_ctz(type.size)];
    case C_REAL:
        if (type.size == sizeof(float))
            return &ffi_type_float;
        return type.size == sizeof(double) ? &ffi_type_double : &ffi_type_longdouble;
    default:
        return &ffi_type_pointer;
    }
}

/* As C writes one: 10, 0x1f, 0644 or 'a'. */
static bool read_integer(CType type, const char *text, CValue *value, Error *error)
{
    bool negative = *text == '-', is_signed = type.kind == C_SIGNED;
    const char *digits = text + (negative || *text == '+');
    char *end = NULL;
    errno = 0;
    uint64_t size = strtoull(digits, &end, 0);
    if (strlen(text) == 3 && text[0] == '\'' && text[2] == '\'')
        size = (uint8_t)text[1];
    else if (!isdigit((uint8_t)*digits) || *end)
        return error_set(error, "'%s' is not an integer", text);
    uint64_t most = UINT64_MAX >> (64 - 8 * type.size + is_signed);
    if (errno || (negative ? size > (is_signed ? most + 1 : 0) : size > most))
        return error_set(error, "%s does not fit in %s %d-bit integer", text,
                         is_signed ? "a signed" : "an unsigned", 8 * type.size);
    int64_t number = (int64_t)(negative ? 0 - size : size);
    if (type.size == 1)
        value->i8 = (int8_t)number;
    else if (type.size == 2)
        value->i16 = (int16_t)number;
    else if (type.size == 4)
        value->i32 = (int32_t)number;
    else
        value->i64 = number;
    return true;
}

static bool read_real(CType type, const char *text, CValue *value, Error *error)
{
    char *end = NULL;
    if (type.size == sizeof(float))
        value->f = strtof(text, &end);
    else if (type.size == sizeof(double))
        value->d = strtod(text, &end);
    else
        value->ld = strtold(text, &end);
    return (end != text && !*end) || error_set(error, "'%s' is not a number", text);
}

static bool read_pointer(CType type, const char *text, void **block, Error *error)
{
    if (strcmp(text, "NULL") == 0 || (type.kind == C_POINTER && strcmp(text, "0") == 0))
        return true;
    bool sized = text[0] == '@' && isdigit((uint8_t)text[1]);
    uint64_t size = strlen(text) + TEXT_ROOM;
    if (sized && !parse_size(text + 1, 1, LARGEST_BLOCK, &size, error))
        return false;
    /* Filled now, so that the first call pays for no page faults of ours. */
    *block = xmalloc(size);
    explicit_bzero(*block, size);
    if (!sized)
        memcpy(*block, text, strlen(text));
    return true;
}

static bool read_argument(CCall *call, unsigned i, const char *text, Error *error)
{
    CType type = call->prototype.parameters[i];
    call->types[i] = ffi_type_of(type);
    call->addresses[i] = &call->arguments[i];
    if (type.kind == C_SIGNED || type.kind == C_UNSIGNED)
        return read_integer(type, text, &call->arguments[i], error);
    if (type.kind == C_REAL)
        return read_real(type, text, &call->arguments[i], error);
    bool read = read_pointer(type, text, &call->blocks[i], error);
    call->arguments[i].pointer = call->blocks[i];
    return read;
}

bool ccall_prepare(CCall *call, const char *prototype, char *const *arguments, unsigned count,
                   Error *error)
{
    *call = (CCall){0};
    const CPrototype *parsed = &call->prototype;
    if (!prototype_parse(prototype, &call->prototype, error))
        return false;
    if (count != parsed->count)
        return error_set(
            error, "%s takes %u argument%s, but %u %s given%s", parsed->name, parsed->count,
            units_plural(parsed->count), count, count == 1 ? "was" : "were",
            parsed->variadic ? "; list the types of further ones after the '...'" : "");
    for (unsigned i = 0; i < count; i++)
        if (!read_argument(call, i, arguments[i], error))
            return error_set(error, "argument %u of %s: %s", i + 1, parsed->name, error->text);
    ffi_type *result = ffi_type_of(parsed->result);
    call->empty = result == &ffi_type_longdouble ? (CFunction *)give_long_double : do_nothing;
    ffi_status status =
        parsed->variadic
            ? ffi_prep_cif_var(&call->interface, FFI_DEFAULT_ABI, parsed->fixed, count, result,
                               call->types)
            : ffi_prep_cif(&call->interface, FFI_DEFAULT_ABI, count, result, call->types);
    return status == FFI_OK || error_set(error, "libffi cannot make this call");
}

bool ccall_bind(CCall *call, const char *library, Error *error)
{
    void *handle = foreign_guard_open(library);
    if (!handle) {
        bool here = !strchr(library, '/') && access(library, F_OK) == 0;
        return error_set(error, "cannot load the library: %s%s", dlerror(),
                         here ? "; put ./ before the name of a file in this folder" : "");
    }
    call->function = (CFunction *)foreign_guard_find(handle, call->prototype.name);
    return call->function ||
           error_set(error, "%s has no symbol '%s'", library, call->prototype.name);
}

void ccall_free(CCall *call)
{
    for (size_t i = 0; i < PROTOTYPE_MAX_PARAMETERS; i++)
        free(call->blocks[i]);
}

void ccall_describe(CType type, const CValue *result, Buffer *text)
{
    if (type.kind == C_SIGNED)
        buffer_printf(text, "%" PRId64, (int64_t)result->widened);
    else if (type.kind == C_UNSIGNED)
        buffer_printf(text, "%" PRIu64, (uint64_t)result->widened);
    else if (type.kind == C_REAL && type.size == sizeof(float))
        buffer_printf(text, "%.7g", result->f);
    else if (type.kind == C_REAL)
        buffer_printf(text, "%.15Lg", type.size == sizeof(double) ? result->d : result->ld);
    else if (type.kind != C_VOID && result->pointer)
        buffer_printf(text, "%p", result->pointer);
    else if (type.kind != C_VOID)
        buffer_add_text(text, "NULL");
}
