#include "exec/modes.h"

#define POINTS_THROUGH (BIT(MODE_X) | BIT(MODE_Y) | BIT(MODE_P) | BIT(MODE_Z))

const SlotOperand *result_of(const SlotNote *note, AddressMode *mode)
{
    const OpcodeInfo *info = info_of(note);
    bool indexes = info->middle == OPERAND_OUT_WORD;
    bool writes = info->destination >= OPERAND_OUT_BYTE && info->destination <= OPERAND_OUT_PTR &&
                  info->destination != OPERAND_OUT_SHORT && note->form != OP_ALT &&
                  note->form != OP_NBALT;
    *mode = indexes ? note->m_mode : note->d_mode;
    if (!(indexes || writes) || (*mode != ADDRESS_FP && *mode != ADDRESS_MP))
        return NULL;
    return indexes ? &note->m : &note->d;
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

static ALWAYS_INLINE uint32_t direct_modes(const Known *known, OperandKind kind, AddressMode mode,
                                           uint32_t offset)
{
    uint32_t modes = offset > UINT16_MAX ? 0 : BIT(mode == ADDRESS_FP ? MODE_F : MODE_M);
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

static ALWAYS_INLINE uint32_t addressing_modes(const Known *known, OperandKind kind,
                                               AddressMode mode, SlotOperand operand)
{
    uint32_t modes = BIT(MODE__) | BIT(MODE_G);
    if (mode == ADDRESS_NONE)
        return modes;
    if (mode == ADDRESS_IMMEDIATE)
        return modes | BIT(MODE_I);
    if (mode == ADDRESS_FP || mode == ADDRESS_MP)
        return modes | direct_modes(known, kind, mode, operand.offset);

    Location pointer = pointer_of(mode, operand);
    modes |= BIT(mode == ADDRESS_FP_INDIRECT ? MODE_X : MODE_Y);
    if (is_at(known->result, pointer.mode, pointer.offset) &&
        integer_bytes(known->result_kind) == 4)
        modes |= BIT(MODE_P) | (known->result_is_element && operand.field == 0 ? BIT(MODE_E) : 0);
    if (is_at(pointer, ADDRESS_FP, FRAME_RESULT))
        modes |= BIT(MODE_Z);
    if (is_at(known->base, pointer.mode, pointer.offset))
        modes |= BIT(MODE_B) | (operand.field == FRAME_RESULT ? BIT(MODE_C) : 0) |
                 (operand.field == FRAME_ARGUMENTS ? BIT(MODE_O) : 0);
    return modes;
}

/* Whether the operand needs a result that is only in a register. */
static bool reads_unstored(const Known *known, OperandKind kind, AddressMode mode,
                           SlotOperand operand)
{
    bool is_direct = mode == ADDRESS_FP;
    if (!known->result_is_unstored || (!is_direct && mode != ADDRESS_FP_INDIRECT) ||
        (is_direct && kind >= OPERAND_OUT_BYTE && kind < OPERAND_OUT_PTR))
        return false;
    uint32_t start = is_direct ? operand.offset : operand.base;
    uint32_t bytes = !is_direct               ? sizeof(Ptr)
                     : kind == OPERAND_MEMORY ? INT32_MAX
                                              : operand_bytes(kind);
    return start < known->result.offset + operand_bytes(known->result_kind) &&
           known->result.offset < start + bytes;
}

static ALWAYS_INLINE uint64_t operand_modes(const Known *known, OperandKind kind, AddressMode mode,
                                            SlotOperand operand)
{
    uint32_t modes = addressing_modes(known, kind, mode, operand);
    return reads_unstored(known, kind, mode, operand) ? modes & FROM_REGISTER : modes;
}

uint64_t possible_modes(const Known *known, const SlotNote *note)
{
    const OpcodeInfo *info = info_of(note);
    uint64_t middle = operand_modes(known, info->middle, note->m_mode, note->m);
    uint64_t destination = operand_modes(known, info->destination, note->d_mode, note->d);
    bool in_place = note->m_mode == note->d_mode && note->m.offset == note->d.offset;
    if (in_place && (note->m_mode >= ADDRESS_FP_INDIRECT || middle & BIT(MODE_G)))
        middle |= BIT(MODE_D);
    if (note->marks & MARK_SHORT_LIVED)
        *(info->middle == OPERAND_OUT_WORD ? &middle : &destination) |= BIT(MODE_T);
    uint32_t bits_before =
        packed_bits(info->source, note->s_mode) + packed_bits(info->destination, note->d_mode);
    if (bits_before == PACKED_BITS - NARROW_BITS && note->m.value != (int16_t)note->m.value)
        middle &= ~(uint64_t)BIT(MODE_I);
    if (bits_before == PACKED_BITS && !slot_has_room_for_middle(note))
        middle &= BIT(MODE__) | BIT(MODE_G);
    return MODE_SETS(operand_modes(known, info->source, note->s_mode, note->s), middle,
                     destination);
}

static bool overwrites(const SlotNote *note, Location location)
{
    const OpcodeInfo *info = info_of(note);
    if (info->middle == OPERAND_OUT_WORD)
        return is_at(location, note->m_mode, note->m.offset);
    if (info->destination < OPERAND_OUT_BYTE || info->destination > OPERAND_MEMORY ||
        note->d_mode != location.mode)
        return false;
    uint32_t bytes = integer_bytes(info->destination);
    return info->destination == OPERAND_MEMORY ||
           location.offset - note->d.offset < (bytes ? bytes : 8);
}

/* The last operand that is found sets the base. */
Known known_after(Known known, const SlotNote *note, uint64_t modes)
{
    const OpcodeInfo *info = info_of(note);
    if (modes >> M_MODES & POINTS_THROUGH)
        known.base = pointer_of(note->m_mode, note->m);
    else if (modes >> D_MODES & POINTS_THROUGH)
        known.base = pointer_of(note->d_mode, note->d);
    else if (modes & POINTS_THROUGH)
        known.base = pointer_of(note->s_mode, note->s);
    if (overwrites(note, known.base))
        known.base.mode = ADDRESS_NONE;
    known.earlier_real.mode = ADDRESS_NONE;
    known.result_is_unstored = (modes >> M_MODES | modes >> D_MODES) & BIT(MODE_T);
    if (note->form == OP_JMP || (info->flow == FLOW_BRANCH && info->source != OPERAND_PTR)) {
        if (known.result_kind == OPERAND_OUT_REAL)
            known.result.mode = ADDRESS_NONE;
        return known;
    }

    AddressMode mode = ADDRESS_NONE;
    const SlotOperand *result = result_of(note, &mode);
    if (result && known.result_kind == OPERAND_OUT_REAL && info->destination == OPERAND_OUT_REAL &&
        (mode != known.result.mode || result->offset - known.result.offset + 7 >= 15))
        known.earlier_real = known.result;
    known.result = result ? (Location){mode, result->offset} : (Location){0};
    known.result_is_element = info->middle == OPERAND_OUT_WORD;
    known.result_kind = result_kind(note);
    if (makes_base(note))
        known.base = known.result;
    return known;
}

Known *known_at_each_pc(const Code *code)
{
    uint32_t count = code->module->code_count;
    Known *known = NEW_ARRAY(Known, count + 1);
    for (uint32_t pc = 0; pc + 1 < count; pc++) {
        if (!(code->notes[pc + 1].marks & MARK_LEADER))
            known[pc + 1] = known_after(known[pc], &code->notes[pc], 0);
        known[pc + 1].base.mode = known[pc + 1].earlier_real.mode = ADDRESS_NONE;
    }
    return known;
}
