/*
 * Which words of the frame may yet be read, worked out backwards through a function. Sets of words
 * are masks over the end of the frame, where compilers put their temporaries.
 */
#include "exec/liveness.h"

#include "exec/modes.h"

enum { MOST_PASSES = 8, WINDOW_WORDS = 64, WORD_BYTES = 4, UNKNOWN_SIZE = INT32_MAX };

/* What one instruction does to the words. */
typedef struct Effect {
    uint64_t read, written;
    uint64_t pairs;   /* of those read, the ones that start a big or a real */
    uint64_t result;  /* the word that it gives a callee for its result */
    uint64_t live_at; /* at a leader: those that may be read from there on */
} Effect;

typedef struct Scan {
    const Heap *heap;
    const Code *code;
    const FunctionExtent *function;
    uint32_t window;    /* the offset of its first word */
    Effect *effects;    /* from the function's first pc */
    uint64_t lasting;   /* the words that an address, a table or an exception may lead to */
    uint64_t variables; /* those that are live at some leader */
} Scan;

static uint64_t words_below(const Scan *scan, uint64_t offset)
{
    uint64_t count = offset > scan->window ? (offset - scan->window) / WORD_BYTES : 0;
    return count < WINDOW_WORDS ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t words_touched(const Scan *scan, uint64_t offset, uint64_t bytes)
{
    return words_below(scan, offset + bytes + WORD_BYTES - 1) & ~words_below(scan, offset);
}

static uint64_t words_covered(const Scan *scan, uint64_t offset, uint64_t bytes)
{
    return words_below(scan, offset + bytes) & ~words_below(scan, offset + WORD_BYTES - 1);
}

static uint32_t bytes_of(const Scan *scan, uint32_t pc, OperandKind kind)
{
    const SlotNote *note = &scan->code->notes[pc];
    if (kind != OPERAND_MEMORY)
        return operand_bytes(kind);
    if (note->form == OP_MOVMP)
        return scan->heap->types[scan->code->slots[pc].type].size;
    bool is_sized = form_opcode(note->form) == OP_MOVM && note->m_mode == ADDRESS_IMMEDIATE;
    return is_sized ? note->m.offset : UNKNOWN_SIZE;
}

static bool is_written(OperandKind kind)
{
    return kind >= OPERAND_OUT_BYTE && kind < OPERAND_OUT_PTR;
}

static ALWAYS_INLINE void note_read(const Scan *scan, Effect *effect, uint32_t pc, OperandKind kind,
                                    AddressMode mode, SlotOperand operand)
{
    if (mode == ADDRESS_FP_INDIRECT) {
        effect->read |= words_touched(scan, operand.base, WORD_BYTES);
    } else if (mode == ADDRESS_FP && !is_written(kind)) {
        effect->read |= words_touched(scan, operand.offset, bytes_of(scan, pc, kind));
        if (kind == OPERAND_BIG || kind == OPERAND_REAL)
            effect->pairs |= words_covered(scan, operand.offset, WORD_BYTES);
    }
}

static uint64_t words_written(const Scan *scan, const SlotNote *note)
{
    AddressMode mode = ADDRESS_NONE;
    const SlotOperand *result = result_of(note, &mode);
    OperandKind kind = result_kind(note);
    return result && mode == ADDRESS_FP && is_written(kind)
               ? words_covered(scan, result->offset, operand_bytes(kind))
               : 0;
}

static Effect effect_of(Scan *scan, uint32_t pc)
{
    const SlotNote *note = &scan->code->notes[pc];
    const OpcodeInfo *info = info_of(note);
    Effect effect = {.written = words_written(scan, note)};
    note_read(scan, &effect, pc, info->destination, note->d_mode, note->d);
    note_read(scan, &effect, pc, info->middle, note->m_mode, note->m);
    if (note->form != OP_LEA || note->s_mode != ADDRESS_FP)
        note_read(scan, &effect, pc, info->source, note->s_mode, note->s);
    else if (note->d_mode == ADDRESS_FP_INDIRECT && note->d.field == FRAME_RESULT)
        effect.result = words_covered(scan, note->s.offset, WORD_BYTES);
    else
        scan->lasting |= words_touched(scan, note->s.offset, UNKNOWN_SIZE);
    return effect;
}

/* Whether its handler may give up, and leave it to be done again from the frame. */
static bool may_start_again(const SlotNote *note)
{
    const OpcodeInfo *info = info_of(note);
    Opcode op = form_opcode(note->form);
    if (info->destination == OPERAND_OUT_PTR)
        return op != OP_MOVP && op != OP_HEADP && op != OP_TAIL;
    return info->flow == FLOW_CALL || makes_base(note) || op == OP_SPAWN || op == OP_MSPAWN;
}

/* Marks the instruction before `note`, if nothing in `needed` is its result. */
static void mark_before(SlotNote *note, uint64_t result, uint64_t needed)
{
    if (result && !(result & needed) && !may_start_again(note) &&
        (uint32_t)__builtin_popcountll(result) * WORD_BYTES == operand_bytes(result_kind(note - 1)))
        note[-1].marks |= MARK_SHORT_LIVED;
}

/* Gives whether it found something that the instructions already passed should have known. */
static bool scan_function(Scan *scan, bool marking)
{
    uint32_t first_pc = scan->function->first_pc;
    uint64_t live = 0, pairs = 0;
    bool grew = false;
    for (uint32_t pc = scan->function->end_pc; pc-- > first_pc;) {
        SlotNote *note = &scan->code->notes[pc];
        Effect *effect = &scan->effects[pc - first_pc];
        ControlFlow flow = info_of(note)->flow;
        if (flow != FLOW_NEXT && flow != FLOW_CALL) {
            live = (flow_goes_on(flow) ? live : 0) |
                   (flow_jumps(flow) ? scan->effects[note->d.offset - first_pc].live_at : 0);
            pairs = 0;
        }
        live &= ~effect->written;
        if (marking && !(note->marks & MARK_LEADER))
            mark_before(note, effect[-1].written, scan->lasting | live);
        /* A callee may fail to write its result, and a variable then keeps its old value. */
        live &= scan->variables | ~(effect->result | (effect->result & pairs) << 1);
        live |= effect->read;
        pairs = (pairs & ~(effect->read | effect->written)) | effect->pairs;
        if (note->marks & MARK_LEADER) {
            grew |= live & ~(note->marks & MARK_LOOP ? effect->live_at : scan->variables);
            effect->live_at |= live;
            scan->variables |= live;
            scan->lasting |= note->marks & MARK_UNFORESEEN ? live : 0;
        }
    }
    return grew;
}

void liveness_mark(const Heap *heap, const Code *code, const FunctionExtent *function)
{
    if (function->frame_type < 0)
        return;
    uint32_t size = (heap->types[code->types[function->frame_type]].size + 7) & ~7U;
    uint32_t reach = WINDOW_WORDS * WORD_BYTES;
    Scan scan = {heap, code, function,
                 .window = size > FRAME_ARGUMENTS + reach ? size - reach : FRAME_ARGUMENTS,
                 .effects = NEW_ARRAY(Effect, function->end_pc - function->first_pc)};
    for (uint32_t pc = function->first_pc; pc < function->end_pc; pc++)
        scan.effects[pc - function->first_pc] = effect_of(&scan, pc);
    bool grew = true;
    for (int pass = 0; grew && pass < MOST_PASSES; pass++)
        grew = scan_function(&scan, false);
    if (!grew)
        scan_function(&scan, true);
    free(scan.effects);
}
