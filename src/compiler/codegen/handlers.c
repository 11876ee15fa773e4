/* compiler/codegen/handlers.c: code for `try` and `with`, and for the statements that leave them early.
 *
 * SETUP_* and POP_BLOCK only mark which instructions a handler covers; they cost nothing at run time. A `finally` body
 * is emitted once for every way out of its `try`.
 */
#include "compiler/codegen/codegen.h"

/* A handler starts by saving the exception that was being handled. `failed` restores it if the handler itself raises.
 */
static void emit_handler_start(unit *u, span at, label handler, label failed)
{
    place_label(u, handler);
    emit(u, at, OP_SETUP_CLEANUP, failed);
    emit0(u, at, OP_PUSH_EXC_INFO);
}

static void emit_handler_failure(unit *u, label failed)
{
    place_label(u, failed);
    emit(u, NO_SPAN, OP_COPY, 3);
    emit0(u, NO_SPAN, OP_POP_EXCEPT);
    emit(u, NO_SPAN, OP_RERAISE, 1);
}

static void emit_handler_end(unit *u, span at)
{
    emit0(u, at, OP_POP_BLOCK);
    emit0(u, at, OP_POP_EXCEPT);
}

/* Unbinds the name of `except ... as name`, whether or not the body has. */
static void emit_unbind(unit *u, span at, PyObject *name)
{
    if (!name)
        return;
    emit_constant(u, at, Py_None);
    emit_variable(u, at, name, AST_Store);
    emit_variable(u, at, name, AST_Del);
}

static void emit_in_region(unit *u, region_kind kind, node *statement, node_list body)
{
    region inner = {kind, statement->at, statement};
    region_open(u, &inner);
    emit_statements(u, body);
    region_close(u);
}

/* The exception is on the stack. */
static void emit_bind(unit *u, node *handler)
{
    if (handler->ExceptHandler.name)
        emit_variable(u, handler->at, handler->ExceptHandler.name, AST_Store);
    else
        emit0(u, handler->at, OP_POP_TOP);
}

/* except */

static void emit_handler(unit *u, node *handler, label end)
{
    PyObject *name = handler->ExceptHandler.name;
    label next = new_label(u), raised = new_label(u);
    if (handler->ExceptHandler.type) {
        emit_expression(u, handler->ExceptHandler.type);
        emit0(u, handler->at, OP_CHECK_EXC_MATCH);
        emit(u, handler->at, OP_POP_JUMP_IF_FALSE, next);
    }
    emit_bind(u, handler);
    if (name)
        emit(u, handler->at, OP_SETUP_CLEANUP, raised);
    emit_in_region(u, REGION_HANDLER, handler, handler->ExceptHandler.body);
    if (name)
        emit0(u, NO_SPAN, OP_POP_BLOCK);
    emit_handler_end(u, NO_SPAN);
    emit_unbind(u, NO_SPAN, name);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
    if (name) {
        place_label(u, raised);
        emit_unbind(u, NO_SPAN, name);
        emit(u, NO_SPAN, OP_RERAISE, 1);
    }
    place_label(u, next);
}

static void emit_handlers(unit *u, node *s, label end)
{
    EACH(handler, s->Try.handlers) {
        if (!handler->ExceptHandler.type && handler != last_of(s->Try.handlers))
            job_syntax_error(u->job, handler->at, "default 'except:' must be last");
        emit_handler(u, handler, end);
    }
    emit(u, NO_SPAN, OP_RERAISE, 0);
}

/* except*: the stack holds the original exception, a list of what the clauses raise, and what is not yet handled. */

static void emit_group_handler(unit *u, node *handler)
{
    span at = handler->at;
    PyObject *name = handler->ExceptHandler.name;
    label unmatched = new_label(u), raised = new_label(u), handled = new_label(u), next = new_label(u);
    if (!handler->ExceptHandler.type)
        job_syntax_error(u->job, at, "expected one or more exception types");
    emit_expression(u, handler->ExceptHandler.type);
    emit0(u, at, OP_CHECK_EG_MATCH);
    emit(u, at, OP_COPY, 1);
    emit(u, at, OP_POP_JUMP_IF_NONE, unmatched);
    emit_bind(u, handler);
    emit(u, at, OP_SETUP_CLEANUP, raised);
    emit_in_region(u, REGION_PLAIN, handler, handler->ExceptHandler.body);
    emit0(u, NO_SPAN, OP_POP_BLOCK);
    emit_unbind(u, NO_SPAN, name);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, handled);

    place_label(u, raised);
    emit_unbind(u, NO_SPAN, name);
    emit(u, NO_SPAN, OP_LIST_APPEND, 3);
    emit0(u, NO_SPAN, OP_POP_TOP);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, next);
    place_label(u, handled);
    emit0(u, NO_SPAN, OP_NOP);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, next);
    place_label(u, unmatched);
    emit0(u, at, OP_POP_TOP);
    place_label(u, next);
}

