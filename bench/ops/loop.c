#include "bench/ops/loop.h"

#include "module/jump_table.h"

#include "exec/position.h"
#include "exec/run.h"
#include "exec/slot.h"
#include "exec/thread.h"

#include <string.h>

/* Beyond the area, the module's data has the record, then a table for each copy that needs one. */
enum { DATA_TABLES = AREA_BYTES + 8, TABLE_ENTRIES = 8, FRAME_PASSES = 36, CALLEE_SIGNATURE = 1 };

static const char callee_name[] = "callee";

static bool load_self(VmHost *host, Vm *vm, const char *path, const ImportTable *imports,
                      Loaded *loaded, Error *error)
{
    (void)host, (void)path, (void)imports, (void)error;
    *loaded = (Loaded){.code = vm_code_at(vm, position_now(vm))};
    return true;
}

static void ignore_text(VmHost *host, Thread *thread, const char *text)
{
    (void)host, (void)thread, (void)text;
}

static void ignore_start(VmHost *host, Thread *thread, Thread *parent)
{
    (void)host, (void)thread, (void)parent;
}

Vm *loop_open_machine(bool no_fusion, Error *error)
{
    static const VmHost host = {load_self, ignore_text, ignore_start, ignore_text, NULL, NULL};
    return vm_open(&(VmConfig){.gc = gc_default_settings(), .no_fusion = no_fusion},
                   (VmHost *)&host, error);
}

/* The words from `first` up to `end` are pointers, and so is the one at `also` unless that is 0. */
static TypeDescriptor make_type(Module *module, uint32_t size, uint32_t first, uint32_t end,
                                uint32_t also)
{
    uint32_t last = end > also ? end : also + 4, map_bytes = end > 0 ? (last + 31) / 32 : 0;
    uint8_t *map = ARENA_ARRAY(&module->arena, uint8_t, map_bytes + 1);
    for (uint32_t at = 0; at < last; at += 4)
        if ((at >= first && at < end) || (also > 0 && at == also))
            map[at / 32] |= 0x80U >> (at / 4 % 8);
    return (TypeDescriptor){size, map_bytes, map};
}

static void add_types(Module *module)
{
    TypeDescriptor *types = module->types =
        ARENA_ARRAY(&module->arena, TypeDescriptor, OPS_TYPE_COUNT);
    module->type_count = OPS_TYPE_COUNT;
    types[OPS_TYPE_DATA] = make_type(module, module->data_size, STRING_S, AREA_BYTES + 4, 0);
    types[OPS_TYPE_FRAME] = make_type(module, FRAME_AREA + AREA_BYTES, FRAME_AREA + STRING_S,
                                      FRAME_AREA + AREA_BYTES, FRAME_RECORD);
    types[OPS_TYPE_AREA] = make_type(module, AREA_BYTES, STRING_S, AREA_BYTES, 0);
    types[OPS_TYPE_CALLEE] = make_type(module, FRAME_ARGUMENTS, 0, 0, 0);
    types[OPS_TYPE_BYTE] = make_type(module, 1, 0, 0, 0);
    types[OPS_TYPE_WORD] = make_type(module, 4, 0, 0, 0);
    types[OPS_TYPE_LONG] = make_type(module, 8, 0, 0, 0);
    types[OPS_TYPE_PAIR] = make_type(module, 8, 0, 8, 0);
}

static void add_string(Module *module, uint32_t offset, const char *text)
{
    module->data[module->data_count++] =
        (DataItem){DATA_STRING, offset, (uint32_t)strlen(text), .bytes = (const uint8_t *)text};
}

