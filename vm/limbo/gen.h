/*
 * The generator: a checked tree to Dis. A function first becomes a list of Steps, whose operands
 * name slots and labels. Then its jumps are tidied, its frame is laid out, and it becomes code.
 */
#pragma once

#include "limbo/type.h"
#include "module/symbols.h"

/* Fills in compiler->module. */
void gen_program(Compiler *compiler, const Program *program);

/* The rest is for the generator's own files. */

/* A size and where the pointers are. Values of one layout can share a slot. */
typedef struct Layout {
    TypeDescriptor descriptor;
    uint32_t alignment, pointer_count;
    FrameSlot *free[2];           /* the near and the far slots that are free, in the frame of... */
    const FunctionCode *function; /* ...this function */
    FrameSlot *zero;              /* a value of this layout that is all zero and nil */
} Layout;

/* A piece of the frame or of the module's data. */
struct FrameSlot {
    Layout *layout;
    int32_t offset; /* in a frame, known only once the function is complete */
    bool in_data;
    bool is_far; /* beyond the 16 bits that a middle operand or an indirection has */
    bool is_busy, is_temporary;
    bool is_untouched; /* its user is the first in the function */
    bool lingers;      /* what it holds may stay until the loop ends; see gen_frame.c */
    uint32_t visit;
    FrameSlot *next_free;
    const Expr *value; /* in the data: what it starts as, or NULL */
};

typedef VEC(FrameSlot *) SlotList;
typedef uint32_t Label;

typedef enum PlaceKind {
    PLACE_NONE,
    PLACE_IMMEDIATE, /* value */
    PLACE_DIRECT,    /* byte `value` of the slot */
    PLACE_INDIRECT,  /* byte `field` of what the word at that place points to */
    PLACE_LABEL,     /* value */
    PLACE_FUNCTION,  /* its frame's type as a source, and its first pc as a destination */
} PlaceKind;

typedef struct ValuePlace {
    PlaceKind kind : 8;
    bool is_private; /* nothing else looks at it, so a value can be built up there bit by bit */
    uint16_t field;
    int32_t value;
    union {
        FrameSlot *slot;
        Function *function;
    };
} ValuePlace;

#define NOWHERE ((ValuePlace){.kind = PLACE_NONE})

/* Where an instruction can go. The last target is the default of a `case`. */
typedef struct CaseTable {
    Opcode op; /* OP_NOP for the arms of a handler */
    LabelRanges ranges;
    VEC(uint32_t) targets; /* Labels, and at last pcs within the function */
    FrameSlot *slot;
    const FunctionCode *function;
    int32_t *operand; /* which is to get the offset of the slot */
} CaseTable;

typedef struct Step {
    Opcode op : 8;  /* OP_NOP only marks where a handler's block begins */
    bool is_clear;  /* only drops a reference, so it is needless just before `ret` */
    bool is_kept;   /* after tidying */
    bool is_target; /* likewise */
    uint32_t statement;
    ValuePlace source, middle, destination;
    CodeSpan span;
    CaseTable *table;
} Step;

static inline bool step_makes_code(const Step *step)
{
    return step->is_kept && step->op != OP_NOP;
}

typedef struct Handler {
    Label first, end; /* at last pcs within the function */
    FrameSlot *variable;
    SlotList cleared;
    const CaseTable *arms;
    bool has_default;
} Handler;

typedef struct CallSite {
    int32_t *operand;
    const Function *callee;
    bool wants_type;
} CallSite;

struct FunctionCode {
    Instruction *instructions; /* pcs count from the function's start */
    SourceSpan *spans;
    uint32_t count, first_pc;
    int32_t frame_type;
    VEC(ExceptionHandler) handlers;
};

/* A statement that `break` can leave. */
typedef struct Exit Exit;
struct Exit {
    const Stmt *stmt;
    Exit *outer;
    Label on_break, on_continue;
    size_t live_count, taken_count; /* on entry */
    bool clears_all;                /* a jump to it has left the dropping of references to it */
    bool is_bypassed;               /* a jump leaves it for one further out */
};

/* The function that is being generated. Its vectors are kept for the next one. */
typedef struct Frame {
    Function *function;
    VEC(Step) steps;
    VEC(uint32_t) labels; /* each one's index in `steps` */
    VEC(Handler) handlers;
    VEC(uint32_t) work, pcs; /* for tidying */
    SlotList slots;
    SlotList taken;       /* every slot with pointers, each time it is taken */
    SlotList temporaries; /* a stack */
    SlotList dirty;       /* freed temporaries that still hold references */
    SlotList lingering;
    SlotList live; /* variables in scope whose references must be dropped on leaving it */
    uint32_t argument_end, near_bytes;
    unsigned loop_depth;
    Exit *exits;
} Frame;

