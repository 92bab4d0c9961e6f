/* The variables and types that a module's symbols describe. */
#pragma once

#include "module/scanner.h"

/* By the letter that a .sbl file has for each. */
typedef enum SymbolKind {
    SYMBOL_NONE = 'n',
    SYMBOL_NIL = 'N',
    SYMBOL_BIG = 'B',
    SYMBOL_BYTE = 'b',
    SYMBOL_INT = 'i',
    SYMBOL_REAL = 'f',
    SYMBOL_STRING = 's',
    SYMBOL_POLYMORPHIC = 'P',
    SYMBOL_ADT = 'a',
    SYMBOL_PICK = 'p',
    SYMBOL_TUPLE = 't',
    SYMBOL_MODULE = 'm',
    SYMBOL_FUNCTION = 'F',
    SYMBOL_ARRAY = 'A',
    SYMBOL_CHANNEL = 'C',
    SYMBOL_LIST = 'L',
    SYMBOL_REF = 'R',
} SymbolKind;

typedef struct SymbolType SymbolType;

/* A variable, or a field. Its offset is in the frame, the module's data, or the adt. */
typedef struct SymbolVariable {
    const char *name;
    uint32_t offset;
    SourcePoint declared;
    const SymbolType *type;
} SymbolVariable;

typedef struct VariableList {
    const SymbolVariable *at;
    uint32_t count;
} VariableList;

/* Types refer to each other in circles; in a damaged file an adt can even contain itself. */
struct SymbolType {
    SymbolKind kind;
    const char *name; /* of an adt, a tag or a module; else NULL */
    uint32_t size;
    VariableList fields;       /* a pick's are those that all of its tags have */
    const SymbolType *element; /* of an array, a channel, a list or a ref */
    const SymbolType *tags;    /* a pick's, by number: each is an adt with the further fields */
    uint32_t tag_count;
};

typedef struct TypeTable {
    const SymbolType *at;
    uint32_t count;
} TypeTable;

/* Locals of different scopes, and temporaries, share places in the frame. */
typedef struct FrameVariables {
    VariableList arguments, locals;
} FrameVariables;

typedef struct ModuleVariables {
    VariableList globals;
    const FrameVariables *frames; /* by the index of the function in the symbols */
} ModuleVariables;

/* Parses the text that the symbols keep, into `arena`. Without symbols all is empty. */
ModuleVariables module_variables(const Module *module, Arena *arena);
/* The variable whose bytes include `offset`, or NULL. */
const SymbolVariable *variable_at(VariableList variables, uint32_t offset);

static inline bool variable_covers(const SymbolVariable *variable, uint32_t offset)
{
    return offset >= variable->offset && offset - variable->offset < variable->type->size;
}

TypeTable scan_type_table(Scanner *scanner);
VariableList scan_variables(Scanner *scanner, TypeTable types);
FrameVariables scan_frame(Scanner *scanner, TypeTable types);
