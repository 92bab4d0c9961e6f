/* The module's data: globals, constants and jump tables. */
#include "limbo/gen.h"

enum { IMMEDIATE_LIMIT = 1 << 29 };

static void reserve(Generator *g, FrameSlot *slot, uint32_t alignment, size_t size)
{
    uint32_t offset = round_up(g->data_size, alignment);
    if (offset + size > LIMIT_DATA_BYTES)
        compiler_fatal(g->compiler, g->compiler->here, "the module's data takes more than %d MB",
                       LIMIT_DATA_BYTES >> 20);
    g->data_size = offset + (uint32_t)size;
    slot->offset = (int32_t)offset;
    slot->in_data = true;
    slot->is_far = g->data_size > INT16_MAX;
}

static FrameSlot *slot_with_layout(Generator *g, Layout *layout, const Expr *value)
{
    FrameSlot *slot = ALLOCATE(g->compiler, FrameSlot);
    slot->layout = layout;
    slot->value = value;
    reserve(g, slot, layout->alignment, layout->descriptor.size);
    APPEND(g->compiler, &g->data, slot);
    return slot;
}

FrameSlot *data_slot(Generator *g, Type *type, const Expr *value)
{
    return slot_with_layout(g, layout_of(g, type), value);
}

ValuePlace zero_place(Generator *g, Layout *layout)
{
    if (!layout->zero)
        layout->zero = slot_with_layout(g, layout, NULL);
    return direct(layout->zero);
}

/* Machines differ in what nil is, so it is a pointer that nothing sets, and never a number. */
ValuePlace nil_place(Generator *g)
{
    return zero_place(g, layout_of(g, type_basic(g->compiler, TYPE_NIL)));
}

bool is_zero(const Expr *expr)
{
    if (expr->kind != EXPR_TUPLE)
        return expr->kind == EXPR_STRING ? expr->text.length == 0
                                         : expr_is_literal(expr) && expr->integer == 0;
    VEC_EACH (item, &expr->items)
        if (!is_zero(*item))
            return false;
    return true;
}

static ValuePlace pooled(Generator *g, const Expr *literal, const void *key, uintptr_t detail)
{
    FrameSlot *slot = pair_get(&g->constants, key, detail);
    if (!slot) {
        slot =
            data_slot(g, literal->type, arena_copy(&g->compiler->arena, literal, sizeof *literal));
        pair_put(g->compiler, &g->constants, key, detail, slot);
    }
    return direct(slot);
}

ValuePlace constant_place(Generator *g, const Expr *literal)
{
    TypeKind kind = literal->type->kind == TYPE_FIXED ? TYPE_INT : literal->type->kind;
    if (kind == TYPE_INT && literal->integer >= -IMMEDIATE_LIMIT &&
        literal->integer < IMMEDIATE_LIMIT)
        return immediate((int32_t)literal->integer);
    if (is_zero(literal))
        return zero_place(g, layout_of(g, literal->type));
    if (kind == TYPE_STRING)
        return pooled(g, literal, literal->text.bytes, literal->text.length);
    return pooled(g, literal, type_basic(g->compiler, kind), (uintptr_t)literal->integer);
}

ValuePlace real_place(Generator *g, double value)
{
    Type *type = type_basic(g->compiler, TYPE_REAL);
    return constant_place(g, &(Expr){.kind = EXPR_REAL, .type = type, .real = value});
}

/* Numbers of one kind that follow each other are gathered into one item. */
typedef struct DataWriter {
    Generator *g;
    VEC(DataItem) items;
    DataItem run;
    Buffer *run_bytes;
    size_t total;
} DataWriter;

static void end_run(DataWriter *writer)
{
    Compiler *compiler = writer->g->compiler;
    if (writer->run.count == 0)
        return;
    writer->run.bytes =
        arena_copy(&compiler->module->arena, writer->run_bytes->bytes, writer->run_bytes->length);
    APPEND(compiler, &writer->items, writer->run);
    writer->run.count = 0;
}

