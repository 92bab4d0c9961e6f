#include "exec/modes.h"

#include "exec/variant.h"

#define POINTS_THROUGH (BIT(MODE_X) | BIT(MODE_Y) | BIT(MODE_P))

const SlotOperand *slot_result(const Slot *slot, AddressMode *mode)
{
    const OpcodeInfo *info = info_of(slot);
    bool indexes = info->middle == OPERAND_OUT_WORD;
    bool writes = info->destination >= OPERAND_OUT_BYTE && info->destination <= OPERAND_OUT_PTR &&
                  info->destination != OPERAND_OUT_SHORT && slot->form != OP_ALT &&
                  slot->form != OP_NBALT;
    *mode = indexes ? slot->m_mode : slot->d_mode;
    if (!(indexes || writes) || (*mode != ADDRESS_FP && *mode != ADDRESS_MP))
        return NULL;
    return indexes ? &slot->m : &slot->d;
}

static bool is_at(Location location, AddressMode mode, uint32_t offset)
{
    return location.mode == mode && location.offset == offset;
}

static Location pointer_of(AddressMode mode, SlotOperand operand)
{
    return (Location){mode == ADDRESS_FP_INDIRECT ? ADDRESS_FP : ADDRESS_MP, operand.base};
}

/* 0 unless it is an integer or a pointer. */
static uint32_t integer_bytes(OperandKind kind)
{
    switch (kind) {
    case OPERAND_BYTE:
    case OPERAND_OUT_BYTE:
        return 1;
    case OPERAND_WORD:
    case OPERAND_PTR:
    case OPERAND_OUT_WORD:
    case OPERAND_OUT_PTR:
        return 4;
    case OPERAND_BIG:
    case OPERAND_OUT_BIG:
        return 8;
    default:
        return 0;
    }
}

static uint32_t direct_modes(const Known *known, OperandKind kind, AddressMode mode,
                             uint32_t offset)
{
    uint32_t modes = BIT(mode == ADDRESS_FP ? MODE_F : MODE_M);
    if (kind > OPERAND_PTR)
        return modes;
    if (kind == OPERAND_REAL && is_at(known->earlier_real, mode, offset))
        modes |= BIT(MODE_Q);
    if (is_at(known->result, mode, offset)) {
        if (kind == OPERAND_REAL && known->result_kind == OPERAND_OUT_REAL)
            modes |= BIT(MODE_R);
        if (integer_bytes(kind) && integer_bytes(kind) <= integer_bytes(known->result_kind))
            modes |= BIT(MODE_A);
    }
    return modes | (kind == OPERAND_WORD && is_at(known->base, mode, offset) ? BIT(MODE_N) : 0);
}

static uint64_t operand_modes(const Known *known, OperandKind kind, AddressMode mode,
                              SlotOperand operand)
{
    uint32_t modes = BIT(MODE__) | BIT(MODE_G);
    if (mode == ADDRESS_IMMEDIATE)
        return modes | BIT(MODE_I);
    if (mode == ADDRESS_FP || mode == ADDRESS_MP)
        return modes | direct_modes(known, kind, mode, operand.offset);

    Location pointer = pointer_of(mode, operand);
    modes |= BIT(mode == ADDRESS_FP_INDIRECT ? MODE_X : MODE_Y);
    if (is_at(known->result, pointer.mode, pointer.offset) &&
        integer_bytes(known->result_kind) == 4)
        modes |= BIT(MODE_P) | (known->result_is_element && operand.field == 0 ? BIT(MODE_E) : 0);
    return modes | (is_at(known->base, pointer.mode, pointer.offset) ? BIT(MODE_B) : 0);
}

uint64_t possible_modes(const Known *known, const Slot *slot)
{
    const OpcodeInfo *info = info_of(slot);
    bool in_place = slot->m_mode == slot->d_mode && slot->m.offset == slot->d.offset;
    uint64_t middle = operand_modes(known, info->middle, slot->m_mode, slot->m);
    return operand_modes(known, info->source, slot->s_mode, slot->s) |
           (middle | (in_place ? BIT(MODE_D) : 0)) << 16 |
           operand_modes(known, info->destination, slot->d_mode, slot->d) << 32;
}

static bool overwrites(const Slot *slot, Location location)
{
    const OpcodeInfo *info = info_of(slot);
    if (info->middle == OPERAND_OUT_WORD)
        return is_at(location, slot->m_mode, slot->m.offset);
    if (info->destination < OPERAND_OUT_BYTE || info->destination > OPERAND_MEMORY ||
        slot->d_mode != location.mode)
        return false;
    uint32_t bytes = integer_bytes(info->destination);
    return info->destination == OPERAND_MEMORY ||
           location.offset - slot->d.offset < (bytes ? bytes : 8);
}

/* The last operand that is found sets the base. */
Known known_after(Known known, const Slot *slot, uint64_t modes)
{
    const OpcodeInfo *info = info_of(slot);
    if (modes >> 16 & POINTS_THROUGH)
        known.base = pointer_of(slot->m_mode, slot->m);
    else if (modes >> 32 & POINTS_THROUGH)
        known.base = pointer_of(slot->d_mode, slot->d);
    else if (modes & POINTS_THROUGH)
        known.base = pointer_of(slot->s_mode, slot->s);
    if (overwrites(slot, known.base))
        known.base.mode = ADDRESS_NONE;
    known.earlier_real.mode = ADDRESS_NONE;
    if (slot->form == OP_JMP || (info->flow == FLOW_BRANCH && info->source != OPERAND_PTR)) {
        if (known.result_kind == OPERAND_OUT_REAL)
            known.result.mode = ADDRESS_NONE;
        return known;
    }

    AddressMode mode = ADDRESS_NONE;
    const SlotOperand *result = slot_result(slot, &mode);
    if (result && known.result_kind == OPERAND_OUT_REAL && info->destination == OPERAND_OUT_REAL &&
        (mode != known.result.mode || result->offset - known.result.offset + 7 >= 15))
        known.earlier_real = known.result;
    known.result = result ? (Location){mode, result->offset} : (Location){0};
    known.result_is_element = info->middle == OPERAND_OUT_WORD;
    known.result_kind = known.result_is_element ? info->middle : info->destination;
    if (slot->form == OP_FRAME || slot->form == OP_MFRAME || slot->form == OP_NEW ||
        slot->form == OP_NEWZ)
        known.base = known.result;
    return known;
}

Known *known_at_each_pc(const Code *code)
{
    uint32_t count = code->module->code_count;
    Known *known = NEW_ARRAY(Known, count + 1);
    for (uint32_t pc = 0; pc + 1 < count; pc++) {
        if (!(code->notes[pc + 1].marks & MARK_LEADER))
            known[pc + 1] = known_after(known[pc], &code->slots[pc], 0);
        known[pc + 1].base.mode = known[pc + 1].earlier_real.mode = ADDRESS_NONE;
    }
    return known;
}
