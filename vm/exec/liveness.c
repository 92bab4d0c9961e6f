/*
 * Which words of the frame may yet be read, worked out backwards through a function. Sets of words
 * are masks over the end of the frame, where compilers put their temporaries.
 */
#include "exec/liveness.h"

#include "exec/modes.h"

enum { MOST_PASSES = 8, WINDOW_WORDS = 64, WORD_BYTES = 4, UNKNOWN_SIZE = INT32_MAX };

typedef struct Scan {
    const Heap *heap;
    const Code *code;
    uint32_t window;   /* the offset of its first word */
    uint64_t *live_at; /* by pc, less the function's first; set at the leaders */
    uint64_t
        lasting; /* the words that an address, a table or an exception may lead to at any time */
    uint64_t variables; /* those that are live at some leader */
    uint64_t live;      /* those that may be read from here on */
    uint64_t pairs;     /* of those, the ones that it reads next as the start of a big or a real */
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

static void note_read(Scan *scan, uint32_t pc, OperandKind kind, AddressMode mode,
                      SlotOperand operand)
{
    if (mode == ADDRESS_FP_INDIRECT) {
        scan->live |= words_touched(scan, operand.base, WORD_BYTES);
    } else if (mode == ADDRESS_FP && !is_written(kind)) {
        uint64_t words = words_touched(scan, operand.offset, bytes_of(scan, pc, kind));
        scan->live |= words;
        scan->pairs &= ~words;
        if (kind == OPERAND_BIG || kind == OPERAND_REAL)
            scan->pairs |= words_covered(scan, operand.offset, WORD_BYTES);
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

/* Takes `live` from after the instruction to before it. */
static void step_back(Scan *scan, uint32_t pc)
{
    const SlotNote *note = &scan->code->notes[pc];
    const OpcodeInfo *info = info_of(note);
    scan->live &= ~words_written(scan, note);
    note_read(scan, pc, info->destination, note->d_mode, note->d);
    note_read(scan, pc, info->middle, note->m_mode, note->m);
    if (note->form != OP_LEA || note->s_mode != ADDRESS_FP) {
        note_read(scan, pc, info->source, note->s_mode, note->s);
    } else if (note->d_mode == ADDRESS_FP_INDIRECT && note->d.field == FRAME_RESULT) {
        /* A callee only writes there. It may fail to, and a variable then keeps its old value. */
        uint64_t first = words_covered(scan, note->s.offset, WORD_BYTES);
        scan->live &= scan->variables | ~(first | (first & scan->pairs) << 1);
    } else {
        scan->lasting |= words_touched(scan, note->s.offset, UNKNOWN_SIZE);
    }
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

/* Gives whether it found something that the instructions already passed should have known. */
static bool scan_function(Scan *scan, const FunctionExtent *function, bool marking)
{
    bool grew = false;
    for (uint32_t pc = function->end_pc; pc-- > function->first_pc;) {
        SlotNote *note = &scan->code->notes[pc];
        ControlFlow flow = info_of(note)->flow;
        if (!flow_goes_on(flow))
            scan->live = 0;
        if (flow_jumps(flow))
            scan->live |= scan->live_at[note->d.offset - function->first_pc];
        if (flow != FLOW_NEXT && flow != FLOW_CALL)
            scan->pairs = 0;
        if (marking && !(note->marks & MARK_LEADER) && !may_start_again(note)) {
            uint64_t result = words_written(scan, note - 1);
            uint64_t needed = scan->lasting | (scan->live & ~words_written(scan, note));
            bool is_whole = (uint32_t)__builtin_popcountll(result) * WORD_BYTES ==
                            operand_bytes(result_kind(note - 1));
            if (result && is_whole && !(result & needed))
                note[-1].marks |= MARK_SHORT_LIVED;
        }
        step_back(scan, pc);
        if (note->marks & MARK_LEADER) {
            uint64_t *live = &scan->live_at[pc - function->first_pc];
            grew |= scan->live & ~(note->marks & MARK_LOOP ? *live : scan->variables);
            scan->variables |= scan->live;
            *live |= scan->live;
        }
        if (note->marks & MARK_UNFORESEEN)
            scan->lasting |= scan->live;
    }
    return grew;
}

void liveness_mark(const Heap *heap, const Code *code, const FunctionExtent *function)
{
    if (function->frame_type < 0)
        return;
    uint32_t size = (heap->types[code->types[function->frame_type]].size + 7) & ~7U;
    uint32_t reach = WINDOW_WORDS * WORD_BYTES;
    Scan scan = {heap, code,
                 .window = size > FRAME_ARGUMENTS + reach ? size - reach : FRAME_ARGUMENTS};
    scan.live_at = NEW_ARRAY(uint64_t, function->end_pc - function->first_pc);
    bool grew = true;
    for (int pass = 0; grew && pass < MOST_PASSES; pass++)
        grew = scan_function(&scan, function, false);
    if (!grew)
        scan_function(&scan, function, true);
    free(scan.live_at);
}
