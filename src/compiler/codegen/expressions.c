/* compiler/codegen/expressions.c: code for operators, attributes, subscripts and suspensions. */
#include "compiler/codegen/codegen.h"

/* Operators */

void emit_binary_operator(unit *u, span at, ast_kind op, bool in_place)
{
    static const uint8_t operators[] = {
        [AST_Add] = NB_ADD,
        [AST_Sub] = NB_SUBTRACT,
        [AST_Mult] = NB_MULTIPLY,
        [AST_MatMult] = NB_MATRIX_MULTIPLY,
        [AST_Div] = NB_TRUE_DIVIDE,
        [AST_Mod] = NB_REMAINDER,
        [AST_Pow] = NB_POWER,
        [AST_LShift] = NB_LSHIFT,
        [AST_RShift] = NB_RSHIFT,
        [AST_BitOr] = NB_OR,
        [AST_BitXor] = NB_XOR,
        [AST_BitAnd] = NB_AND,
        [AST_FloorDiv] = NB_FLOOR_DIVIDE,
    };
    emit(u, at, OP_BINARY_OP, operators[op] + (in_place ? NB_INPLACE_ADD : 0));
}

void emit_comparison(unit *u, span at, ast_kind op)
{
    static const uint8_t comparisons[] = {
        [AST_Eq] = Py_EQ << COMPARE_SHIFT | COMPARE_EQUAL,
        [AST_NotEq] = Py_NE << COMPARE_SHIFT | COMPARE_LESS | COMPARE_GREATER | COMPARE_UNORDERED,
        [AST_Lt] = Py_LT << COMPARE_SHIFT | COMPARE_LESS,
        [AST_LtE] = Py_LE << COMPARE_SHIFT | COMPARE_LESS | COMPARE_EQUAL,
        [AST_Gt] = Py_GT << COMPARE_SHIFT | COMPARE_GREATER,
        [AST_GtE] = Py_GE << COMPARE_SHIFT | COMPARE_GREATER | COMPARE_EQUAL,
    };
    if (op == AST_Is || op == AST_IsNot)
        emit(u, at, OP_IS_OP, op == AST_IsNot);
    else if (op == AST_In || op == AST_NotIn)
        emit(u, at, OP_CONTAINS_OP, op == AST_NotIn);
    else
        emit(u, at, OP_COMPARE_OP, comparisons[op]);
}

static void emit_unary(unit *u, node *e)
{
    emit_expression(u, e->UnaryOp.operand);
    if (e->UnaryOp.op == AST_UAdd)
        return emit(u, e->at, OP_CALL_INTRINSIC_1, INTRINSIC_UNARY_POSITIVE);
    if (e->UnaryOp.op == AST_Not)
        emit0(u, e->at, OP_TO_BOOL);
    emit0(u, e->at,
          e->UnaryOp.op == AST_Not    ? OP_UNARY_NOT
          : e->UnaryOp.op == AST_USub ? OP_UNARY_NEGATIVE
                                      : OP_UNARY_INVERT);
}

static NOINLINE void emit_boolean(unit *u, node *e)
{
    label end = new_label(u);
    node_list values = e->BoolOp.values;
    for (int i = 0; i < values.count - 1; i++) {
        emit_expression(u, values.items[i]);
        emit(u, e->at, e->BoolOp.op == AST_And ? OP_JUMP_IF_FALSE : OP_JUMP_IF_TRUE, end);
        emit0(u, e->at, OP_POP_TOP);
    }
    emit_expression(u, last_of(values));
    place_label(u, end);
}

/* Leaves the result of the last comparison. An earlier one that is false jumps to `failed` with its right operand on
 * the stack, and with its result too if keep_result is set. */