static void add_values(Module *module)
{
    static const int32_t words[] = {WORD_S_VALUE, WORD_M_VALUE};
    static const int64_t bigs[] = {WORD_S_VALUE, WORD_M_VALUE};
    static const double reals[] = {1.5, WORD_M_VALUE + 0.25};
    module->data[module->data_count++] = (DataItem){DATA_WORDS, WORD_S, 2, .words = words};
    module->data[module->data_count++] = (DataItem){DATA_BIGS, BIG_S, 2, .bigs = bigs};
    module->data[module->data_count++] = (DataItem){DATA_REALS, REAL_S, 2, .reals = reals};
    add_string(module, STRING_S, "12345678");
    add_string(module, STRING_M, "12345699");
    add_string(module, POINTER_PAIR, "first");
    add_string(module, POINTER_PAIR + 4, "second");
    module->data_size = DATA_TABLES;
}

/* Every entry of the table leads to `pc`. Returns the operand that names it. */
static Operand add_table(Module *module, Opcode op, int32_t pc)
{
    JumpLayout layout = jump_layout(op);
    uint32_t entry_words = layout.entry_bytes / 4;
    uint32_t first = (layout.first - (uint32_t)layout.count_at) / 4;
    uint32_t count = first + TABLE_ENTRIES * entry_words + 1, offset = module->data_size;
    int32_t *words = ARENA_ARRAY(&module->arena, int32_t, count);
    words[0] = TABLE_ENTRIES;
    for (int32_t i = 0; i < TABLE_ENTRIES; i++) {
        int32_t *entry = words + first + (size_t)i * entry_words;
        if (op == OP_CASE)
            memcpy(entry, (int32_t[]){i, i + 1}, 2 * sizeof(int32_t));
        else if (op == OP_CASEL)
            memcpy(entry, (int64_t[]){i, i + 1}, 2 * sizeof(int64_t));
        entry[layout.pc_at / 4] = pc;
    }
    words[count - 1] = pc;
    module->data[module->data_count++] = (DataItem){DATA_WORDS, offset, count, .words = words};
    module->data_size += (count * 4 + 7) / 8 * 8;
    return (Operand){ADDRESS_MP, (int32_t)offset - layout.count_at, 0};
}

static void emit(Module *module, Opcode op, Operand source, Operand middle, Operand destination)
{
    module->code[module->code_count++] = (Instruction){op, source, middle, destination};
}

static Operand operand(AddressMode mode, int32_t value)
{
    return (Operand){mode, value, 0};
}

enum { FRAMING_INSTRUCTIONS = 13 + CASE_SETUP };

/* Leaves the same values in all three copies of the area. loop_run sets the passes. */
static void emit_prologue(Module *module, const OpCase *op_case)
{
    const Operand none = {0}, area = operand(ADDRESS_IMMEDIATE, OPS_TYPE_AREA);
    const Operand frame = operand(ADDRESS_FP, FRAME_AREA), data = operand(ADDRESS_MP, 0);
    const Operand record = operand(ADDRESS_FP, FRAME_RECORD);
    emit(module, OP_MOVMP, data, area, frame);
    for (uint32_t i = 0; i < op_case->setup_count; i++)
        module->code[module->code_count++] = op_case->setup[i];
    emit(module, OP_MOVMP, frame, area, data);
    emit(module, OP_NEWZ, area, none, record);
    emit(module, OP_MOVMP, frame, area, operand(ADDRESS_FP_INDIRECT, FRAME_RECORD));
    emit(module, OP_MOVP, record, none, operand(ADDRESS_MP, AREA_BYTES));
    /* The scale and the shift of fixed-point arithmetic. */
    emit(module, OP_MOVW, operand(ADDRESS_IMMEDIATE, 3), none,
         operand(ADDRESS_FP, FRAME_TEMPORARIES));
    emit(module, OP_MOVW, operand(ADDRESS_IMMEDIATE, 4), none,
         operand(ADDRESS_FP, FRAME_TEMPORARIES + 8));
}

