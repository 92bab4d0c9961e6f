#include "exec/decode.h"

#include "exec/cases.h"
#include "exec/liveness.h"
#include "exec/modes.h"
#include "exec/stack.h"
#include "exec/variant.h"
#include "heap/array.h"

enum { SMALL_OBJECT_BYTES = 128, MASK_BITS = 64 };

static SlotOperand pack(Operand operand)
{
    if (operand.mode == ADDRESS_FP_INDIRECT || operand.mode == ADDRESS_MP_INDIRECT)
        return (SlotOperand){.base = (uint16_t)operand.value, .field = (uint16_t)operand.field};
    return (SlotOperand){.value = operand.value};
}

static SlotNote plain_note(const Instruction *instruction)
{
    OperandKind middle_kind = opcode_table[instruction->op].middle;
    Operand middle = instruction->middle;
    if (middle.mode == ADDRESS_NONE && middle_kind == OPERAND_OPTIONAL)
        middle = (Operand){ADDRESS_IMMEDIATE, 0, 0};
    else if (middle.mode == ADDRESS_NONE && middle_kind != OPERAND_NONE)
        middle = instruction->destination;
    return (SlotNote){
        .form = (uint8_t)instruction->op,
        .s = pack(instruction->source),
        .m = pack(middle),
        .d = pack(instruction->destination),
        .s_mode = (uint8_t)instruction->source.mode,
        .m_mode = (uint8_t)middle.mode,
        .d_mode = (uint8_t)instruction->destination.mode,
    };
}

/* The opcode that does the same with s and m exchanged, or OP_NOP. */
static Opcode mirror_of(Opcode op)
{
    // clang-format off
#define SAME(name) [OP_##name] = OP_##name
#define PAIR(a, b) [OP_##a] = OP_##b, [OP_##b] = OP_##a
#define COMPARISONS(T) SAME(BEQ##T), SAME(BNE##T), PAIR(BLT##T, BGT##T), PAIR(BLE##T, BGE##T)
    static const uint8_t mirrors[OPCODE_COUNT] = {
        SAME(ADDW), SAME(MULW), SAME(ANDW), SAME(ORW), SAME(XORW),
        SAME(ADDL), SAME(MULL), SAME(ANDL), SAME(ORL), SAME(XORL),
        SAME(ADDF), SAME(MULF), SAME(BEQC), SAME(BNEC),
        COMPARISONS(B), COMPARISONS(W), COMPARISONS(L), COMPARISONS(F),
    };
    // clang-format on
    return mirrors[op];
}

static int rank_of(AddressMode mode, SlotOperand operand, const SlotNote *previous)
{
    static const int ranks[] = {[ADDRESS_IMMEDIATE] = 0,
                                [ADDRESS_MP] = 1,
                                [ADDRESS_FP] = 2,
                                [ADDRESS_MP_INDIRECT] = 3,
                                [ADDRESS_FP_INDIRECT] = 4};
    enum { JUST_MADE = 5 };
    AddressMode made_in = ADDRESS_NONE;
    const SlotOperand *made = previous ? result_of(previous, &made_in) : NULL;
    bool is_it = made && mode == made_in && operand.offset == made->offset;
    bool is_its_field = made && mode == ADDRESS_FP_INDIRECT && made_in == ADDRESS_FP &&
                        operand.base == made->offset;
    return is_it || is_its_field ? JUST_MADE : ranks[mode];
}

/* With one order for the operands, handlers.tab needs half the variants. */
static void order_operands(SlotNote *note, const SlotNote *previous)
{
    Opcode mirror = note->form < OPCODE_COUNT ? mirror_of(note->form) : OP_NOP;
    bool updates_field = note->m_mode == note->d_mode && note->m.offset == note->d.offset &&
                         note->m_mode >= ADDRESS_FP_INDIRECT;
    if (mirror == OP_NOP || updates_field)
        return;
    int lead = rank_of(note->s_mode, note->s, previous) - rank_of(note->m_mode, note->m, previous);
    if (opcode_table[mirror].flow == FLOW_BRANCH ? lead >= 0 : lead <= 0)
        return;
    SlotNote old = *note;
    note->form = (uint8_t)mirror;
    note->s = old.m;
    note->s_mode = old.m_mode;
    note->m = old.s;
    note->m_mode = old.s_mode;
}

static uint64_t packed_operand(OperandKind kind, AddressMode mode, SlotOperand operand)
{
    if (mode == ADDRESS_FP_INDIRECT || mode == ADDRESS_MP_INDIRECT)
        return operand.base | (uint32_t)operand.field << NARROW_BITS;
    return operand.offset & ((UINT64_C(1) << packed_bits(kind, mode)) - 1);
}

