#include "exec/variant.h"

#include "module/symbols.h"

/* The letters of handlers.tab. */
typedef enum Mode {
    MODE__,
    MODE_G,
    MODE_F,
    MODE_M,
    MODE_I,
    MODE_X,
    MODE_Y,
    MODE_D,
    MODE_A,
    MODE_R,
    MODE_P,
    MODE_E,
    MODE_B,
    MODE_N,
} Mode;

#define BIT(mode) (1U << (mode))
#define ALL_THREE(bits) ((uint64_t)(bits)*0x100010001U)
#define FROM_BEFORE ALL_THREE(BIT(MODE_A) | BIT(MODE_R) | BIT(MODE_P) | BIT(MODE_E))
#define POINTS_THROUGH (BIT(MODE_X) | BIT(MODE_Y) | BIT(MODE_P))

/* Rough costs, in the processor's instructions. */
enum { DISPATCH_COST = 8, NO_VARIANT = UINT16_MAX };
#define MODE_COST(mode)                                                                            \
    ((mode) == MODE_G                                           ? 10                               \
     : (mode) == MODE_X || (mode) == MODE_Y                     ? 4                                \
     : (mode) == MODE_F || (mode) == MODE_M || (mode) == MODE_P ? 2                                \
     : (mode) == MODE_I || (mode) == MODE_B                     ? 1                                \
                                                                : 0)

typedef struct Node {
    uint64_t modes; /* one bit in each of three 16-bit sets: s, m, d */
    uint8_t form, cost;
    uint16_t variant, first_child, child_count;
} Node;

static const Node tree[] = {
#define NODE(form, s, m, d, variant, first_child, child_count)                                     \
    {BIT(s) | BIT(m) << 16 | (uint64_t)BIT(d) << 32,                                               \
     form,                                                                                         \
     MODE_COST(s) + MODE_COST(m) + MODE_COST(d),                                                   \
     variant,                                                                                      \
     first_child,                                                                                  \
     child_count},
#include "exec/variant_tree.inc"
#undef NODE
};

/* A word of the frame or of the module's data. */
typedef struct Location {
    AddressMode mode; /* ADDRESS_NONE for none */
    uint32_t offset;
} Location;

/* What a handler has in registers as it comes to an instruction. */
typedef struct Known {
    Location result, base;
    OperandKind result_kind;
    bool result_is_element;
} Known;

static const OpcodeInfo *info_of(const Slot *slot)
{
    return &opcode_table[form_opcode(slot->form)];
}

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

static uint64_t possible_modes(const Known *known, const Slot *slot)
{
    const OpcodeInfo *info = info_of(slot);
    bool in_place = slot->m_mode == slot->d_mode && slot->m.offset == slot->d.offset;
    uint64_t middle = operand_modes(known, info->middle, slot->m_mode, slot->m);
    return operand_modes(known, info->source, slot->s_mode, slot->s) |
           (middle | (in_place ? BIT(MODE_D) : 0)) << 16 |
           operand_modes(known, info->destination, slot->d_mode, slot->d) << 32;
}

static bool matches(const Node *node, const Slot *slot, uint64_t possible)
{
    return node->form == slot->form && !(node->modes & ~possible);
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

/* Mirrors what loop.h and the meanings leave in Registers; the last operand found sets the base. */
static Known known_after(Known known, const Slot *slot, uint64_t modes)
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
    if (slot->form == OP_JMP || (info->flow == FLOW_BRANCH && info->source != OPERAND_PTR)) {
        if (known.result_kind == OPERAND_OUT_REAL)
            known.result.mode = ADDRESS_NONE;
        return known;
    }

    AddressMode mode = ADDRESS_NONE;
    const SlotOperand *result = slot_result(slot, &mode);
    known.result = result ? (Location){mode, result->offset} : (Location){0};
    known.result_is_element = info->middle == OPERAND_OUT_WORD;
    known.result_kind = known.result_is_element ? info->middle : info->destination;
    if (slot->form == OP_FRAME || slot->form == OP_MFRAME || slot->form == OP_NEW ||
        slot->form == OP_NEWZ)
        known.base = known.result;
    return known;
}

typedef struct Search {
    const Code *code;
    bool fusing;
    const uint32_t *cost_from; /* by pc, to the end of the straight code */
    uint32_t best_cost;
    const Node *best_first;
    uint16_t best_variant;
    uint8_t best_length;
} Search;

static bool on_one_line(const Code *code, uint32_t pc)
{
    const Symbols *symbols = code->module->symbols;
    return !symbols || (symbols->spans[pc].start.line == symbols->spans[pc + 1].start.line &&
                        symbols->spans[pc].start.file == symbols->spans[pc + 1].start.file);
}

typedef struct Path {
    const Node *first;
    uint32_t cost;
    uint8_t length;
    bool jumped;
} Path;