static void emit_group_handlers(unit *u, node *s, label end)
{
    label combine = new_label(u), reraise = new_label(u);
    span first = s->Try.handlers.items[0]->at;
    emit(u, first, OP_BUILD_LIST, 0);
    emit(u, first, OP_COPY, 2);
    EACH(handler, s->Try.handlers)
        emit_group_handler(u, handler);
    emit(u, NO_SPAN, OP_LIST_APPEND, 1);
    /* The jump lets each way here append on a line of its own. */
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, combine);
    place_label(u, combine);
    emit(u, NO_SPAN, OP_CALL_INTRINSIC_2, INTRINSIC_PREP_RERAISE_STAR);
    emit(u, NO_SPAN, OP_COPY, 1);
    emit(u, NO_SPAN, OP_POP_JUMP_IF_NOT_NONE, reraise);
    emit0(u, NO_SPAN, OP_POP_TOP);
    emit_handler_end(u, NO_SPAN);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
    place_label(u, reraise);
    emit0(u, NO_SPAN, OP_POP_BLOCK);
    emit(u, NO_SPAN, OP_SWAP, 2);
    emit0(u, NO_SPAN, OP_POP_EXCEPT);
    emit(u, NO_SPAN, OP_RERAISE, 0);
}

/* try */

static void emit_try_except(unit *u, node *s)
{
    bool star = s->kind == AST_TryStar;
    label raised = new_label(u), failed = new_label(u), orelse = new_label(u), end = new_label(u);
    emit(u, s->at, OP_SETUP_FINALLY, raised);
    emit_in_region(u, REGION_TRY, s, s->Try.body);
    emit0(u, NO_SPAN, OP_POP_BLOCK);
    if (!star)
        emit_statements(u, s->Try.orelse);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, orelse);

    emit_handler_start(u, NO_SPAN, raised, failed);
    region handlers = {star ? REGION_GROUP_HANDLER : REGION_PLAIN, s->at};
    region_open(u, &handlers);
    (star ? emit_group_handlers : emit_handlers)(u, s, end);
    region_close(u);
    emit_handler_failure(u, failed);
    place_label(u, orelse);
    if (star)
        emit_statements(u, s->Try.orelse);
    place_label(u, end);
}

/* Emits a `finally` body once more. Its warnings are given for the plain way out only. */
static void emit_finally_again(unit *u, region_kind kind, node *s)
{
    u->job->muted++;
    emit_in_region(u, kind, s, s->Try.finalbody);
    u->job->muted--;
}

void emit_try(unit *u, node *s)
{
    if (!s->Try.finalbody.count)
        return emit_try_except(u, s);
    label raised = new_label(u), failed = new_label(u), end = new_label(u);
    region body = {REGION_TRY_FINALLY, s->at, s};
    emit(u, s->at, OP_SETUP_FINALLY, raised);
    region_open(u, &body);
    if (s->Try.handlers.count)
        emit_try_except(u, s);
    else
        emit_statements(u, s->Try.body);
    emit0(u, NO_SPAN, OP_POP_BLOCK);
    region_close(u);
    emit_statements(u, s->Try.finalbody);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);

    emit_handler_start(u, NO_SPAN, raised, failed);
    emit_finally_again(u, REGION_FINALLY, s);
    emit(u, NO_SPAN, OP_RERAISE, 0);
    emit_handler_failure(u, failed);
    place_label(u, end);
}

/* with: the stack holds the exit method and its self. */

static void emit_clean_exit(unit *u, span at, bool is_async)
{
    for (int i = 0; i < 3; i++)
        emit_constant(u, at, Py_None);
    emit(u, at, OP_CALL, 3);
    if (is_async)
        emit_await(u, at, OP_GET_AWAITABLE, AWAIT_AEXIT);
    emit0(u, at, OP_POP_TOP);
}

static void emit_exit_on_exception(unit *u, span at, bool is_async, label raised, label end)
{
    label failed = new_label(u), suppressed = new_label(u);
    emit_handler_start(u, at, raised, failed);
    emit0(u, at, OP_WITH_EXCEPT_START);
    if (is_async)
        emit_await(u, at, OP_GET_AWAITABLE, AWAIT_AEXIT);
    emit0(u, NO_SPAN, OP_TO_BOOL);
    emit(u, NO_SPAN, OP_POP_JUMP_IF_TRUE, suppressed);
    emit(u, NO_SPAN, OP_RERAISE, 2);
    place_label(u, suppressed);
    emit0(u, NO_SPAN, OP_POP_TOP);
    emit_handler_end(u, NO_SPAN);
    for (int i = 0; i < 3; i++)
        emit0(u, NO_SPAN, OP_POP_TOP);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
    emit_handler_failure(u, failed);
}