static void count_bytes(DataWriter *writer, size_t size)
{
    writer->total += size;
    if (writer->total > LIMIT_DATA_BYTES)
        compiler_fatal(writer->g->compiler, writer->g->compiler->here,
                       "the module's initial values take more than %d MB", LIMIT_DATA_BYTES >> 20);
}

static void add_item(DataWriter *writer, DataItem item)
{
    end_run(writer);
    count_bytes(writer, sizeof item + item.count);
    APPEND(writer->g->compiler, &writer->items, item);
}

static void add_number(DataWriter *writer, DataKind kind, uint32_t offset, const void *bytes,
                       uint32_t size)
{
    DataItem *run = &writer->run;
    if (run->count == 0 || run->kind != kind || run->offset + run->count * size != offset) {
        end_run(writer);
        count_bytes(writer, sizeof *run);
        buffer_clear(writer->run_bytes);
        *run = (DataItem){.kind = kind, .offset = offset};
    }
    count_bytes(writer, size);
    buffer_add(writer->run_bytes, bytes, size);
    run->count++;
}

static void add_word(DataWriter *writer, uint32_t offset, int64_t value)
{
    add_number(writer, DATA_WORDS, offset, &(int32_t){(int32_t)value}, WORD_BYTES);
}

static void add_big(DataWriter *writer, uint32_t offset, int64_t value)
{
    add_number(writer, DATA_BIGS, offset, &value, LONG_BYTES);
}

static void add_value(DataWriter *writer, uint32_t offset, const Expr *value);

static void add_elements(DataWriter *writer, int64_t first, int64_t end, const Expr *value)
{
    if (!value || is_zero(value))
        return;
    uint32_t size = type_laid_out(writer->g->compiler, value->type)->size;
    for (int64_t i = first; i < end; i++)
        add_value(writer, (uint32_t)i * size, value);
}

static void add_array(DataWriter *writer, uint32_t offset, const Expr *array)
{
    Generator *g = writer->g;
    int64_t length = array->left->integer;
    Type *element = array->type->element;
    add_item(writer, (DataItem){DATA_ARRAY, offset, 1,
                                .array = {descriptor_place(g, element).value, (int32_t)length}});
    LabelRanges ranges = {0};
    const Expr *filler = NULL;
    for (size_t i = 0; i < array->items.count; i++)
        if (labels_collect(g->compiler, &array->items.at[i]->items, i, &ranges))
            filler = array->items.at[i]->left;
    if (length == 0 || (ranges.count == 0 && (!filler || is_zero(filler))))
        return;
    if (length * element->size >= IMMEDIATE_LIMIT)
        compiler_fatal(g->compiler, array->span.start,
                       "an array with initial values must be under %d MB", IMMEDIATE_LIMIT >> 20);

    labels_sort(&ranges);
    add_item(writer, (DataItem){DATA_ENTER, offset, 1, .index = 0});
    int64_t next = 0;
    VEC_EACH (range, &ranges) {
        add_elements(writer, next, range->low->integer, filler);
        next = range->high->integer + 1;
        add_elements(writer, range->low->integer, next, array->items.at[range->arm]->left);
    }
    add_elements(writer, next, length, filler);
    add_item(writer, (DataItem){.kind = DATA_LEAVE, .count = 1});
}

