#include "bench/host/prototype.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

typedef struct PrototypeParser {
    const char *text;
    const char *token; /* a word, "...", or one other character; empty at the end */
    size_t length;
    Error *error;
} PrototypeParser;

typedef enum Keyword {
    KEY_VOID,
    KEY_CHAR,
    KEY_SHORT,
    KEY_INT,
    KEY_LONG,
    KEY_FLOAT,
    KEY_DOUBLE,
    KEY_SIGNED,
    KEY_UNSIGNED,
    KEY_COUNT,
} Keyword;

static const char *const keywords[KEY_COUNT] = {"void",  "char",   "short",  "int",     "long",
                                                "float", "double", "signed", "unsigned"};

static const char *const qualifiers[] = {"const",      "volatile",     "restrict",
                                         "__restrict", "__restrict__", "extern",
                                         "register",   "_Nullable",    "_Nonnull"};

#define INTEGER(type)                                                                              \
    {                                                                                              \
#type,                                                                                     \
        {                                                                                          \
            (type) - 1 < (type)1 ? C_SIGNED : C_UNSIGNED, sizeof(type)                             \
        }                                                                                          \
    }

static const struct {
    const char *name;
    CType type;
} named_types[] = {
    INTEGER(int8_t),
    INTEGER(int16_t),
    INTEGER(int32_t),
    INTEGER(int64_t),
    INTEGER(uint8_t),
    INTEGER(uint16_t),
    INTEGER(uint32_t),
    INTEGER(uint64_t),
    INTEGER(intptr_t),
    INTEGER(uintptr_t),
    INTEGER(intmax_t),
    INTEGER(uintmax_t),
    INTEGER(size_t),
    INTEGER(ssize_t),
    INTEGER(ptrdiff_t),
    INTEGER(off_t),
    INTEGER(pid_t),
    INTEGER(uid_t),
    INTEGER(gid_t),
    INTEGER(mode_t),
    INTEGER(time_t),
    INTEGER(clock_t),
    INTEGER(clockid_t),
    INTEGER(useconds_t),
    INTEGER(wchar_t),
    {"bool", {C_UNSIGNED, 1}},
    {"_Bool", {C_UNSIGNED, 1}},
};

static bool is_word_character(char c)
{
    return isalnum((uint8_t)c) || c == '_';
}

static void advance(PrototypeParser *parser)
{
    const char *at = parser->token + parser->length;
    while (isspace((uint8_t)*at))
        at++;
    size_t length = 0;
    while (is_word_character(at[length]))
        length++;
    if (length == 0)
        length = strncmp(at, "...", 3) == 0 ? 3 : *at != '\0';
    parser->token = at;
    parser->length = length;
}

static bool sees(const PrototypeParser *parser, const char *token)
{
    return parser->length == strlen(token) && memcmp(parser->token, token, parser->length) == 0;
}

static bool accept(PrototypeParser *parser, const char *token)
{
    bool seen = sees(parser, token);
    if (seen)
        advance(parser);
    return seen;
}

static bool sees_name(const PrototypeParser *parser)
{
    return is_word_character(*parser->token) && !isdigit((uint8_t)*parser->token);
}

/* Returns which of the words it took, or `count`. */
static size_t accept_among(PrototypeParser *parser, const char *const *words, size_t count)
{
    size_t i = 0;
    while (i < count && !accept(parser, words[i]))
        i++;
    return i;
}

static void skip_qualifiers(PrototypeParser *parser)
{
    while (accept_among(parser, qualifiers, COUNT_OF(qualifiers)) < COUNT_OF(qualifiers))
        continue;
}

static bool fail(const PrototypeParser *at, const char *problem)
{
    enum { QUOTED = 40 };
    size_t column = (size_t)(at->token - at->text) + 1;
    if (at->length == 0)
        return error_set(at->error, "bad prototype, at its end: %s", problem);
    return error_set(at->error, "bad prototype, at '%.*s' in column %zu: %s",
                     at->length < QUOTED ? (int)at->length : QUOTED, at->token, column, problem);
}

static bool combine_integer(const unsigned *seen, CType *type)
{
    bool is_unsigned = seen[KEY_UNSIGNED] || (seen[KEY_CHAR] && !seen[KEY_SIGNED] && CHAR_MIN == 0);
    *type = (CType){is_unsigned ? C_UNSIGNED : C_SIGNED, sizeof(int)};
    if (seen[KEY_CHAR] || seen[KEY_SHORT])
        type->size = seen[KEY_CHAR] ? sizeof(char) : sizeof(short);
    else if (seen[KEY_LONG])
        type->size = sizeof(long long);
    return seen[KEY_SIGNED] + seen[KEY_UNSIGNED] <= 1 && seen[KEY_CHAR] + seen[KEY_INT] <= 1 &&
           seen[KEY_CHAR] + seen[KEY_SHORT] + (seen[KEY_LONG] + 1) / 2 <= 1;
}

