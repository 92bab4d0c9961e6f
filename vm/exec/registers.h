/*
 * The machine's registers, as an instruction's meaning sees them. A loop's file defines TIMED, as 0
 * or 1, and includes this before anything else.
 *
 * ip plus `budget_offset` is how far the run has gone past its length, in bytes of slots; so it is
 * negative while the run lasts. A jump keeps that sum as it was. Straight code is charged for
 * nothing, and yet the count is exact.
 */
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
/* Each path out of a handler keeps a jump of its own, for the branch predictor. */
#pragma GCC optimize("optimize-sibling-calls", "no-crossjumping", "no-tree-tail-merge")
#pragma GCC optimize("no-tree-slp-vectorize", "no-stack-protector", "align-functions=64")
#pragma GCC optimize("no-strict-aliasing", "fp-contract=off", "no-var-tracking-assignments")
#if defined(__x86_64__)
register struct Slot *pinned_ip __asm__("rbx");
register unsigned char *pinned_fp __asm__("r14");
register unsigned char *pinned_memory __asm__("r15");
register long pinned_budget_offset __asm__("r12");
register unsigned char *pinned_mp __asm__("r13");
#elif defined(__aarch64__)
register struct Slot *pinned_ip __asm__("x24");
register unsigned char *pinned_fp __asm__("x25");
register unsigned char *pinned_memory __asm__("x26");
register long pinned_budget_offset __asm__("x27");
register unsigned char *pinned_mp __asm__("x28");
#endif
#endif

#include "exec/slot.h"
#include "exec/values.h"

/* A sampler reads pinned registers from its signal's context. Others must be stored for it. */
#define SHOWS_EACH_STEP (TIMED || !REGISTERS_SHOW_POSITION)

#define INLINE static ALWAYS_INLINE

/* With pinned registers, many functions have no use for `r`. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Inlining dissolves it. */
typedef struct Registers {
#if !PINNED_REGISTERS
    Slot *ip;
    uint8_t *fp, *memory;
    intptr_t budget_offset;
    uint8_t *mp;
#endif
    uint64_t word; /* the last instruction's result, which the next may take from here */
    double real;
    double earlier_real;  /* in a fused group, what `real` held before */
    int member;           /* in a fused group, how far this instruction lies past ip */
    uint8_t *base;        /* in a fused group, the last frame or object made or pointed through */
    char source_mode;     /* the letter, as in handlers.tab */
    uint8_t *source_base; /* `base`, as this instruction found it */
    bool is_general;      /* this handler does the rare cases itself */
    Handler rest;         /* see continue_in */
} Registers;

#if PINNED_REGISTERS
#define REGISTER(r, name) pinned_##name
#define RECEIVED_REGISTERS                                                                         \
    {                                                                                              \
        .word = word, .real = real                                                                 \
    }
#define PASSED_REGISTERS(r) (r)->word, (r)->real
#else
#define REGISTER(r, name) (r)->name
#define RECEIVED_REGISTERS                                                                         \
    {                                                                                              \
        .ip = ip, .fp = fp, .memory = memory, .budget_offset = budget_offset, .mp = mp,            \
        .word = word, .real = real                                                                 \
    }
#define PASSED_REGISTERS(r)                                                                        \
    (r)->ip, (r)->fp, (r)->memory, (r)->budget_offset, (r)->mp, (r)->word, (r)->real
#endif

#define IP(r) REGISTER(r, ip)
#define FP(r) REGISTER(r, fp)
#define MP(r) REGISTER(r, mp)
#define MEMORY(r) REGISTER(r, memory)
#define BUDGET_OFFSET(r) REGISTER(r, budget_offset)
#define HERE(r) (IP(r) + (r)->member)
#define NOTE(r) slot_note(HERE(r))
#define HEAP(r) ((Heap *)MEMORY(r) - 1)
#define VM(r) ((Vm *)MEMORY(r) - 1)

#if defined(__clang__)
#define ONE_COPY noinline
#else
#define ONE_COPY noinline, noclone
#endif

/* Flattened, so that at any level of optimisation it calls out only after save_position. */
#define HANDLER(name)                                                                              \
    __attribute__((section("dis_handlers"), ONE_COPY, flatten)) static Outcome name(               \
        HANDLER_PARAMETERS)

/*
 * A handler that might call a function pays for a native frame on every path. So most jump to
 * another for what is rare. That finds ip at this instruction, and `word` as it is given here.
 */
INLINE Outcome continue_in(Registers *r, Handler rest, uint64_t word)
{
    r->rest = rest;
    r->word = word;
    return CONTINUED;
}

HANDLER(op_retry);
HANDLER(op_release);

/* Defines what an instruction does, given the places of its operands. */
#define MEANING(name) INLINE Outcome do_##name(Registers *r, Place s, Place m, Place d)

/* Keeps the compiler from loading the parts of a word one by one. */
INLINE uint64_t in_one_load(uint64_t word)
{
    __asm__("" : "+r"(word));
    return word;
}