void emit_with(unit *u, node *s, int index)
{
    bool is_async = s->kind == AST_AsyncWith;
    node *item = s->With.items.items[index];
    span at = item->withitem.context_expr->at;
    label raised = new_label(u), end = new_label(u);
    emit_expression(u, item->withitem.context_expr);
    emit(u, at, OP_COPY, 1);
    emit(u, at, OP_LOAD_SPECIAL, is_async ? SPECIAL_AEXIT : SPECIAL_EXIT);
    emit(u, at, OP_SWAP, 2);
    emit(u, at, OP_SWAP, 3);
    emit(u, at, OP_LOAD_SPECIAL, is_async ? SPECIAL_AENTER : SPECIAL_ENTER);
    emit(u, at, OP_CALL, 0);
    if (is_async)
        emit_await(u, at, OP_GET_AWAITABLE, AWAIT_AENTER);
    emit(u, at, OP_SETUP_WITH, raised);

    region body = {REGION_WITH, at, s};
    region_open(u, &body);
    if (item->withitem.optional_vars)
        emit_expression(u, item->withitem.optional_vars);
    else
        emit0(u, at, OP_POP_TOP);
    if (index + 1 < s->With.items.count)
        emit_with(u, s, index + 1);
    else
        emit_statements(u, s->With.body);
    region_close(u);
    emit0(u, is_async ? at : NO_SPAN, OP_POP_BLOCK);
    emit_clean_exit(u, at, is_async);
    emit(u, at, OP_JUMP, end);
    emit_exit_on_exception(u, at, is_async, raised, end);
    place_label(u, end);
}

/* Leaving early. If `keeps_value` is set, the value to return is on top of the stack and stays there. */

static void emit_lift(unit *u, span at, bool keeps_value, int depth)
{
    for (; keeps_value && depth > 1; depth--)
        emit(u, at, OP_SWAP, depth);
}

/* Returns the position for what comes next: after code with lines of its own, that has none. */
static span emit_leave(unit *u, span at, region *left, bool keeps_value)
{
    node *s = left->statement;
    switch (left->kind) {
    case REGION_GROUP_HANDLER:
        job_syntax_error(u->job, at, "'break', 'continue' and 'return' cannot appear in an except* block");
    case REGION_PLAIN:
    case REGION_WHILE: break;
    case REGION_TRY: emit0(u, at, OP_POP_BLOCK); break;
    case REGION_TRY_FINALLY:
        emit0(u, at, OP_POP_BLOCK);
        emit_finally_again(u, keeps_value ? REGION_PENDING_VALUE : REGION_PLAIN, s);
        return NO_SPAN;
    case REGION_FOR:
    case REGION_PENDING_VALUE:
    case REGION_FINALLY:
        emit_lift(u, at, keeps_value, 2);
        emit0(u, at, OP_POP_TOP);
        if (left->kind == REGION_FINALLY) {
            emit_lift(u, at, keeps_value, 2);
            emit_handler_end(u, at);
        }
        break;
    case REGION_WITH:
        emit0(u, left->at, OP_POP_BLOCK);
        emit_lift(u, left->at, keeps_value, 3);
        emit_clean_exit(u, left->at, s->kind == AST_AsyncWith);
        return NO_SPAN;
    case REGION_HANDLER:
        if (s->ExceptHandler.name)
            emit0(u, at, OP_POP_BLOCK);
        emit_lift(u, at, keeps_value, 2);
        emit_handler_end(u, at);
        emit_unbind(u, at, s->ExceptHandler.name);
    }
    return at;
}

/* Leaves every region inside `kept`, which is NULL to leave them all. */
static span emit_leave_to(unit *u, span at, region *kept, bool keeps_value)
{
    region *innermost = u->region;
    for (region *left = innermost; left != kept; left = left->outer) {
        u->region = left->outer;
        at = emit_leave(u, at, left, keeps_value);
    }
    u->region = innermost;
    return at;
}

void emit_return(unit *u, node *s)
{
    node *value = s->Return.value;
    span at = s->at;
    if (!scope_is_function_like(u->scope))
        job_syntax_error(u->job, at, "'return' outside function");
    if (value && u->scope->is_coroutine && u->scope->is_generator)
        job_syntax_error(u->job, at, "'return' with value in async generator");
    bool keeps_value = value && value->kind != AST_Constant;
    if (keeps_value)
        emit_expression(u, value);
    else if (value && value->at.line == at.line)
        emit0(u, at = value->at, OP_NOP);
    if (!value || value->at.line != at.line)
        emit0(u, at, OP_NOP);
    at = emit_leave_to(u, at, NULL, keeps_value);
    if (!keeps_value)
        emit_constant(u, at, value ? value->Constant.value : Py_None);
    emit0(u, at, OP_RETURN_VALUE);
}

void emit_loop_exit(unit *u, node *s)
{
    bool breaks = s->kind == AST_Break;
    region *loop = u->region;
    while (loop && loop->kind != REGION_FOR && loop->kind != REGION_WHILE)
        loop = loop->outer;
    emit0(u, s->at, OP_NOP);
    span at = emit_leave_to(u, s->at, loop && breaks ? loop->outer : loop, false);
    if (!loop)
        job_syntax_error(u->job, s->at, breaks ? "'break' outside loop" : "'continue' not properly in loop");
    emit(u, at, OP_JUMP, breaks ? loop->end : loop->start);
}