static void search_children(Search *search, const Node *parent, uint32_t pc, Known known, Path path)
{
    const Slot *slot = &search->code->slots[pc];
    uint64_t possible = possible_modes(&known, slot);
    ControlFlow flow = info_of(slot)->flow;
    bool goes_on = flow == FLOW_NEXT || flow == FLOW_BRANCH;
    for (uint32_t i = 0; i < parent->child_count; i++) {
        const Node *node = &tree[parent->first_child + i];
        if (!matches(node, slot, possible))
            continue;
        /* Past a jump there is no cheaper way to compare with: each member saves a dispatch. */
        Path longer = {path.first ? path.first : node,
                       path.cost + node->cost - (path.jumped ? DISPATCH_COST + 4 : 0),
                       path.length + 1, path.jumped || flow == FLOW_JUMP};
        uint32_t cost = longer.cost + (goes_on && !longer.jumped ? search->cost_from[pc + 1] : 0);
        if (node->variant != NO_VARIANT &&
            (!search->best_first || (int32_t)(cost - search->best_cost) < 0)) {
            search->best_cost = cost;
            search->best_first = longer.first;
            search->best_variant = node->variant;
            search->best_length = longer.length;
        }
        if (!search->fusing || !node->child_count)
            continue;
        Known after = known_after(known, slot, node->modes);
        if (flow == FLOW_JUMP) {
            const Slot *target = slot->target;
            search_children(search, node, (uint32_t)(target - search->code->slots), after, longer);
        } else if (pc + 1 < search->code->module->code_count && on_one_line(search->code, pc)) {
            search_children(search, node, pc + 1, after, longer);
        }
    }
}

void variant_choose_step(Slot *slot)
{
    const Node *root = &tree[slot->form];
    const Node *best = NULL;
    uint64_t possible = possible_modes(&(Known){0}, slot);
    for (const Node *node = &tree[root->first_child];
         node < &tree[root->first_child + root->child_count]; node++)
        if (matches(node, slot, possible) && node->variant != NO_VARIANT &&
            (!best || node->cost < best->cost))
            best = node;
    slot_note(slot)->step_variant = best ? best->variant : 0;
}

void variant_choose(Vm *vm, const Code *code)
{
    uint32_t count = code->module->code_count;
    SlotNote *notes = slot_note(code->slots);
    Known *known = NEW_ARRAY(Known, count + 1);
    for (uint32_t pc = 0; pc + 1 < count && !vm->config.no_fusion; pc++) {
        if (!(notes[pc + 1].marks & MARK_LEADER))
            known[pc + 1] = known_after(known[pc], &code->slots[pc], 0);
        known[pc + 1].base.mode = ADDRESS_NONE;
    }

    uint32_t *cost_from = NEW_ARRAY(uint32_t, count + 1);
    for (uint32_t pc = count; pc-- > 0;) {
        Search search = {code, !vm->config.no_fusion, cost_from, .best_first = NULL};
        Slot *slot = &code->slots[pc];
        search_children(&search, &tree[slot->form], pc, known[pc], (Path){.cost = DISPATCH_COST});
        cost_from[pc] = search.best_cost;
        notes[pc].variant = search.best_variant;
        notes[pc].group_length = search.best_length;
        /* A branch hands on what it was given, so it cannot be entered afresh either. */
        bool hands_on = info_of(slot)->flow == FLOW_BRANCH || slot->form == OP_JMP;
        if (search.best_first && known[pc].result.mode != ADDRESS_NONE &&
            (hands_on || search.best_first->modes & FROM_BEFORE))
            notes[pc].marks |= MARK_NEEDS_VALUE;
        variant_choose_step(slot);
    }
    free(cost_from);
    free(known);
}

static bool group_has_trap(const Slot *slot)
{
    for (uint32_t left = slot_note(slot)->group_length; left > 0; left--) {
        if (slot_note(slot)->marks & MARK_TRAP)
            return true;
        slot = slot->form == OP_JMP ? slot->target : slot + 1;
    }
    return false;
}

bool variant_still_trapped(Slot *slot)
{
    bool trapped = group_has_trap(slot);
    slot->handler = trapped ? main_loop.trap : main_loop.handlers[slot_note(slot)->variant];
    return trapped;
}

void variant_install(const Code *code)
{
    for (uint32_t pc = 0; pc < code->module->code_count; pc++)
        variant_still_trapped(&code->slots[pc]);
}

uint32_t code_group(const Code *code, uint32_t pc, uint32_t members[GROUP_MAX])
{
    uint32_t length = code->notes[pc].group_length;
    for (uint32_t i = 0; i < length; i++) {
        members[i] = pc + i;
        if (code->slots[pc + i].form == OP_JMP)
            return i + 1;
    }
    return length;
}