void decode_pack(Slot *slot)
{
    const SlotNote *note = slot_note(slot);
    const OpcodeInfo *info = info_of(note);
    uint32_t d_from = packed_bits(info->source, note->s_mode);
    uint32_t m_from = d_from + packed_bits(info->destination, note->d_mode);
    slot->packed = packed_operand(info->source, note->s_mode, note->s) |
                   packed_operand(info->destination, note->d_mode, note->d) << d_from;
    if (m_from < PACKED_BITS)
        slot->packed |= packed_operand(info->middle, note->m_mode, note->m) << m_from;
    if (slot_has_room_for_middle(note))
        slot->m = note->m;
}

static void decode_return(const HeapType *frame, Slot *slot)
{
    for (uint32_t i = 0; i < frame->pointer_count; i++) {
        uint32_t word = frame->pointers[i] / 4;
        if (word >= MASK_BITS)
            return;
        slot->pointer_mask |= UINT64_C(1) << word;
    }
    slot_note(slot)->form = frame->pointer_count ? FORM_RET_FEW : FORM_RET_BARE;
}

static void set_type(const Heap *heap, Slot *slot, TypeId type)
{
    slot->type = type;
    slot->pool = heap->types[type].pool;
}

static void decode_new(const Heap *heap, Slot *slot, TypeId type)
{
    uint32_t size = heap->types[type].size;
    set_type(heap, slot, type);
    slot_note(slot)->form = size > 0 && size <= SMALL_OBJECT_BYTES ? OP_NEW : OP_NEWZ;
    slot_note(slot)->m.offset = (size + 7) & ~7U;
}

static void decode_cons(Heap *heap, Slot *slot, TypeId element)
{
    slot->type = heap_cell_type(heap, element);
    slot_note(slot)->m.offset = element;
}

static bool sized_type(Heap *heap, AddressMode mode, SlotOperand size, TypeId *type, Error *error)
{
    if (mode != ADDRESS_IMMEDIATE || size.value < 0)
        return error_set(error, "the size of a list's or a channel's values must be a constant");
    *type = heap_type(heap, size.offset, NULL, 0, NULL);
    return true;
}

/* An alt that sends a constant needs its address. */
static bool decode_constant_address(Heap *heap, Slot *slot, Error *error)
{
    int64_t value = slot_note(slot)->s.value;
    Ptr holder = array_of_bytes(heap, (const uint8_t *)&value, sizeof value);
    if (holder == NIL)
        return error_set(error, ERROR_HEAP_FULL);
    heap_add_root(heap, holder);
    slot_note(slot)->form = OP_MOVW;
    slot_note(slot)->s.offset = array_at(heap, holder)->data;
    return true;
}

static TypeId implied_type(Opcode op)
{
    static const TypeId types[OPCODE_COUNT] = {
        [OP_CONSB] = TYPE_BYTE_CELL, [OP_CONSW] = TYPE_WORD_CELL,    [OP_CONSL] = TYPE_LONG_CELL,
        [OP_CONSF] = TYPE_LONG_CELL, [OP_CONSP] = TYPE_POINTER_CELL, [OP_NEWCB] = TYPE_BYTE,
        [OP_NEWCW] = TYPE_WORD,      [OP_NEWCL] = TYPE_LONG,         [OP_NEWCF] = TYPE_LONG,
        [OP_NEWCP] = TYPE_POINTER,
    };
    return types[op];
}

static bool specialise(Heap *heap, Code *code, int32_t frame_type, Slot *slot, Error *error)
{
    SlotNote *note = slot_note(slot);
    Opcode op = note->form;
    TypeId type = opcode_table[op].source == OPERAND_TYPE   ? code->types[note->s.value]
                  : opcode_table[op].middle == OPERAND_TYPE ? code->types[note->m.value]
                                                            : implied_type(op);
    bool constant = note->s_mode == ADDRESS_IMMEDIATE;
    if (type != TYPE_FREE)
        set_type(heap, slot, type);

    switch (op) {
    case OP_FRAME:
        if (!slot_take_shape(slot, frame_shape(heap, type)))
            note->form = FORM_FRAME_LARGE;
        break;
    case OP_MFRAME:
        slot->header_end.type = TYPE_LIMIT; /* It has made no frame yet. */
        break;
    case OP_RET:
        if (frame_type >= 0)
            decode_return(&heap->types[code->types[frame_type]], slot);
        break;
    case OP_NEW:
    case OP_NEWZ:
        decode_new(heap, slot, type);
        break;
    case OP_SLICEA:
        slot->pool = array_slice_pool(heap);
        break;
    case OP_CONSM:
        if (!sized_type(heap, note->m_mode, note->m, &type, error))
            return false;
        /* fall through */
    case OP_CONSMP:
        decode_cons(heap, slot, type);
        break;
    case OP_NEWCM:
        return sized_type(heap, note->s_mode, note->s, &slot->type, error);
    case OP_LEA:
        return !constant || decode_constant_address(heap, slot, error);
    case OP_SUBW:
        if (constant) {
            note->form = OP_ADDW;
            note->s.offset = -note->s.offset;
        }
        break;
    case OP_DIVW:
    case OP_MODW:
        if (constant && note->s.value > 1) {
            note->form = op == OP_DIVW ? FORM_DIVW_BY : FORM_MODW_BY;
            slot->reciprocal = UINT64_MAX / note->s.offset + 1;
        }
        break;
    case OP_CASEL:
    case OP_CASEC:
    case OP_LOAD:
    case OP_SELF:
        slot->code = code;
        break;
    default:
        break;
    }
    return true;
}