typedef struct Generator {
    Compiler *compiler;
    const Program *program;
    Frame frame;
    FrameSlot header; /* the start of the frame */
    uint32_t statement, visit;
    size_t step_count;

    PairMap layouts, descriptor_numbers, frame_numbers, resources;
    TypeList seen; /* by the search for resources */
    VEC(TypeDescriptor) descriptors;
    uint32_t largest_frame;

    PairMap constants;
    SlotList data;
    uint32_t data_size;
    DeclList globals;
    VEC(CaseTable *) tables;
    FrameSlot *self; /* holds this module, once a reference to a function needs it */

    VEC(Function *) wanted;
    VEC(CallSite) calls;
    VEC(Interface *) imports; /* NULL stands for this module */
    PairMap import_numbers, self_numbers;
    DeclList self_links;
} Generator;

/* gen_emit.c */
ValuePlace immediate(int32_t value);
ValuePlace direct(FrameSlot *slot);
ValuePlace indirect(ValuePlace pointer, uint32_t field);
ValuePlace place_plus(ValuePlace place, uint32_t offset);
bool same_place(ValuePlace a, ValuePlace b);
/* Whether it can be a middle operand, or be pointed through. */
bool is_near(ValuePlace place);
Step *emit(Generator *g, CodeSpan span, Opcode op, ValuePlace source, ValuePlace middle,
           ValuePlace destination);
/* One of the families of opcodes that differ by type, for a value of this type. */
typedef enum Family { FAMILY_MOVE, FAMILY_CONS, FAMILY_HEAD, FAMILY_CHANNEL } Family;
/* Sets `detail` to the size or the descriptor that the opcode needs, if any. */
Opcode family_opcode(Generator *g, Family family, Type *type, ValuePlace *detail);
void emit_move(Generator *g, CodeSpan span, Type *type, ValuePlace source, ValuePlace destination);
/* The place itself, or else a temporary copy that can be a middle operand. */
ValuePlace near_copy(Generator *g, CodeSpan span, Type *type, ValuePlace place);
Label label_new(Generator *g);
void label_here(Generator *g, Label label);
ValuePlace label_place(Label label);
void emit_jump(Generator *g, CodeSpan span, Label label);
CaseTable *table_new(Generator *g, Opcode op, size_t target_count);
void emit_table_jump(Generator *g, CodeSpan span, ValuePlace selector, CaseTable *table);

/* gen_layout.c */
Layout *layout_of(Generator *g, Type *type);
/* Sets the bits for a value of that layout at `offset`. */
void map_add_pointers(uint8_t *map, const Layout *layout, uint32_t offset);
TypeDescriptor descriptor_of_map(const uint8_t *map, uint32_t size);
uint8_t *map_for_size(Generator *g, uint32_t size);
int32_t descriptor_number(Generator *g, TypeDescriptor descriptor);
ValuePlace descriptor_place(Generator *g, Type *type);
/* The descriptor of a frame in which only these slots are known. */
int32_t frame_descriptor(Generator *g, const SlotList *slots, uint32_t size);
/* Gives the offset of the next argument, and moves `end` past it. */
uint32_t argument_offset(Generator *g, Type *type, uint32_t *end, CodeSpan span);
/* Whether a program could tell that a reference of this type was dropped late. */
bool type_needs_prompt_release(Generator *g, Type *type);

/* gen_frame.c */
void frame_begin(Generator *g, Function *function);
/* Gives each slot its offset. Returns the frame's size. */
uint32_t frame_lay_out(Generator *g);
ValuePlace temporary(Generator *g, Type *type);
/* A temporary that is to hold this expression's value. */
ValuePlace temporary_for(Generator *g, const Expr *expr);
ValuePlace word_temporary(Generator *g);
size_t temporaries_mark(const Generator *g);
void temporaries_release(Generator *g, size_t mark);
void emit_clear(Generator *g, CodeSpan span, FrameSlot *slot);
/* Clears each slot of the list, from `first` on, that is not in use. */
void emit_clears(Generator *g, CodeSpan span, const SlotList *slots, size_t first);
/* Clears the temporaries that were freed since the list of dirty ones had that length. */
void clear_dirty(Generator *g, CodeSpan span, size_t first);
/* Leaves the clearing of the dirty temporaries to the caller. */
SlotList take_dirty(Generator *g);
ValuePlace variable_place(Generator *g, Decl *variable);
/* Gives it a slot, unless it has one. */
void variable_open(Generator *g, CodeSpan span, Decl *variable);
void variable_zero(Generator *g, CodeSpan span, Decl *variable);
/* From here to the end of its scope the variable may hold references. */
void variable_live(Generator *g, Decl *variable);
/* Returns a mark for variables_close. */
size_t variables_open(Generator *g, CodeSpan span, const DeclList *variables);
void variables_close(Generator *g, CodeSpan span, const DeclList *variables, size_t mark);

/* gen_data.c */
FrameSlot *data_slot(Generator *g, Type *type, const Expr *value);
ValuePlace constant_place(Generator *g, const Expr *literal);
ValuePlace real_place(Generator *g, double value);
ValuePlace nil_place(Generator *g);
ValuePlace zero_place(Generator *g, Layout *layout);
bool is_zero(const Expr *expr);
/* Lays out the jump tables too, and writes the module's data and its descriptor. */
void data_finish(Generator *g);

