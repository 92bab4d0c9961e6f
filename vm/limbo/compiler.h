/* What all stages of the compiler share: memory, names, source positions, errors and limits. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "limbo/compile.h"

#include <setjmp.h>
#include <string.h>

/* docs/limits.md states these. */
enum {
    LIMIT_FILE_BYTES = 16 << 20,
    LIMIT_SOURCE_BYTES = 64 << 20, /* with all that is included */
    LIMIT_FILES = 4096,
    LIMIT_INCLUDE_DEPTH = 32,
    LIMIT_NESTING = 2000,
    LIMIT_ERRORS = 50,
    LIMIT_WARNINGS = 200,
    LIMIT_TYPE_BYTES = 60000, /* a field's offset must fit in 16 bits */
    LIMIT_ARGUMENT_BYTES = 16000,
    LIMIT_FRAME_BYTES = 16 << 20,
    LIMIT_DATA_BYTES = 64 << 20,
    LIMIT_INSTRUCTIONS = 4 << 20,
    LIMIT_STEPS = 2000000, /* see compiler_enter */
};

/* Lines count from 1, columns (in characters) from 0. */
typedef struct TextPosition {
    uint64_t file : 14, line : 25, column : 25;
} TextPosition;

typedef struct CodeSpan {
    TextPosition start, end;
} CodeSpan;

typedef struct Decl Decl;

/* There is one Name for each spelling, so names are compared by address. */
typedef struct Name {
    const char *text;
    uint32_t length, hash;
    uint8_t token; /* a TokenKind */
    Decl *binding; /* what it means at the point that is being checked */
} Name;

/* It lives in the module's arena, as the symbols keep it. */
typedef struct Source {
    const char *path, *text;
    size_t length;
} Source;

typedef struct PairTable PairTable;

/* A hash table from a pair of addresses or numbers to an address. A zeroed PairMap is empty. */
typedef struct PairMap {
    PairTable *table;
} PairMap;

typedef struct Types Types;

typedef struct Compiler {
    Arena arena;       /* holds everything that does not outlive the compilation */
    VEC(void *) large; /* but for large vectors, which grow without leaving old copies behind */
    Module *module;
    const CompileOptions *options;
    Buffer *diagnostics;
    unsigned error_count, warning_count;
    bool drops_unused; /* leaves out the functions that nothing refers to */
    bool has_unused;   /* the generator has come to those, which it does last */
    jmp_buf give_up;
    unsigned depth;
    size_t steps;
    TextPosition here; /* the last place given to compiler_enter */

    VEC(Source) sources;
    size_t source_bytes;
    VEC(Name *) names;
    PairTable *pair_tables; /* those of all PairMaps, for freeing */
    Map name_index;         /* from the hash of a name to its place in `names` */
    PairMap members;        /* (owner, name) to Decl */
    Types *types;
    Buffer text, path; /* scratch space, which must be freed even after giving up */
} Compiler;

#define ALLOCATE(compiler, Type) ARENA_NEW(&(compiler)->arena, Type)
#define ALLOCATE_ARRAY(compiler, Type, count) ARENA_ARRAY(&(compiler)->arena, Type, count)

/* As VEC_PUSH, but the vector is freed with the compiler. */
#define APPEND(compiler, vec, ...)                                                                 \
    do {                                                                                           \
        __typeof__((vec)->at[0]) appended_ = (__VA_ARGS__);                                        \
        if ((vec)->count == (vec)->capacity)                                                       \
            (vec)->at = compiler_grow(compiler, (vec)->at, &(vec)->capacity,                       \
                                      sizeof(__typeof__(appended_)));                              \
        (vec)->at[(vec)->count++] = appended_;                                                     \
    } while (0)

void *compiler_grow(Compiler *compiler, const void *items, size_t *capacity, size_t item_size);
/* Frees all but the module. */
void compiler_free(Compiler *compiler);

Name *name_intern(Compiler *compiler, const char *text, size_t length);
Name *name_printf(Compiler *compiler, const char *format, ...) PRINTF_LIKE(2, 3);

void *pair_get(const PairMap *map, const void *first, uintptr_t second);
void pair_put(Compiler *compiler, PairMap *map, const void *first, uintptr_t second, void *value);

void compiler_error(Compiler *compiler, TextPosition at, const char *format, ...) PRINTF_LIKE(3, 4);
void compiler_verror(Compiler *compiler, TextPosition at, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);
void compiler_warn(Compiler *compiler, TextPosition at, const char *format, ...) PRINTF_LIKE(3, 4);
/* Reports an error and abandons the compilation. */
_Noreturn void compiler_fatal(Compiler *compiler, TextPosition at, const char *format, ...)
    PRINTF_LIKE(3, 4);

/*
 * Every recursion whose depth the source controls goes between these two. That bounds the C stack,
 * and also the work, which a few lines of types built from types could make exponential.
 */
void compiler_enter(Compiler *compiler, TextPosition at);

static inline void compiler_leave(Compiler *compiler)
{
    compiler->depth--;
}

static inline uint32_t round_up(uint32_t value, uint32_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}
