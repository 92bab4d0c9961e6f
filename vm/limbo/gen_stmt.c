/* Blocks, branches, loops and the simple statements. */
#include "limbo/gen.h"

/* A jump drops up to this many variables' references itself; more are left to its target. */
enum { MOST_CLEARS_AT_JUMP = 8 };

static bool is_simple(const Stmt *stmt)
{
    return stmt->kind == STMT_EXPRESSION || stmt->kind == STMT_DECLARATION ||
           stmt->kind == STMT_SPAWN;
}

/* Not the last line inside a branch or a loop, which would then seem to run when it does not. */
CodeSpan closing_span(const Stmt *stmt)
{
    if ((stmt->kind != STMT_BLOCK && stmt->kind != STMT_ARM) || stmt->statements.count == 0)
        return stmt->span;
    const Stmt *last = VEC_LAST(&stmt->statements);
    return is_simple(last) || stmt->kind == STMT_ARM ? last->span : stmt->span;
}

/* The line that runs first, and so exactly as often as the statement is entered. */
static CodeSpan opening_span(const Stmt *stmt)
{
    for (;;) {
        if (stmt->kind == STMT_DO || stmt->kind == STMT_HANDLER)
            stmt = stmt->body;
        else if ((stmt->kind == STMT_BLOCK || stmt->kind == STMT_ARM) && stmt->statements.count > 0)
            stmt = stmt->statements.at[0];
        else
            return stmt->span;
    }
}

static void gen_statements(Generator *g, const StmtList *list)
{
    VEC_EACH (stmt, list)
        gen_statement(g, *stmt);
}

void gen_scope_rest(Generator *g, const Stmt *block, size_t mark)
{
    gen_statements(g, &block->statements);
    variables_close(g, closing_span(block), &block->decls, mark);
}

static void gen_expression(Generator *g, const Expr *expr)
{
    if (!expr)
        return;
    gen_effect(g, expr);
    clear_dirty(g, expr->span, 0);
}

static void gen_declaration(Generator *g, const Stmt *stmt)
{
    if (stmt->expr) {
        gen_expression(g, stmt->expr);
        return;
    }
    VEC_EACH (decl, &stmt->decls) {
        if ((*decl)->kind == DECL_LOCAL) {
            variable_zero(g, (*decl)->span, *decl);
            variable_live(g, *decl);
        }
    }
}

/* Goes on if the condition holds. Returns the temporaries still to be cleared at the label. */
static SlotList gen_test(Generator *g, const Expr *condition, Label if_false)
{
    if (!condition)
        return (SlotList){0};
    gen_branch(g, condition, false, if_false);
    SlotList dirty = take_dirty(g);
    emit_clears(g, condition->span, &dirty, 0);
    return dirty;
}

static void gen_if(Generator *g, Stmt *stmt)
{
    Label end = label_new(g);
    for (; stmt && stmt->kind == STMT_IF; stmt = stmt->otherwise) {
        Label next = label_new(g);
        g->statement++;
        SlotList dirty = gen_test(g, stmt->expr, next);
        gen_statement(g, stmt->body);
        emit_jump(g, closing_span(stmt->body), end);
        label_here(g, next);
        emit_clears(g, stmt->expr->span, &dirty, 0);
    }
    if (stmt)
        gen_statement(g, stmt);
    label_here(g, end);
}

void exit_enter(Generator *g, Exit *exit, const Stmt *stmt)
{
    *exit = (Exit){.stmt = stmt,
                   .outer = g->frame.exits,
                   .live_count = g->frame.live.count,
                   .taken_count = g->frame.taken.count};
    exit->on_break = label_new(g);
    exit->on_continue = label_new(g);
    g->frame.exits = exit;
}

static void land_at(Generator *g, const Exit *exit, Label label)
{
    label_here(g, label);
    if (exit->clears_all)
        emit_clears(g, exit->stmt->span, &g->frame.taken, exit->taken_count);
}

void exit_leave(Generator *g, Exit *exit)
{
    land_at(g, exit, exit->on_break);
    g->frame.exits = exit->outer;
}

static void gen_jump(Generator *g, const Stmt *stmt)
{
    Exit *exit = g->frame.exits;
    for (; exit->stmt != stmt->target; exit = exit->outer)
        exit->is_bypassed = true;
    const SlotList *live = &g->frame.live;
    if (live->count - exit->live_count > MOST_CLEARS_AT_JUMP)
        exit->clears_all = true;
    else
        for (size_t i = exit->live_count; i < live->count; i++)
            emit_clear(g, stmt->span, live->at[i]);
    emit_jump(g, stmt->span, stmt->kind == STMT_BREAK ? exit->on_break : exit->on_continue);
}