/* Reads eight bytes as a struct, in one load. */
#define AT_ONCE(Type, place)                                                                       \
    (((union {                                                                                     \
         uint64_t word;                                                                            \
         Type value;                                                                               \
     }){.word = in_one_load((uint64_t)BIG(place))})                                                \
         .value)

typedef struct TwoWords {
    uint32_t first, second;
} TwoWords;

/* The region begins at a multiple of its greatest size. */
INLINE Address address_of(Registers *r, const uint8_t *place)
{
    return (Address)(uintptr_t)place;
}

INLINE Outcome put_byte(Registers *r, Place place, uint32_t value)
{
    r->word = BYTE(place) = (uint8_t)value;
    return GO_ON;
}

INLINE Outcome put_word(Registers *r, Place place, uint32_t value)
{
    r->word = UNSIGNED(place) = value;
    return GO_ON;
}

INLINE Outcome put_big(Registers *r, Place place, uint64_t value)
{
    BIG(place) = (int64_t)value;
    r->word = value;
    return GO_ON;
}

INLINE Outcome put_real(Registers *r, Place place, double value)
{
    r->earlier_real = r->real;
    r->real = REAL(place) = value;
    return GO_ON;
}

/*
 * A sampler finds the member of a fused group from the native pc, in a table that these marks make.
 * See MemberMark. They take no time.
 */
#define MARK_AT(place, member)                                                                     \
    ".pushsection dis_members, \"a\"; .balign 4; .long " place " - ., " member "; .popsection"
#define MARK_HERE(member) "7: " MARK_AT("7b", member)

/* A debugging build may not know it while compiling, and then marks the group's first. */
#define KNOWN_MEMBER(r) (__builtin_constant_p((r)->member) ? (r)->member : 0)

/* What follows is the work of the member `r->member`. */
#if SHOWS_EACH_STEP
#define MARK_MEMBER(r) (void)0
#else
#define MARK_MEMBER(r) __asm__ volatile(MARK_HERE("%c0") : : "i"(KNOWN_MEMBER(r)) : "memory")
#endif

/* Before any call out of line, so that samplers and listeners know who made it. */
INLINE void save_position(Registers *r)
{
    MARK_MEMBER(r);
    VM(r)->probe.ip = HERE(r);
    if (!SHOWS_EACH_STEP) {
        VM(r)->probe.fp = FP(r);
        VM(r)->probe.budget_offset = BUDGET_OFFSET(r);
    }
}

/* Before a call that may need the count of instructions. */
INLINE void show_progress(Registers *r)
{
    save_position(r);
    VM(r)->run_left_bytes = -(BUDGET_OFFSET(r) + (intptr_t)(HERE(r) + 1));
}

#if SHOWS_EACH_STEP
#define MARK_MOVED ""
#else
#define MARK_MOVED MARK_HERE("0")
#endif

/*
 * Call these only once the instruction's work is done, or a sampler would charge that to the next.
 * The old value must seem to be needed until then, or gcc uses its register for other things.
 */
INLINE void move_ip(Registers *r, Slot *ip)
{
#if PINNED_REGISTERS && defined(__x86_64__)
    __asm__ volatile("mov %1, %0; " MARK_MOVED : "+r"(IP(r)) : "rm"(ip) : "memory");
#elif PINNED_REGISTERS
    __asm__ volatile("mov %0, %1; " MARK_MOVED : "+r"(IP(r)) : "r"(ip) : "memory");
#else
    __asm__ volatile("" ::: "memory");
    IP(r) = ip;
#endif
    r->member = 0;
}

INLINE void move_ip_to_next(Registers *r)
{
    MARK_MEMBER(r);
#if !SHOWS_EACH_STEP && defined(__x86_64__)
    __asm__ volatile("add %1, %0; " MARK_MOVED
                     : "+r"(IP(r))
                     : "re"((r->member + 1) * sizeof(Slot))
                     : "memory", "cc");
    r->member = 0;
#else
    move_ip(r, HERE(r) + 1);
#endif
}

/* These two go round a jump's move of ip. Between them, the offset is the sum itself. */
INLINE void depart(Registers *r)
{
    MARK_MEMBER(r);
    BUDGET_OFFSET(r) += (intptr_t)(HERE(r) + 1);
}

/* A run is never over by as much as a slot's address, so the borrow tells the sum's sign. */
INLINE Outcome arrive(Registers *r)
{
    bool is_over = false;
#if PINNED_REGISTERS && defined(__x86_64__)
    /* gcc would go by way of another register. */
    __asm__("sub %2, %0" : "+r"(BUDGET_OFFSET(r)), "=@ccb"(is_over) : "r"(IP(r)));
#else
    is_over = (uintptr_t)BUDGET_OFFSET(r) < (uintptr_t)IP(r);
    BUDGET_OFFSET(r) -= (intptr_t)IP(r);
#endif
    if (SHOWS_EACH_STEP)
        VM(r)->probe.budget_offset = BUDGET_OFFSET(r);
    return UNLIKELY(is_over) ? LEFT_RUN_ENDED : JUMPED;
}

