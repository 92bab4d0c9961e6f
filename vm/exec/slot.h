/*
 * Translated code: one Slot for each Dis instruction, so that a pc and a slot are the same thing in
 * every loop. Slots lie at a fixed distance below the region, which lets a frame hold a return
 * address as a negative 32-bit offset.
 *
 *     | notes | slots | Vm, ending with its Heap | region ... |
 */
#pragma once

#include "exec/code.h"

/* gcc can keep the machine's registers in the processor's across calls; others pass them along. */
#if defined(__GNUC__) && !defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PINNED_REGISTERS 1
#define HANDLER_PARAMETERS uint64_t word, double real
#else
#define PINNED_REGISTERS 0
#define HANDLER_PARAMETERS                                                                         \
    Slot *ip, uint8_t *fp, uint8_t *memory, intptr_t budget_offset, uint8_t *mp, uint64_t word,    \
        double real
#endif

/* Without inlining, handlers call small functions unannounced, where a sampler loses them. */
#if PINNED_REGISTERS && !defined(__NO_INLINE__)
#define REGISTERS_SHOW_POSITION 1
#else
#define REGISTERS_SHOW_POSITION 0
#endif

enum {
    CODE_LIMIT = 1 << 21,
    IDLE_SLOTS = 128, /* the first slots do nothing, so that nothing can be timed */
};

/* What follows an instruction. */
typedef enum Outcome {
    GO_ON,
    JUMPED,
    BLOCKED,   /* from a function out of line: the thread waits, so switch to another */
    RETRIED,   /* it has had no effect, and is left to its general handler */
    CONTINUED, /* another handler does the rest; see continue_in */
    /* These leave the loop, with ip at the next instruction. */
    LEFT_RUN_ENDED,
    LEFT_BURST_ENDED,
    LEFT_TRAPPED,
    LEFT_FOR_SCHEDULER,
    /* From here on, the handler leaves ip at its instruction, and op_leave steps past it. */
    LEFT_THREAD_DONE,
    /* These raise an exception. */
    FAULT_NIL,
    FAULT_BOUNDS,
    FAULT_ZERO_DIVIDE,
    FAULT_NEGATIVE_SIZE,
    FAULT_NO_MODULE,
    FAULT_BAD_LINK,
    FAULT_BAD_JUMP,
    FAULT_TYPE,
    FAULT_STACK,
    FAULT_HEAP,   /* the instruction has had no effect, and can be tried again */
    FAULT_RAISED, /* see Vm.fault_text */
} Outcome;

typedef Outcome (*Handler)(HANDLER_PARAMETERS);

/* An opcode, or a special case of one. */
typedef enum Form {
    FORM_LAST_OPCODE = OPCODE_COUNT - 1,
#define FORM(NAME, ...) FORM_##NAME,
#include "exec/forms.def"
#undef FORM
    FORM_COUNT
} Form;

typedef union SlotOperand {
    int32_t value; /* an immediate */
    uint32_t offset;
    struct {
        uint16_t base, field;
    };
} SlotOperand;

/* What `frame` needs to know. Its pointers lie in `clear_bytes` from the offset `clear_from`. */
typedef struct FrameShape {
    uint32_t size;
    uint32_t clear_from, clear_bytes; /* 0 if it has none */
    TypeId type;
} FrameShape;

/* The same in a slot, for a frame of less than 64 KB. */
typedef struct SmallShape {
    uint16_t size, clear_from;
    uint32_t clear_bytes;
} SmallShape;

/* The end of a new FrameHeader, ready to be stored at once. */
typedef struct HeaderEnd {
    Ptr nil;
    TypeId type;
} HeaderEnd;

enum { FEW_CASES = 3 }; /* the span of FORM_CASE_FEW */

typedef struct CaseSpan {
    uint32_t low, count;
} CaseSpan;

/* A target is NULL where a program has no default. */
typedef struct CaseRange {
    int32_t low;
    uint32_t width;
    Slot *target;
} CaseRange;

/*
 * Loads are scarce, so `packed` holds the operands again where two can come in one:
 * s, d and m, from the lowest bits up. A direct offset takes 16 bits, and an indirect operand or an
 * immediate 32. If only 16 are left for m, they hold a direct offset or a small immediate.
 */
enum { PACKED_BITS = 64, NARROW_BITS = 16, WIDE_BITS = 32 };

struct Slot {
    Handler handler;
    uint64_t packed;
    union {
        Slot *target; /* whole, since a loop can turn no faster than it can load this */
        uint64_t reciprocal;
        uint64_t pointer_mask; /* a bit for each word of the frame */
        struct {
            TypeId type;
            uint32_t pool;
        };
        SmallShape shape;        /* for mframe, that of the last frame that it made */
        const CaseRange *ranges; /* span.count of them, then the default */
        Slot *const *targets;    /* for each value in the span, then the default */
        Code *code;
    };
    union {
        int64_t taken; /* a jump's or a call's counter */
        SlotOperand m; /* of any other, in case it does not fit in `packed` */
        CaseSpan span;
        HeaderEnd header_end; /* with `shape` */
    };
};

typedef enum SlotMark {
    MARK_LEADER = 1,      /* control can arrive from elsewhere */
    MARK_TRAP = 2,        /* see run_set_traps */
    MARK_NEEDS_VALUE = 4, /* its handler takes a value from the one before */
    MARK_SHORT_LIVED = 8, /* only the next instruction reads its result */
    MARK_LOOP = 16,       /* a leader that a later instruction jumps to */
    MARK_UNFORESEEN = 32, /* a leader that a table or an exception leads to */
} SlotMark;

/* What the loop seldom needs of an instruction. It lies a fixed distance below the slot. */
struct SlotNote {
    int64_t entries; /* arrivals, less departures, that no other counter holds */
    SlotOperand s, m, d;
    uint8_t form;
    uint8_t s_mode, m_mode, d_mode; /* AddressModes */
    uint16_t variant, step_variant;
    uint8_t group_length;
    uint8_t marks; /* SlotMarks */
};

#define VM_BYTES ((sizeof(Vm) + 63) & ~(size_t)63)
#define SLOT_BYTES ((size_t)CODE_LIMIT * sizeof(Slot))
/* With half a page more, so that a note and its slot do not compete for a place in the cache. */
#define NOTE_BYTES (SLOT_BYTES + 2048)

static inline Slot *slot_at(const Vm *vm, CodeAddress address)
{
    return (Slot *)(heap_base(&vm->heap) - VM_BYTES - SLOT_BYTES) + address;
}

static inline CodeAddress slot_address(const Vm *vm, const Slot *slot)
{
    return (CodeAddress)(slot - slot_at(vm, 0));
}

static inline SlotNote *slot_note(const Slot *slot)
{
    return (SlotNote *)((uintptr_t)slot - NOTE_BYTES);
}

static inline int32_t slot_offset(const Vm *vm, const Slot *slot)
{
    return (int32_t)((const uint8_t *)slot - heap_base(&vm->heap));
}

static inline Slot *slot_from_offset(const Vm *vm, int32_t offset)
{
    return (Slot *)(heap_base(&vm->heap) + offset);
}

static inline Opcode form_opcode(Form form)
{
    static const uint8_t opcodes[FORM_COUNT] = {
#define OP(NAME, ...) [OP_##NAME] = OP_##NAME,
#include "module/opcodes.def"
#undef OP
#define FORM(NAME, name, OPCODE, description) [FORM_##NAME] = OP_##OPCODE,
#include "exec/forms.def"
#undef FORM
    };
    return opcodes[form];
}