static void emit_chain(unit *u, node *e, label failed, bool keep_result)
{
    warn_if_identity_with_literal(u, e);
    emit_expression(u, e->Compare.left);
    for (int i = 0;; i++) {
        emit_expression(u, e->Compare.comparators.items[i]);
        if (i == e->Compare.ops.count - 1)
            return emit_comparison(u, e->at, e->Compare.ops.items[i]);
        emit(u, e->at, OP_SWAP, 2);
        emit(u, e->at, OP_COPY, 2);
        emit_comparison(u, e->at, e->Compare.ops.items[i]);
        if (keep_result)
            emit(u, e->at, OP_COPY, 1);
        emit0(u, e->at, OP_TO_BOOL);
        emit(u, e->at, OP_POP_JUMP_IF_FALSE, failed);
        if (keep_result)
            emit0(u, e->at, OP_POP_TOP);
    }
}

static NOINLINE void emit_compare(unit *u, node *e)
{
    if (e->Compare.ops.count == 1)
        return emit_chain(u, e, 0, true);
    label failed = new_label(u), end = new_label(u);
    emit_chain(u, e, failed, true);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
    place_label(u, failed);
    emit(u, e->at, OP_SWAP, 2);
    emit0(u, e->at, OP_POP_TOP);
    place_label(u, end);
}

static NOINLINE void emit_conditional(unit *u, node *e)
{
    label otherwise = new_label(u), end = new_label(u);
    emit_branch(u, e->IfExp.test, false, otherwise);
    emit_expression(u, e->IfExp.body);
    emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
    place_label(u, otherwise);
    emit_expression(u, e->IfExp.orelse);
    place_label(u, end);
}

/* Tests */

static void emit_truth_test(unit *u, span at, bool jump_if, label target)
{
    emit0(u, at, OP_TO_BOOL);
    emit(u, at, jump_if ? OP_POP_JUMP_IF_TRUE : OP_POP_JUMP_IF_FALSE, target);
}

/* Jumps to target if the truth of test is jump_if, without making values of the boolean operators in it. */
void emit_branch(unit *u, node *test, bool jump_if, label target)
{
    job_check_stack(u->job);
    if (test->kind == AST_UnaryOp && test->UnaryOp.op == AST_Not)
        return emit_branch(u, test->UnaryOp.operand, !jump_if, target);
    if (test->kind != AST_BoolOp && test->kind != AST_IfExp &&
        !(test->kind == AST_Compare && test->Compare.ops.count > 1)) {
        emit_expression(u, test);
        return emit_truth_test(u, test->at, jump_if, target);
    }
    label end = new_label(u), other = new_label(u);
    if (test->kind == AST_BoolOp) {
        bool settles_if = test->BoolOp.op == AST_Or;
        node_list values = test->BoolOp.values;
        for (int i = 0; i < values.count - 1; i++)
            emit_branch(u, values.items[i], settles_if, settles_if == jump_if ? target : end);
        emit_branch(u, last_of(values), jump_if, target);
    } else if (test->kind == AST_IfExp) {
        emit_branch(u, test->IfExp.test, false, other);
        emit_branch(u, test->IfExp.body, jump_if, target);
        emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
        place_label(u, other);
        emit_branch(u, test->IfExp.orelse, jump_if, target);
    } else {
        emit_chain(u, test, other, false);
        emit_truth_test(u, test->at, jump_if, target);
        emit(u, NO_SPAN, OP_JUMP_NO_INTERRUPT, end);
        place_label(u, other);
        emit0(u, test->at, OP_POP_TOP);
        if (!jump_if)
            emit(u, NO_SPAN, OP_JUMP, target);
    }
    place_label(u, end);
}

/* Suspensions */

void emit_yield(unit *u, span at)
{
    if (u->scope->is_generator && u->scope->is_coroutine)
        emit(u, at, OP_CALL_INTRINSIC_1, INTRINSIC_ASYNC_GEN_WRAP);
    emit(u, at, OP_YIELD_VALUE, 0);
    emit(u, at, OP_RESUME, RESUME_AFTER_YIELD);
}