static bool uses_reals(const Module *module)
{
    for (uint32_t pc = 0; pc < module->code_count; pc++)
        if (opcode_table[module->code[pc].op].destination == OPERAND_OUT_REAL)
            return true;
    return false;
}

/* Dis does not say what an adt's members are, so their width is a guess. Either copies rightly. */
static void decode_block_moves(Code *code)
{
    bool reals = uses_reals(code->module);
    for (SlotNote *note = code->notes; note < code->notes + code->module->code_count; note++) {
        uint32_t size = note->m.offset;
        if (note->form != OP_MOVM || note->m_mode != ADDRESS_IMMEDIATE)
            continue;
        if (size == 8 || size == 12 || (size == 16 && !reals))
            note->form = FORM_MOVM_2W + size / 4 - 2;
        else if (size == 16 || size == 24 || size == 32)
            note->form = FORM_MOVM_2L + size / 8 - 2;
    }
}

/* Whether the operand may reach the word `target`, or the pointer that leads to it. */
static bool may_reach(OperandKind kind, AddressMode mode, SlotOperand operand, SlotOperand target)
{
    uint32_t bytes = kind == OPERAND_MEMORY ? UINT16_MAX : 1;
    if (mode == ADDRESS_FP_INDIRECT)
        return operand.base == target.base && (uint32_t)(target.field - operand.field) < bytes;
    return mode == ADDRESS_FP && target.base - operand.offset < bytes;
}

/* Whether the straight code before a movp made its destination, and has not touched it since. */
static bool stores_over_nil(const SlotNote *store)
{
    enum { FURTHEST = 16 };
    const SlotNote *note = store;
    for (int distance = 0; distance < FURTHEST && !(note->marks & MARK_LEADER); distance++) {
        const OpcodeInfo *info = info_of(--note);
        if (makes_base(note) && note->d_mode == ADDRESS_FP && note->d.offset == store->d.base)
            return true;
        if (info->flow != FLOW_NEXT || may_reach(info->source, note->s_mode, note->s, store->d) ||
            may_reach(info->middle, note->m_mode, note->m, store->d) ||
            may_reach(info->destination, note->d_mode, note->d, store->d))
            return false;
    }
    return false;
}

static void mark_handlers(Code *code)
{
    const Module *module = code->module;
    for (uint32_t i = 0; i < module->handler_count; i++) {
        const ExceptionHandler *handler = &module->handlers[i];
        for (uint32_t j = 0; j < handler->case_count; j++)
            if (handler->cases[j].pc >= 0)
                code->notes[handler->cases[j].pc].marks |= MARK_LEADER | MARK_UNFORESEEN;
        if (handler->default_pc >= 0)
            code->notes[handler->default_pc].marks |= MARK_LEADER | MARK_UNFORESEEN;
    }
}

static bool decode_function(Vm *vm, Code *code, const FunctionExtent *function, Error *error)
{
    for (uint32_t pc = function->first_pc; pc < function->end_pc; pc++)
        code->notes[pc] = plain_note(&code->module->code[pc]);
    code->notes[function->first_pc].marks |= MARK_LEADER;
    for (uint32_t pc = function->first_pc; pc < function->end_pc; pc++) {
        const SlotNote *note = &code->notes[pc];
        if (info_of(note)->destination == OPERAND_PC)
            code->slots[pc].target = code->slots + note->d.value;
        if (flow_jumps(info_of(note)->flow))
            code->notes[note->d.value].marks |=
                MARK_LEADER | (note->d.offset <= pc ? MARK_LOOP : 0);
        if (!specialise(&vm->heap, code, function->frame_type, &code->slots[pc], error))
            return error_set(error, "pc %u: %s", pc, error->text);
    }
    return true;
}

bool decode_module(Vm *vm, Code *code, Error *error)
{
    for (uint32_t i = 0; i < code->verified.function_count; i++)
        if (!decode_function(vm, code, &code->verified.functions[i], error))
            return false;
    mark_handlers(code);
    cases_decode(code);
    decode_block_moves(code);
    for (uint32_t pc = 0; pc < code->module->code_count; pc++) {
        SlotNote *note = &code->notes[pc];
        order_operands(note, note->marks & MARK_LEADER ? NULL : note - 1);
        if (note->form == OP_MOVP && note->d_mode == ADDRESS_FP_INDIRECT && stores_over_nil(note))
            note->form = FORM_MOVP_FRESH;
        decode_pack(&code->slots[pc]);
    }
    for (uint32_t i = 0; i < code->verified.function_count; i++)
        liveness_mark(&vm->heap, code, &code->verified.functions[i]);
    return true;
}