static void add_value(DataWriter *writer, uint32_t offset, const Expr *value)
{
    Compiler *compiler = writer->g->compiler;
    TypeKind kind = value->type->kind;
    compiler->here = value->span.start;
    if (value->kind == EXPR_TUPLE) {
        const Field *fields = type_laid_out(compiler, value->type)->fields.at;
        for (size_t i = 0; i < value->items.count; i++)
            add_value(writer, offset + fields[i].offset, value->items.at[i]);
    } else if (value->kind == EXPR_ARRAY) {
        add_array(writer, offset, value);
    } else if (type_is_pointer(value->type)) {
        Text text = value->text;
        if (!is_zero(value))
            add_item(writer, (DataItem){DATA_STRING, offset, (uint32_t)text.length,
                                        .bytes = arena_copy(&compiler->module->arena, text.bytes,
                                                            text.length)});
    } else if (kind == TYPE_REAL) {
        add_number(writer, DATA_REALS, offset, &value->real, LONG_BYTES);
    } else if (kind == TYPE_BIG) {
        add_big(writer, offset, value->integer);
    } else if (kind == TYPE_BYTE) {
        add_number(writer, DATA_BYTES, offset, &(uint8_t){(uint8_t)value->integer}, 1);
    } else {
        add_word(writer, offset, value->integer);
    }
}

/*
 * A table begins with the number of its entries. An entry of `goto` is a pc. An entry of the others
 * is the least value, one past the greatest (of strings, the greatest or nil), and a pc; and their
 * default pc comes last. In `casel`, each of those takes 8 bytes.
 */
static uint32_t table_unit(const CaseTable *table)
{
    return table->op == OP_CASEL ? LONG_BYTES : WORD_BYTES;
}

static size_t table_size(const CaseTable *table)
{
    if (table->op == OP_GOTO)
        return (table->ranges.count + 1) * WORD_BYTES;
    return (3 * table->ranges.count + 2) * table_unit(table);
}

static void add_bounds(DataWriter *writer, const CaseTable *table, const LabelRange *range,
                       uint32_t at, uint8_t *map)
{
    if (table->op == OP_CASE) {
        add_word(writer, at, range->low->integer);
        add_word(writer, at + WORD_BYTES, range->high->integer + 1);
    } else if (table->op == OP_CASEL) {
        add_big(writer, at, range->low->integer);
        add_big(writer, at + LONG_BYTES, (int64_t)((uint64_t)range->high->integer + 1));
    } else {
        const Layout *pointer = layout_of(writer->g, range->low->type);
        map_add_pointers(map, pointer, at);
        map_add_pointers(map, pointer, at + WORD_BYTES);
        add_value(writer, at, range->low);
        if (range->high != range->low)
            add_value(writer, at + WORD_BYTES, range->high);
    }
}

static void add_table(DataWriter *writer, const CaseTable *table, uint8_t *map)
{
    uint32_t at = (uint32_t)table->slot->offset, unit = table_unit(table);
    uint32_t first_pc = table->function->first_pc;
    add_word(writer, at, (int64_t)table->ranges.count);
    at += unit;
    VEC_EACH (range, &table->ranges) {
        if (table->op != OP_GOTO) {
            add_bounds(writer, table, range, at, map);
            at += 2 * unit;
        }
        add_word(writer, at, first_pc + table->targets.at[range->arm]);
        at += unit;
    }
    if (table->op != OP_GOTO)
        add_word(writer, at, first_pc + VEC_LAST(&table->targets));
}

void data_finish(Generator *g)
{
    Module *module = g->compiler->module;
    VEC_EACH (table, &g->tables) {
        reserve(g, (*table)->slot, table_unit(*table), table_size(*table));
        *(*table)->operand += (*table)->slot->offset;
    }
    module->data_size = round_up(g->data_size + 1, WORD_BYTES);

    DataWriter writer = {.g = g, .run_bytes = &g->compiler->text};
    uint8_t *map = map_for_size(g, module->data_size);
    VEC_EACH (item, &g->data) {
        const FrameSlot *slot = *item;
        map_add_pointers(map, slot->layout, (uint32_t)slot->offset);
        if (slot->value)
            add_value(&writer, (uint32_t)slot->offset, slot->value);
    }
    VEC_EACH (table, &g->tables)
        add_table(&writer, *table, map);
    end_run(&writer);

    g->descriptors.at[0] = descriptor_of_map(map, module->data_size);
    module->data_count = (uint32_t)writer.items.count;
    module->data =
        arena_copy(&module->arena, writer.items.at, writer.items.count * sizeof(DataItem));
}