/* gen_place.c */
/* Whether it names memory, so that finding it copies nothing. */
bool is_addressable(const Expr *expr);
/* A constant or a variable, or a part of one: finding it takes no instruction. */
bool is_direct(const Expr *expr);
bool is_local(const Expr *expr);
/* Where the value is. Temporaries that this takes stay taken. */
ValuePlace gen_place(Generator *g, const Expr *expr);
/* The same, for a place that must stay valid through what has these Effects. */
ValuePlace gen_lasting_place(Generator *g, const Expr *expr, unsigned effects);
/* The value as it is now, to be used after what has these Effects. */
ValuePlace gen_before(Generator *g, const Expr *expr, unsigned effects);
ValuePlace gen_copy(Generator *g, const Expr *expr);
/* A place that can be a middle operand, or be pointed through. */
ValuePlace gen_near(Generator *g, const Expr *expr);
Opcode index_opcode(Generator *g, Type *element);

/* gen_expr.c */
void gen_into(Generator *g, const Expr *expr, ValuePlace destination);
void gen_effect(Generator *g, const Expr *expr);

/* gen_operator.c */
typedef struct Operands {
    ValuePlace left, right;
} Operands;
/* Whether one instruction does it, given the operands. */
bool is_plain_operation(const Expr *expr);
/* May use `destination`, if that is private, for one of them. */
Operands gen_operands(Generator *g, const Expr *expr, ValuePlace destination);
void emit_operation(Generator *g, CodeSpan span, TokenKind op, Type *type, Operands operands,
                    ValuePlace destination);
void gen_binary(Generator *g, const Expr *expr, ValuePlace destination);
void gen_cast(Generator *g, const Expr *expr, ValuePlace destination);
/* Jumps to the label if the condition's truth is `sense`, and else goes on. */
void gen_branch(Generator *g, const Expr *condition, bool sense, Label label);
void gen_truth(Generator *g, const Expr *condition, ValuePlace destination);
/* The branch that is taken just when this one is not, or OP_NOP if a NaN rules that out. */
Opcode opposite_branch(Opcode branch);

/* gen_aggregate.c */
void gen_tuple(Generator *g, const Expr *expr, ValuePlace destination);
void gen_object(Generator *g, const Expr *expr, ValuePlace destination);
void gen_list(Generator *g, const Expr *expr, ValuePlace destination);
void gen_array(Generator *g, const Expr *expr, ValuePlace destination);

/* gen_assign.c */
/* Returns where the value assigned is. */
ValuePlace gen_assign(Generator *g, const Expr *expr);
/* For when the value is not wanted. */
void gen_assign_only(Generator *g, const Expr *expr);
/* Returns where the old value is. */
ValuePlace gen_postfix(Generator *g, const Expr *expr);

/* gen_call.c */
/* Whether a call or a receive may be given this place to write to, whenever it pleases. */
bool can_take_result(Generator *g, Type *type, ValuePlace place);
void gen_call(Generator *g, const Expr *call, ValuePlace destination);
void gen_spawn(Generator *g, const Expr *call);
void gen_self(Generator *g, CodeSpan span);

/* gen_channel.c */
ValuePlace gen_send(Generator *g, const Expr *expr);
void gen_receive(Generator *g, const Expr *expr, ValuePlace destination);
void gen_alt(Generator *g, Stmt *stmt);

/* gen_stmt.c */
void gen_function_body(Generator *g, Function *function);
void gen_statement(Generator *g, Stmt *stmt);
/* The statements of a block or an arm, whose variables were opened with that mark. */
void gen_scope_rest(Generator *g, const Stmt *block, size_t mark);
/* Where an instruction that follows the statement seems to stand. */
CodeSpan closing_span(const Stmt *stmt);
void exit_enter(Generator *g, Exit *exit, const Stmt *stmt);
void exit_leave(Generator *g, Exit *exit);

/* gen_choice.c */
void gen_case(Generator *g, const Stmt *stmt);
void gen_pick(Generator *g, const Stmt *stmt);
void gen_handler(Generator *g, const Stmt *stmt);
/* Adds the range of labels for one number. */
void table_add_number(Generator *g, CaseTable *table, int64_t number, size_t arm);

/* gen_flow.c: drops needless steps, and turns the labels in jumps, tables and handlers into pcs. */
uint32_t flow_tidy(Generator *g);

/* gen_function.c */
void function_want(Generator *g, Function *function);
void function_generate(Generator *g, Function *function);

/* gen_link.c */
/* The function that a declaration stands for, where implemented modules share it. */
Function *function_of(Generator *g, const Decl *decl);
/* `module` is NULL for this module itself. */
ValuePlace import_table_place(Generator *g, Type *module);
ValuePlace link_index_place(Generator *g, const Expr *index);

void links_begin(Generator *g);
/* Writes the exports, the imports and the entry point. */
void links_finish(Generator *g);

/* gen_symbols.c */
void symbols_finish(Generator *g);
