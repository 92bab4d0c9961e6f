/* A Dis module in memory: what a .dis file holds, and with `symbols` what its .sbl holds. */
#pragma once

#include "base/arena.h"
#include "module/opcode.h"

#include <stdbool.h>

/* The layout that compiled code assumes of a frame, in bytes. */
enum { FRAME_RESULT = 16, FRAME_TEMPORARIES = 20, FRAME_ARGUMENTS = 32 };

typedef enum AddressMode {
    ADDRESS_NONE,
    ADDRESS_IMMEDIATE,   /* $value */
    ADDRESS_FP,          /* value(fp) */
    ADDRESS_MP,          /* value(mp) */
    ADDRESS_FP_INDIRECT, /* field(value(fp)); never a middle operand */
    ADDRESS_MP_INDIRECT, /* field(value(mp)); never a middle operand */
} AddressMode;

typedef struct Operand {
    AddressMode mode;
    int32_t value;
    int32_t field;
} Operand;

typedef struct Instruction {
    Opcode op;
    Operand source, middle, destination;
} Instruction;

/* The top bit of map[0] is set if the first word is a pointer, and so on. */
typedef struct TypeDescriptor {
    uint32_t size;
    uint32_t map_bytes;
    const uint8_t *map;
} TypeDescriptor;

/* Numbered as in the file. */
typedef enum DataKind {
    DATA_BYTES = 1,
    DATA_WORDS = 2,
    DATA_STRING = 3,
    DATA_REALS = 4,
    DATA_ARRAY = 5, /* makes an array, and stores it at `offset` */
    DATA_ENTER = 6, /* later offsets count from element `index` of the array at `offset` */
    DATA_LEAVE = 7, /* undoes the last DATA_ENTER */
    DATA_BIGS = 8,
} DataKind;

typedef struct DataItem {
    DataKind kind;
    uint32_t offset;
    uint32_t count; /* of values; of UTF-8 bytes for a string; 1 for the other kinds */
    union {
        const uint8_t *bytes; /* also a string's */
        const int32_t *words;
        const double *reals;
        const int64_t *bigs;
        struct {
            int32_t type, length;
        } array;
        int32_t index;
    };
} DataItem;

typedef struct Export {
    const char *name;
    uint32_t signature;
    int32_t pc, type; /* both -1 for ".mp", which stands for the module's data */
} Export;

typedef struct Import {
    const char *name;
    uint32_t signature;
    const char *type_text; /* what was digested, if the module was compiled in memory; else NULL */
} Import;

typedef struct ImportTable {
    const Import *functions;
    uint32_t count;
} ImportTable;

typedef struct HandlerCase {
    const char *pattern;
    int32_t pc;
} HandlerCase;

/* Covers first_pc up to but not including end_pc. Inner handlers come first. */
typedef struct ExceptionHandler {
    int32_t exception_offset; /* in the frame */
    int32_t first_pc, end_pc;
    int32_t clear_type;      /* the frame's pointers to drop on entry, or -1 */
    uint32_t declared_count; /* how many of the first cases name declared exceptions */
    uint32_t case_count;
    const HandlerCase *cases;
    int32_t default_pc; /* or -1 */
} ExceptionHandler;

typedef enum ModuleFlag {
    MODULE_MUST_COMPILE = 1 << 0,
    MODULE_DONT_COMPILE = 1 << 1,
    MODULE_SHARED_DATA = 1 << 2,
    MODULE_NATIVE = 1 << 3,
    MODULE_OLD_IMPORTS = 1 << 4,
    MODULE_HAS_HANDLERS = 1 << 5,
    MODULE_HAS_IMPORTS = 1 << 6,
} ModuleFlag;

typedef struct Symbols Symbols;

/* Everything that a module points at lives in its arena. */
typedef struct Module {
    Arena arena;
    const char *name;
    uint32_t flags; /* ModuleFlags */
    uint32_t stack_extent;
    uint32_t data_size;           /* described by type 0, unless it is 0 */
    int32_t entry_pc, entry_type; /* or -1 */

    Instruction *code;
    TypeDescriptor *types;
    DataItem *data;
    Export *exports;
    ImportTable *imports;
    ExceptionHandler *handlers;
    uint32_t code_count, type_count, data_count, export_count, import_count, handler_count;

    const char *source_path; /* where the compiler says that it found the source, or NULL */
    Symbols *symbols;        /* or NULL */
} Module;

Module *module_new(void);
void module_free(Module *module);

static inline bool operand_is_indirect(const Operand *operand)
{
    return operand->mode == ADDRESS_FP_INDIRECT || operand->mode == ADDRESS_MP_INDIRECT;
}

static inline bool operand_is_in_frame(const Operand *operand)
{
    return operand->mode == ADDRESS_FP || operand->mode == ADDRESS_FP_INDIRECT;
}

/* Whether the word that holds byte `offset` is a pointer. */
static inline bool type_has_pointer_at(const TypeDescriptor *type, uint32_t offset)
{
    return offset / 32 < type->map_bytes && type->map[offset / 32] & 0x80 >> offset / 4 % 8;
}