label emit_await(unit *u, span at, int op, int arg)
{
    emit(u, at, op, arg);
    emit_constant(u, at, Py_None);
    label send = label_here(u), thrown = new_label(u), done = new_label(u);
    emit(u, at, OP_SEND, done);
    emit(u, at, OP_SETUP_FINALLY, thrown);
    emit(u, at, OP_YIELD_VALUE, 1);
    emit0(u, NO_SPAN, OP_POP_BLOCK);
    emit(u, at, OP_RESUME, op == OP_GET_YIELD_FROM_ITER ? RESUME_AFTER_YIELD_FROM : RESUME_AFTER_AWAIT);
    emit(u, at, OP_JUMP_NO_INTERRUPT, send);
    place_label(u, thrown);
    emit0(u, at, OP_CLEANUP_THROW);
    place_label(u, done);
    emit0(u, at, OP_END_SEND);
    return send;
}

static NOINLINE void emit_yield_expression(unit *u, node *e)
{
    bool delegates = e->kind == AST_YieldFrom;
    if (!scope_is_function_like(u->scope))
        job_syntax_error(u->job, e->at, "'yield%s' outside function", delegates ? " from" : "");
    if (delegates && u->scope->node_kind == AST_AsyncFunctionDef)
        job_syntax_error(u->job, e->at, "'yield from' inside async function");
    emit_or_none(u, e->at, e->Yield.value);
    if (delegates)
        emit_await(u, e->at, OP_GET_YIELD_FROM_ITER, 0);
    else
        emit_yield(u, e->at);
}

/* Attributes and subscripts */

span attribute_span(span at, node *attribute)
{
    span whole = attribute->at;
    if (at.line == whole.end_line)
        return at;
    int length = PyUnicode_GET_LENGTH(attribute->Attribute.attr);
    at.line = whole.end_line;
    if (length <= whole.end_column)
        at.column = whole.end_column - length;
    else
        at.column = at.end_column = -1;
    at.end_line = Py_MAX(at.line, at.end_line);
    if (at.line == at.end_line)
        at.end_column = Py_MAX(at.column, at.end_column);
    return at;
}

/* Records `self.name = ...` for the __static_attributes__ of the class around. */
static void note_static_attribute(unit *u, node *e)
{
    node *owner = e->Attribute.value;
    if (owner->kind != AST_Name || owner->Name.id != NAME(self))
        return;
    unit *class = u->outer;
    while (class && class->scope->kind != SCOPE_CLASS)
        class = class->outer;
    if (class)
        table_add(u->job, &u->job->memory, &class->static_attributes, e->Attribute.attr);
}

static NOINLINE void emit_attribute(unit *u, node *e)
{
    ast_kind context = e->Attribute.ctx;
    if (context == AST_Load && emit_super_attribute(u, e, false))
        return;
    if (context == AST_Store)
        note_static_attribute(u, e);
    emit_expression(u, e->Attribute.value);
    emit(u, attribute_span(e->at, e),
         context == AST_Load    ? OP_LOAD_ATTR
         : context == AST_Store ? OP_STORE_ATTR
                                : OP_DELETE_ATTR,
         name_index(u, e->Attribute.attr) << (context == AST_Load));
}

void emit_or_none(unit *u, span at, node *expression)
{
    if (expression)
        emit_expression(u, expression);
    else
        emit_constant(u, at, Py_None);
}

static bool is_constant_or_absent(node *part) { return !part || part->kind == AST_Constant; }
static PyObject *value_or_null(node *part) { return part ? part->Constant.value : NULL; }

static bool is_constant_slice(node *slice)
{
    return is_constant_or_absent(slice->Slice.lower) && is_constant_or_absent(slice->Slice.upper) &&
           is_constant_or_absent(slice->Slice.step);
}

/* Whether an index is a slice that is used without making a slice object. */
bool is_plain_slice(node *index) { return index->kind == AST_Slice && !index->Slice.step && !is_constant_slice(index); }

void emit_slice_bounds(unit *u, node *slice)
{
    emit_or_none(u, slice->at, slice->Slice.lower);
    emit_or_none(u, slice->at, slice->Slice.upper);
}