INLINE Outcome jump(Registers *r)
{
    depart(r);
    HERE(r)->taken++;
    move_ip(r, HERE(r)->target);
    return arrive(r);
}

/* A loop goes on where its test falls through, and so does a group: that path is laid out straight.
 */
INLINE Outcome branch(Registers *r, bool taken)
{
    return UNLIKELY(taken) ? jump(r) : GO_ON;
}

/* To a target from a table. */
INLINE Outcome jump_to(Registers *r, Slot *target)
{
    if (UNLIKELY(!target))
        return FAULT_BAD_JUMP;
    slot_note(target)->entries++;
    depart(r);
    move_ip(r, target);
    return arrive(r);
}

/*
 * A sampler must see the two change together, and the frame's header written before. position.c
 * knows the second move by its encoding, and completes it.
 */
INLINE void move_ip_and_fp(Registers *r, Slot *ip, uint8_t *fp)
{
#if PINNED_REGISTERS && defined(__x86_64__)
    __asm__ volatile("mov %2, %0; " MARK_MOVED "; mov %3, %1"
                     : "+r"(IP(r)), "+r"(FP(r))
                     : "rm"(ip), "a"(fp)
                     : "memory");
#elif PINNED_REGISTERS
    register uint8_t *next_fp __asm__("x9") = fp;
    __asm__ volatile("mov %0, %2; " MARK_MOVED "; mov %1, %3"
                     : "+&r"(IP(r)), "+r"(FP(r))
                     : "r"(ip), "r"(next_fp)
                     : "memory");
#else
    move_ip(r, ip);
    FP(r) = fp;
#endif
    r->member = 0;
    if (SHOWS_EACH_STEP)
        probe_show(&VM(r)->probe, ip, fp);
}

INLINE Outcome go_with_frame(Registers *r, Slot *ip, uint8_t *fp)
{
    depart(r);
    move_ip_and_fp(r, ip, fp);
    return arrive(r);
}

/* The same, to where a frame's header says. */
INLINE Outcome go_back(Registers *r, int64_t return_offset, uint64_t caller)
{
#if !SHOWS_EACH_STEP && defined(__x86_64__)
    depart(r);
    __asm__ volatile("lea (%4, %2), %0; " MARK_MOVED "; lea (%4, %3), %1"
                     : "+&r"(IP(r)), "+r"(FP(r))
                     : "r"(return_offset), "a"(caller), "r"(MEMORY(r))
                     : "memory");
    r->member = 0;
    return arrive(r);
#else
    return go_with_frame(r, (Slot *)(MEMORY(r) + return_offset), MEMORY(r) + caller);
#endif
}

/* What comes from the module's data is most often the constant nil, which needs no count. */
INLINE Ptr retain(Registers *r, Ptr object)
{
    return r->source_mode == 'M' && LIKELY(object == NIL) ? NIL : heap_retain(HEAP(r), object);
}

/* Takes away a reference, unless the object would die or the collector must hear of it. */
INLINE bool release_quietly(Registers *r, Ptr object)
{
    uint32_t *references = &heap_header(HEAP(r), object)->references;
    if (UNLIKELY(*references <= HEAP(r)->notable_references))
        return false;
    --*references;
    return true;
}

INLINE void shade(Registers *r, Ptr object)
{
    if (UNLIKELY(HEAP(r)->marking)) {
        save_position(r);
        heap_shade(HEAP(r), object);
    }
}

/* heap_release, but showing the position first if it has to call out. */
INLINE void release(Registers *r, Ptr object)
{
    if (object == NIL)
        return;
    if (UNLIKELY(--heap_header(HEAP(r), object)->references == 0)) {
        save_position(r);
        destroy(HEAP(r), object);
    } else if (UNLIKELY(HEAP(r)->marking)) {
        save_position(r);
        heap_shade_slowly(HEAP(r), object);
    }
}

/*
 * Reads a slot's copy of what a chain of loads has just confirmed. The processor guesses that test,
 * and so goes on with the copy before the chain ends.
 */
#define REMEMBERED(field) (*(const volatile __typeof__(field) *)&(field))

/* Hands over a reference. */
INLINE Outcome put_pointer(Registers *r, Place place, Ptr object)
{
    Ptr old = PTR(place);
    put_word(r, place, object);
    if (old == NIL || release_quietly(r, old))
        return GO_ON;
    return continue_in(r, op_release, (uint64_t)old << 32 | object);
}

/* The rest of put_pointer. */
INLINE Outcome finish_release(Registers *r)
{
    Ptr old = (Ptr)(r->word >> 32);
    r->word = (Ptr)r->word;
    release(r, old);
    return GO_ON;
}

/* After a function out of line has stored a pointer, or found the heap full. */
INLINE Outcome stored(Registers *r, Place place, bool done)
{
    r->word = PTR(place);
    return done ? GO_ON : FAULT_HEAP;
}

INLINE Outcome put_new(Registers *r, Place place, Ptr object)
{
    return UNLIKELY(object == NIL) ? FAULT_HEAP : put_pointer(r, place, object);
}