/* The test stays on top. The jump back shares a line with what precedes it, to fuse with it. */
static void gen_for(Generator *g, const Stmt *stmt, Exit *exit)
{
    Label test = label_new(g), done = label_new(g);
    label_here(g, test);
    SlotList dirty = gen_test(g, stmt->expr, done);
    exit_enter(g, exit, stmt);
    gen_statement(g, stmt->body);
    land_at(g, exit, exit->on_continue);
    g->statement++;
    gen_expression(g, stmt->step);
    emit_jump(g, stmt->step ? stmt->step->span : closing_span(stmt->body), test);
    label_here(g, done);
    emit_clears(g, stmt->span, &dirty, 0);
}

static void gen_do(Generator *g, const Stmt *stmt, Exit *exit)
{
    Label top = label_new(g), done = label_new(g);
    label_here(g, top);
    exit_enter(g, exit, stmt);
    gen_statement(g, stmt->body);
    land_at(g, exit, exit->on_continue);
    g->statement++;
    SlotList dirty = gen_test(g, stmt->expr, done);
    emit_jump(g, stmt->span, top);
    label_here(g, done);
    emit_clears(g, stmt->span, &dirty, 0);
}

static void gen_loop(Generator *g, const Stmt *stmt)
{
    Frame *frame = &g->frame;
    gen_expression(g, stmt->start);
    size_t lingering = frame->lingering.count;
    Exit exit;
    frame->loop_depth++;
    if (stmt->kind == STMT_FOR)
        gen_for(g, stmt, &exit);
    else
        gen_do(g, stmt, &exit);
    frame->loop_depth--;
    exit_leave(g, &exit);
    emit_clears(g, stmt->span, &frame->lingering, lingering);
    if (!exit.is_bypassed)
        frame->lingering.count = lingering;
}

/* Ends a statement after which the frame's references are dropped anyway. */
static void forget_temporaries(Generator *g, size_t mark)
{
    temporaries_release(g, mark);
    g->frame.dirty.count = 0;
}

static void gen_return(Generator *g, const Stmt *stmt)
{
    const Expr *value = stmt->expr;
    if (value && value->type->kind == TYPE_NONE) {
        gen_effect(g, value);
    } else if (value) {
        ValuePlace result = indirect(place_plus(direct(&g->header), FRAME_RESULT), 0);
        result.is_private = type_is_aggregate(value->type);
        gen_into(g, value, result);
    }
    forget_temporaries(g, temporaries_mark(g));
    emit(g, stmt->span, OP_RET, NOWHERE, NOWHERE, NOWHERE);
}

static void gen_raise(Generator *g, const Stmt *stmt)
{
    size_t mark = temporaries_mark(g);
    emit(g, stmt->span, OP_RAISE, gen_place(g, stmt->expr), NOWHERE, NOWHERE);
    forget_temporaries(g, mark);
}

void gen_statement(Generator *g, Stmt *stmt)
{
    g->statement++;
    g->compiler->here = stmt->span.start;
    switch (stmt->kind) {
    case STMT_EXPRESSION:
        gen_expression(g, stmt->expr);
        break;
    case STMT_DECLARATION:
        gen_declaration(g, stmt);
        break;
    case STMT_BLOCK:
    case STMT_ARM:
        gen_scope_rest(g, stmt, variables_open(g, opening_span(stmt), &stmt->decls));
        break;
    case STMT_IF:
        gen_if(g, stmt);
        break;
    case STMT_FOR:
    case STMT_DO:
        gen_loop(g, stmt);
        break;
    case STMT_CASE:
        gen_case(g, stmt);
        break;
    case STMT_PICK:
        gen_pick(g, stmt);
        break;
    case STMT_ALT:
        gen_alt(g, stmt);
        break;
    case STMT_HANDLER:
        gen_handler(g, stmt);
        break;
    case STMT_BREAK:
    case STMT_CONTINUE:
        gen_jump(g, stmt);
        break;
    case STMT_RETURN:
        gen_return(g, stmt);
        break;
    case STMT_SPAWN:
        gen_spawn(g, stmt->expr);
        clear_dirty(g, stmt->span, 0);
        break;
    case STMT_RAISE:
        gen_raise(g, stmt);
        break;
    case STMT_EXIT:
        emit(g, stmt->span, OP_EXIT, NOWHERE, NOWHERE, NOWHERE);
        break;
    }
}

/* A function that must return a value ends in a step that nothing should reach. */
void gen_function_body(Generator *g, Function *function)
{
    variables_open(g, opening_span(function->body), &function->body->decls);
    gen_statements(g, &function->body->statements);
    g->statement++;
    if (function->type->element->kind == TYPE_NONE)
        emit(g, function->body->span, OP_RET, NOWHERE, NOWHERE, NOWHERE);
    else
        emit(g, function->body->span, OP_RAISE, nil_place(g), NOWHERE, NOWHERE);
}
