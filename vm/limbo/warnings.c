#include "limbo/warnings.h"

typedef struct FlowCheck {
    Compiler *compiler;
    PairMap
        jumps; /* from a statement and STMT_BREAK or STMT_CONTINUE to such a jump that can run */
} FlowCheck;

/* Each of these says whether control can reach the end of what it is given. */
static bool completes(FlowCheck *flow, Stmt *stmt);

static bool is_jumped_to(const FlowCheck *flow, const Stmt *stmt, StmtKind jump)
{
    return pair_get(&flow->jumps, stmt, jump) != NULL;
}

static bool does_nothing(const Stmt *stmt)
{
    return (stmt->kind == STMT_EXPRESSION || stmt->kind == STMT_DECLARATION) && !stmt->expr;
}

static bool list_completes(FlowCheck *flow, const StmtList *list)
{
    bool is_reached = true;
    VEC_EACH (stmt, list) {
        if (is_reached) {
            is_reached = completes(flow, *stmt);
        } else if (!does_nothing(*stmt)) {
            compiler_warn(flow->compiler, (*stmt)->span.start, "this code is unreachable");
            break;
        }
    }
    return is_reached;
}

/* A constant condition counts as any other, since it is how code is switched off. */
static bool if_completes(FlowCheck *flow, Stmt *stmt)
{
    bool any = false;
    for (; stmt && stmt->kind == STMT_IF; stmt = stmt->otherwise)
        any |= completes(flow, stmt->body);
    return !stmt || completes(flow, stmt) || any;
}

static bool loop_completes(FlowCheck *flow, Stmt *loop)
{
    bool repeats = completes(flow, loop->body) || is_jumped_to(flow, loop, STMT_CONTINUE);
    bool is_endless = !loop->expr || (loop->expr->kind == EXPR_INTEGER && loop->expr->integer);
    return !is_endless && (loop->kind == STMT_FOR || repeats);
}

static bool arms_complete(FlowCheck *flow, const Stmt *stmt)
{
    bool any = false, has_default = false;
    VEC_EACH (arm, &stmt->statements) {
        any |= list_completes(flow, &(*arm)->statements);
        VEC_EACH (label, &(*arm)->labels)
            has_default |= (*label)->kind == EXPR_DEFAULT;
    }
    return any || (!has_default && (stmt->kind == STMT_CASE || stmt->kind == STMT_PICK));
}

static bool completes(FlowCheck *flow, Stmt *stmt)
{
    switch (stmt->kind) {
    case STMT_BLOCK:
        return list_completes(flow, &stmt->statements);
    case STMT_IF:
        return if_completes(flow, stmt);
    case STMT_FOR:
    case STMT_DO:
        return loop_completes(flow, stmt) || is_jumped_to(flow, stmt, STMT_BREAK);
    case STMT_PICK:
        stmt->decls.at[0]->is_used = true; /* the syntax wants a name even where no arm does */
        __attribute__((fallthrough));
    case STMT_CASE:
    case STMT_ALT:
        return arms_complete(flow, stmt) || is_jumped_to(flow, stmt, STMT_BREAK);
    case STMT_HANDLER: {
        bool body_completes = completes(flow, stmt->body);
        return arms_complete(flow, stmt) || body_completes;
    }
    case STMT_BREAK:
    case STMT_CONTINUE:
        pair_put(flow->compiler, &flow->jumps, stmt->target, stmt->kind, stmt);
        return false;
    case STMT_RETURN:
    case STMT_RAISE:
    case STMT_EXIT:
        return false;
    default:
        return true;
    }
}

static void warn_of_unused(Compiler *compiler, const DeclList *variables, const char *kind)
{
    VEC_EACH (variable, variables)
        if ((*variable)->name && !(*variable)->is_used)
            compiler_warn(compiler, (*variable)->span.start, "the %s %s is never used", kind,
                          (*variable)->name->text);
}

void warn_of_program(Compiler *compiler, const Program *program)
{
    FlowCheck flow = {.compiler = compiler};
    VEC_EACH (function, &program->functions) {
        warn_of_unused(compiler, &(*function)->arguments, "argument");
        completes(&flow, (*function)->body);
        warn_of_unused(compiler, &(*function)->locals, "variable");
    }
}