static bool combine(const unsigned *seen, unsigned total, CType *type)
{
    if (seen[KEY_VOID])
        *type = (CType){C_VOID, 0};
    else if (seen[KEY_FLOAT])
        *type = (CType){C_REAL, sizeof(float)};
    else if (seen[KEY_DOUBLE])
        *type = (CType){C_REAL, seen[KEY_LONG] ? sizeof(long double) : sizeof(double)};
    else
        return combine_integer(seen, type);
    return total == 1U + (seen[KEY_DOUBLE] == 1 && seen[KEY_LONG] == 1);
}

/* Sets `known` unless nothing but a pointer to the type can be passed. */
static bool parse_named_type(PrototypeParser *parser, CType *type, bool *known)
{
    bool is_enum = accept(parser, "enum");
    bool tagged = is_enum || accept(parser, "struct") || accept(parser, "union");
    if (!sees_name(parser))
        return fail(parser, "expected a type");
    *type = (CType){C_SIGNED, sizeof(int)};
    *known = is_enum;
    for (size_t i = 0; i < COUNT_OF(named_types) && !tagged; i++)
        if (sees(parser, named_types[i].name)) {
            *type = named_types[i].type;
            *known = true;
        }
    advance(parser);
    return true;
}

/* specifiers = (keyword | qualifier)+ | ["struct" | "union" | "enum"] name */
static bool parse_specifiers(PrototypeParser *parser, CType *type, bool *known)
{
    PrototypeParser start = *parser;
    unsigned seen[KEY_COUNT] = {0}, total = 0;
    for (size_t key; (key = accept_among(parser, keywords, KEY_COUNT)) < KEY_COUNT; total++) {
        seen[key]++;
        skip_qualifiers(parser);
    }
    if (total == 0)
        return parse_named_type(parser, type, known);
    *known = true;
    return combine(seen, total, type) || fail(&start, "these words make no type");
}

static CType pointer_to(CType type)
{
    bool to_char = type.size == 1 && (type.kind == C_SIGNED || type.kind == C_UNSIGNED);
    return (CType){to_char ? C_STRING : C_POINTER, sizeof(void *)};
}

/* declaration = specifiers "*"* [name] ("[" ... "]")*; `name` is left at where the name would be */
static bool parse_declaration(PrototypeParser *parser, CType *type, PrototypeParser *name)
{
    skip_qualifiers(parser);
    PrototypeParser start = *parser;
    bool known = false;
    if (!parse_specifiers(parser, type, &known))
        return false;
    for (skip_qualifiers(parser); accept(parser, "*"); skip_qualifiers(parser))
        *type = pointer_to(*type);
    *name = *parser;
    if (sees_name(parser))
        advance(parser);
    while (accept(parser, "[")) {
        for (; !accept(parser, "]"); advance(parser))
            if (parser->length == 0)
                return fail(parser, "expected ']'");
        *type = pointer_to(*type);
    }
    if (known || type->kind == C_POINTER)
        return true;
    if (sees(&start, "struct") || sees(&start, "union"))
        return fail(&start, "a struct or union can be passed only by pointer");
    return fail(&start, "unknown type; write the C type that it stands for");
}

/* parameter = "..." | declaration */
static bool parse_parameter(PrototypeParser *parser, CPrototype *prototype)
{
    if (prototype->count > 0 && !prototype->variadic && accept(parser, "...")) {
        prototype->variadic = true;
        return true;
    }
    PrototypeParser start = *parser, name;
    CType type;
    if (!parse_declaration(parser, &type, &name))
        return false;
    if (sees(parser, "("))
        return fail(parser, "a pointer to a function cannot be passed; for NULL, write void *");
    if (type.kind == C_VOID)
        return (prototype->count == 0 && sees(&name, ")")) || fail(&start, "void must stand alone");
    if (prototype->count == PROTOTYPE_MAX_PARAMETERS)
        return fail(&start, "more than 32 parameters");
    if (prototype->variadic && type.size < (type.kind == C_REAL ? sizeof(double) : sizeof(int)))
        return fail(&start, "after '...', C passes this as an int or a double; write that");
    prototype->parameters[prototype->count++] = type;
    prototype->fixed += !prototype->variadic;
    return true;
}

/* prototype = declaration "(" [parameter ("," parameter)*] ")" [";"] */
bool prototype_parse(const char *text, CPrototype *prototype, Error *error)
{
    PrototypeParser parser = {.text = text, .token = text, .error = error}, name;
    *prototype = (CPrototype){0};
    advance(&parser);
    if (!parse_declaration(&parser, &prototype->result, &name))
        return false;
    if (!sees_name(&name))
        return fail(&name, "expected the function's name");
    if (name.length > PROTOTYPE_MAX_NAME)
        return fail(&name, "the name is too long");
    memcpy(prototype->name, name.token, name.length);
    advance(&name);
    if (!sees(&name, "("))
        return fail(&name, "expected '('");
    advance(&parser);
    for (bool more = !sees(&parser, ")"); more; more = accept(&parser, ","))
        if (!parse_parameter(&parser, prototype))
            return false;
    if (!accept(&parser, ")"))
        return fail(&parser, "expected ',' or ')'");
    accept(&parser, ";");
    return parser.length == 0 || fail(&parser, "expected nothing more");
}
