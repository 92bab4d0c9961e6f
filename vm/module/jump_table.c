#include "module/jump_table.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

static uint8_t *initial_words(const Module *module)
{
    uint8_t *data = NEW_ARRAY(uint8_t, module->data_size);
    int depth = 0;
    for (const DataItem *item = module->data; item < module->data + module->data_count; item++) {
        depth += (item->kind == DATA_ENTER) - (item->kind == DATA_LEAVE);
        if (depth == 0 && item->kind == DATA_WORDS && item->count)
            memcpy(data + item->offset, item->words, item->count * sizeof *item->words);
    }
    return data;
}

const char *jump_tables_find(JumpTables *tables, uint32_t pc, JumpTable *table)
{
    const Module *module = tables->module;
    const Operand *place = &module->code[pc].destination;
    JumpLayout layout = jump_layout(module->code[pc].op);
    int64_t count_at = (int64_t)place->value + layout.count_at;
    *table = (JumpTable){0};
    if (place->mode != ADDRESS_MP || count_at < 0 || count_at % 4 != 0 ||
        count_at + 4 > module->data_size)
        return "its table must be in the module's data";

    if (!tables->data)
        tables->data = initial_words(module);
    uint32_t count = *(const uint32_t *)(tables->data + count_at);
    int64_t bytes =
        layout.first + (int64_t)count * layout.entry_bytes + (layout.has_default ? 4 : 0);
    if (place->value + bytes > module->data_size)
        return "its table does not fit in the module's data";
    *table = (JumpTable){layout, tables->data + place->value, count};
    return NULL;
}

void jump_tables_free(JumpTables *tables)
{
    free(tables->data);
    tables->data = NULL;
}