static void emit_copy(Module *module, const OpCase *op_case, int32_t end)
{
    int32_t next = (int32_t)(module->code_count + op_case->body_count);
    for (uint32_t i = 0; i < op_case->body_count; i++) {
        Instruction each = op_case->body[i];
        const OpcodeInfo *info = &opcode_table[each.op];
        int32_t *target = &each.destination.value;
        if (info->destination == OPERAND_PC)
            *target = *target == TO_NEXT_COPY ? next : *target == TO_END ? end : end + 1;
        else if (info->flow == FLOW_TABLE)
            each.destination = add_table(module, each.op, next);
        module->code[module->code_count++] = each;
    }
}

static void emit_loop(Module *module, const OpCase *op_case, uint32_t copies)
{
    const Operand none = {0}, passes = operand(ADDRESS_FP, FRAME_PASSES);
    int32_t top = (int32_t)module->code_count,
            end = top + (int32_t)(copies * op_case->body_count) + 2;
    for (uint32_t i = 0; i < copies; i++)
        emit_copy(module, op_case, end);
    emit(module, OP_SUBW, operand(ADDRESS_IMMEDIATE, 1), none, passes);
    emit(module, OP_BGTW, passes, operand(ADDRESS_IMMEDIATE, 0), operand(ADDRESS_IMMEDIATE, top));
    emit(module, OP_RET, none, none, none);
    emit(module, OP_RET, none, none, none); /* all of the callee */
}

static void add_links(Module *module)
{
    static const Import callee = {.name = callee_name, .signature = CALLEE_SIGNATURE};
    module->exports = ARENA_NEW(&module->arena, Export);
    module->exports[0] =
        (Export){callee_name, CALLEE_SIGNATURE, (int32_t)module->code_count - 1, OPS_TYPE_CALLEE};
    module->imports = ARENA_NEW(&module->arena, ImportTable);
    module->imports[0] = (ImportTable){&callee, 1};
    module->export_count = module->import_count = 1;
    module->flags = MODULE_HAS_IMPORTS;
}

bool loop_build(UnrolledLoop *loop, Vm *vm, const OpCase *op_case, uint32_t copies, Error *error)
{
    Module *module = module_new();
    uint32_t tables = opcode_table[op_case->body[0].op].flow == FLOW_TABLE ? copies : 0;
    module->name = "Loop";
    module->entry_pc = 0;
    module->entry_type = OPS_TYPE_FRAME;
    module->code = ARENA_ARRAY(&module->arena, Instruction,
                               FRAMING_INSTRUCTIONS + copies * op_case->body_count);
    module->data = ARENA_ARRAY(&module->arena, DataItem, 8 + tables);
    add_values(module);
    emit_prologue(module, op_case);
    emit_loop(module, op_case, copies);
    add_types(module);
    add_links(module);
    *loop = (UnrolledLoop){vm, vm_add_module(vm, module, op_case->name, error)};
    return loop->code != NULL;
}

bool loop_run(const UnrolledLoop *loop, uint32_t passes, LoopRun *run, Error *error)
{
    Vm *vm = loop->vm;
    if (!vm_start(vm, loop->code, NULL, 0, error))
        return false;
    memcpy(vm->first_thread->fp + FRAME_PASSES, &passes, sizeof passes);
    uint64_t executed = run_executed(vm), start = clock_ticks_isolated(&vm->clock);
    VmOutcome outcome = vm_run(vm);
    run->cycles = clock_elapsed(start, clock_ticks_ordered(&vm->clock));
    run->executed = run_executed(vm) - executed;
    return outcome == VM_FINISHED || error_set(error, "the loop of %s failed", loop->code->path);
}

size_t loop_slot_bytes(void)
{
    return sizeof(Slot);
}

bool loop_has_same_handlers(const UnrolledLoop *a, const UnrolledLoop *b)
{
    uint32_t middle = a->code->module->code_count / 2;
    for (uint32_t pc = middle; pc < middle + GROUP_MAX; pc++)
        if (a->code->slots[pc].handler != b->code->slots[pc].handler)
            return false;
    return true;
}
