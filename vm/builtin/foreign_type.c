#include "builtin/foreign_type.h"

#include "base/buffer.h"
#include "module/signature.h"

#include <string.h>

#define WHAT_CROSSES "only int, big, real, byte, string and (as an argument) array of byte can"

static const char *const codes[] = {
    [CROSS_INT] = "i",  [CROSS_REAL] = "r",   [CROSS_STRING] = "s", [CROSS_BIG] = "B",
    [CROSS_BYTE] = "b", [CROSS_BYTES] = "Ab", [CROSS_NOTHING] = "n"};

/* Names the type whose signature text begins at `text`. */
static void describe(const char *text, Buffer *name)
{
    static const struct {
        char code;
        const char *words;
    } kinds[] = {{'A', "array of "}, {'L', "list of "},     {'C', "chan of "}, {'R', "ref "},
                 {'i', "int"},       {'r', "real"},         {'s', "string"},   {'B', "big"},
                 {'b', "byte"},      {'a', "adt"},          {'p', "adt"},      {'@', "adt"},
                 {'t', "tuple"},     {'m', "module"},       {'f', "fn"},       {'x', "fixed"},
                 {'e', "exception"}, {'P', "type variable"}};
    do {
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if (kinds[i].code == *text)
                buffer_add_text(name, kinds[i].words);
    } while (*text && strchr("ALCR", *text++));
}

static bool cannot_cross(const Import *import, const char *text, uint32_t argument, Error *error)
{
    Buffer name = {0};
    if (argument > 0)
        buffer_printf(&name, "argument %u has the type ", argument);
    else
        buffer_add_text(&name, "the result has the type ");
    describe(text, &name);
    error_set(error, "%s: %s, which cannot cross to C", import->name, buffer_text(&name));
    buffer_free(&name);
    return false;
}

static bool read_crossing(const char **text, Crossing *crossing)
{
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (strncmp(*text, codes[i], strlen(codes[i])) == 0) {
            *text += strlen(codes[i]);
            *crossing = (Crossing)i;
            return true;
        }
    return false;
}

/* type: 'f' '*'? '(' (argument (',' argument)*)? ')' result */
static bool read_type(const Import *import, ForeignType *type, Error *error)
{
    const char *text = import->type_text;
    if (strncmp(text, "f*", 2) == 0)
        return error_set(error, "%s: a variadic function cannot cross to C", import->name);
    if (strncmp(text, "f(", 2) != 0)
        return error_set(error, "%s: a C library gives only functions, not data", import->name);
    for (text += 2; *text != ')'; text += *text == ',') {
        if (type->count == FOREIGN_ARGUMENT_LIMIT)
            return error_set(error, "%s: more than %d arguments cannot cross to C", import->name,
                             FOREIGN_ARGUMENT_LIMIT);
        if (!read_crossing(&text, &type->arguments[type->count]))
            return cannot_cross(import, text, type->count + 1, error);
        type->count++;
    }
    const char *result = ++text;
    if (!read_crossing(&text, &type->result) || type->result == CROSS_BYTES)
        return cannot_cross(import, result, 0, error);
    return true;
}

/* `text` has room to go on at `end`, and holds the first `chosen` of type->count arguments. */
static bool search(uint32_t signature, char *text, char *end, uint32_t chosen, ForeignType *type)
{
    if (chosen == type->count) {
        *end++ = ')';
        for (type->result = 0; type->result <= CROSS_NOTHING; type->result++) {
            *end = codes[type->result][0];
            if (type->result != CROSS_BYTES &&
                signature_of_text(text, (size_t)(end + 1 - text)) == signature)
                return true;
        }
        return false;
    }
    if (chosen > 0)
        *end++ = ',';
    for (Crossing next = 0; next <= CROSS_BYTES; next++) {
        type->arguments[chosen] = next;
        if (search(signature, text, stpcpy(end, codes[next]), chosen + 1, type))
            return true;
    }
    return false;
}

bool foreign_type_of(const Import *import, ForeignType *type, Error *error)
{
    *type = (ForeignType){0};
    if (import->type_text)
        return read_type(import, type, error);
    char text[sizeof "f()n" + FOREIGN_SEARCH_LIMIT * sizeof "Ab"] = "f(";
    for (; type->count <= FOREIGN_SEARCH_LIMIT; type->count++)
        if (search(import->signature, text, text + 2, 0, type))
            return true;
    return error_set(error,
                     "%s: its type cannot cross to C: " WHAT_CROSSES
                     ", and from a .dis file %d arguments at most",
                     import->name, FOREIGN_SEARCH_LIMIT);
}
