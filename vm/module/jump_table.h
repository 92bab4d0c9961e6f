/*
 * The tables of case, casel, casec and goto, which lie in a module's data. A table is a count, that
 * many entries in rising order, and the default pc. An entry is a low bound, a high bound and a pc.
 * A number's high bound lies just past the range, so it may have wrapped; a string's lies in the
 * range, or is nil. goto has only pcs, with the count before the place that its operand names.
 */
#pragma once

#include "module/module.h"

enum { NO_DEFAULT = -1 }; /* also of a pick that names every tag */

/* In bytes, from the place that the operand names. */
typedef struct JumpLayout {
    int32_t count_at;
    uint32_t first, entry_bytes, pc_at;
    bool has_default;
} JumpLayout;

typedef struct JumpTable {
    JumpLayout layout;
    const uint8_t *start;
    uint32_t count;
} JumpTable;

/* Finds tables as the module starts with them. Set `module`, and leave `data` NULL. */
typedef struct JumpTables {
    const Module *module;
    uint8_t *data;
} JumpTables;

static inline JumpLayout jump_layout(Opcode op)
{
    return op == OP_GOTO    ? (JumpLayout){-4, 0, 4, 0, false}
           : op == OP_CASEL ? (JumpLayout){0, 8, 24, 16, true}
                            : (JumpLayout){0, 4, 12, 8, true};
}

/* The default lies where entry `count` would. */
static inline const uint8_t *jump_table_entry(const JumpTable *table, uint32_t index)
{
    return table->start + table->layout.first + (size_t)index * table->layout.entry_bytes;
}

/* The pc of an entry, or the default if `index` is the count. */
static inline int32_t jump_table_target(const JumpTable *table, uint32_t index)
{
    if (index < table->count)
        return *(const int32_t *)(jump_table_entry(table, index) + table->layout.pc_at);
    return table->layout.has_default ? *(const int32_t *)jump_table_entry(table, index)
                                     : NO_DEFAULT;
}

/* Says what is wrong with the table's place, or gives NULL, as it does for a verified module. */
const char *jump_tables_find(JumpTables *tables, uint32_t pc, JumpTable *table);
void jump_tables_free(JumpTables *tables);