static NOINLINE void emit_slice(unit *u, node *e)
{
    if (is_constant_slice(e))
        return emit_constant(u, e->at,
                             job_keep(u->job, PySlice_New(value_or_null(e->Slice.lower), value_or_null(e->Slice.upper),
                                                          value_or_null(e->Slice.step))));
    emit_slice_bounds(u, e);
    if (e->Slice.step)
        emit_expression(u, e->Slice.step);
    emit(u, e->at, OP_BUILD_SLICE, e->Slice.step ? 3 : 2);
}

static NOINLINE void emit_subscript(unit *u, node *e)
{
    ast_kind context = e->Subscript.ctx;
    if (context == AST_Load)
        warn_if_bad_subscript(u, e);
    emit_expression(u, e->Subscript.value);
    if (context != AST_Del && is_plain_slice(e->Subscript.slice)) {
        emit_slice_bounds(u, e->Subscript.slice);
        return emit0(u, e->at, context == AST_Load ? OP_BINARY_SLICE : OP_STORE_SLICE);
    }
    emit_expression(u, e->Subscript.slice);
    if (context == AST_Load)
        emit(u, e->at, OP_BINARY_OP, NB_SUBSCR);
    else
        emit0(u, e->at, context == AST_Store ? OP_STORE_SUBSCR : OP_DELETE_SUBSCR);
}

static NOINLINE void emit_list_or_tuple(unit *u, node *e)
{
    if (e->Tuple.ctx == AST_Load)
        return emit_sequence(u, e->at, e->kind, e->Tuple.elts, 0, NULL);
    if (e->Tuple.ctx == AST_Store)
        emit_unpack(u, e->at, e->Tuple.elts, AST_Starred, "assignment");
    EACH(target, e->Tuple.elts)
        emit_expression(u, target->kind == AST_Starred && e->Tuple.ctx == AST_Store ? target->Starred.value : target);
}

static NOINLINE void emit_binary(unit *u, node *e)
{
    emit_expression(u, e->BinOp.left);
    emit_expression(u, e->BinOp.right);
    emit_binary_operator(u, e->at, e->BinOp.op, false);
}

/* Loads the value of an expression; or for a target, stores to it or deletes it. */
void emit_expression(unit *u, node *e)
{
    job_check_stack(u->job);
    switch (e->kind) {
    case AST_Name: return emit_variable(u, e->at, e->Name.id, e->Name.ctx);
    case AST_Constant: return emit_constant(u, e->at, e->Constant.value);
    case AST_Attribute: return emit_attribute(u, e);
    case AST_Subscript: return emit_subscript(u, e);
    case AST_Slice: return emit_slice(u, e);
    case AST_Call: return emit_call(u, e);
    case AST_BinOp: return emit_binary(u, e);
    case AST_UnaryOp: return emit_unary(u, e);
    case AST_BoolOp: return emit_boolean(u, e);
    case AST_Compare: return emit_compare(u, e);
    case AST_IfExp: return emit_conditional(u, e);
    case AST_Lambda: return emit_lambda(u, e);
    case AST_List:
    case AST_Tuple: return emit_list_or_tuple(u, e);
    case AST_Set: return emit_sequence(u, e->at, AST_Set, e->Set.elts, 0, NULL);
    case AST_Dict: return emit_dict(u, e);
    case AST_ListComp:
    case AST_SetComp:
    case AST_DictComp:
    case AST_GeneratorExp: return emit_comprehension(u, e);
    case AST_Yield:
    case AST_YieldFrom: return emit_yield_expression(u, e);
    case AST_Await:
        emit_expression(u, e->Await.value);
        emit_await(u, e->at, OP_GET_AWAITABLE, AWAIT_PLAIN);
        return;
    case AST_NamedExpr:
        emit_expression(u, e->NamedExpr.value);
        emit(u, e->at, OP_COPY, 1);
        return emit_expression(u, e->NamedExpr.target);
    case AST_Starred:
        job_syntax_error(u->job, e->at,
                         e->Starred.ctx == AST_Store ? "starred assignment target must be in a list or tuple"
                                                     : "can't use starred expression here");
    default: return emit_formatted(u, e);
    }
}
