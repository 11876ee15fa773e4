/* compiler/codegen/annotations.c: code for annotations, which are evaluated on demand by an __annotate__ function. */
#include "compiler/codegen/codegen.h"

/* The formats that compiled code can serve are VALUE and VALUE_WITH_FAKE_GLOBALS. */
enum { LAST_SERVED_FORMAT = 2 };

static bool keeps_text(unit *u) { return u->job->flags & CO_FUTURE_ANNOTATIONS; }

/* Opens a function that takes a format and computes annotations, a bound, a default or the value of an alias. */
unit *unit_open_lazy(unit *outer, scope *scope, PyObject *name, span at)
{
    unit *u = unit_open(outer, scope, name, at.line);
    u->flow.parts.argcount = u->flow.parts.posonlyargcount = 1;
    label served = new_label(u);
    emit(u, at, OP_LOAD_FAST, 0);
    emit_int(u, at, LAST_SERVED_FORMAT);
    emit_comparison(u, at, AST_Gt);
    emit(u, at, OP_POP_JUMP_IF_FALSE, served);
    emit(u, at, OP_LOAD_COMMON_CONSTANT, CONSTANT_NOT_IMPLEMENTED_ERROR);
    emit(u, at, OP_RAISE_VARARGS, 1);
    place_label(u, served);
    return u;
}

/* The parameter is hidden from the annotations by its name, and gets its public one when they are done. */
static void close_annotate(unit *u, span at)
{
    unit *outer = u->outer;
    emit0(u, at, OP_RETURN_VALUE);
    if (cell_index(u, NAME(format)) < 0) /* a comprehension's cell of that name would take the parameter's slot */
        u->flow.locals.items[0].key = NAME(format);
    emit_function(outer, at, unit_close(u, true), 0);
}

/* `*Ts` stands for the one thing that iterating over Ts gives. */
void emit_possibly_starred(unit *u, span at, node *expression)
{
    if (expression->kind != AST_Starred)
        return emit_expression(u, expression);
    emit_expression(u, expression->Starred.value);
    emit(u, at, OP_UNPACK_SEQUENCE, 1);
}

/* Functions */

static int emit_named_annotation(unit *u, span at, PyObject *name, node *annotation)
{
    if (!annotation)
        return 0;
    emit_constant(u, at, scope_mangle(u->job, u->scope, name));
    if (keeps_text(u))
        emit_constant(u, annotation->at, ast_unparse(u->job, annotation));
    else
        emit_possibly_starred(u, at, annotation);
    return 1;
}

/* Loads a function's __annotate__, if it needs one, and returns its FUNCTION_* bit. */
int emit_signature_annotations(unit *outer, node *function)
{
    scope *scope = scope_of(outer->scopes, function, ROLE_ANNOTATIONS);
    if (!scope->has_annotations)
        return 0;
    span at = function->at;
    unit *u = unit_open_lazy(outer, scope, scope->name, at);
    node_list groups[AST_PARAMETER_GROUPS];
    ast_parameter_groups(function->FunctionDef.args, groups);
    static const int shown_order[AST_PARAMETER_GROUPS] = {1, 0, 3, 2, 4};
    int count = 0;
    for (int i = 0; i < AST_PARAMETER_GROUPS; i++)
        EACH(parameter, groups[shown_order[i]])
            count += emit_named_annotation(u, at, parameter->arg.arg, parameter->arg.annotation);
    count += emit_named_annotation(u, at, NAME(return ), function->FunctionDef.returns);
    emit(u, at, OP_BUILD_MAP, count);
    close_annotate(u, at);
    return FUNCTION_ANNOTATE;
}

/* Variables */

static void emit_and_discard(unit *u, node *expression)
{
    if (!expression)
        return;
    job_check_stack(u->job);
    if (expression->kind == AST_Slice) {
        emit_and_discard(u, expression->Slice.lower);
        emit_and_discard(u, expression->Slice.upper);
        emit_and_discard(u, expression->Slice.step);
    } else if (expression->kind == AST_Tuple) {
        EACH(item, expression->Tuple.elts)
            emit_and_discard(u, item);
    } else {
        emit_expression(u, expression);
        emit0(u, expression->at, OP_POP_TOP);
    }
}

/* An annotation counts only if its statement ran. Where that is in doubt, the statement records it in a set. */
static void defer_annotation(unit *u, node *s)
{
    bool in_class = u->scope->kind == SCOPE_CLASS;
    int condition = in_class && !u->conditional_depth ? -1 : u->condition_count++;
    LIST_PUSH(u->job, scratch, u->annotations, ((deferred_annotation){s, condition}));
    if (condition < 0)
        return;
    PyObject *set = NAME(__conditional_annotations__);
    emit(u, s->at, in_class ? OP_LOAD_DEREF : OP_LOAD_NAME, in_class ? cell_index(u, set) : name_index(u, set));
    emit_int(u, s->at, condition);
    emit(u, s->at, OP_SET_ADD, 1);
    emit0(u, s->at, OP_POP_TOP);
}

void emit_annotated_assignment(unit *u, node *s)
{
    node *target = s->AnnAssign.target;
    if (s->AnnAssign.value) {
        emit_expression(u, s->AnnAssign.value);
        emit_expression(u, target);
    } else if (target->kind == AST_Attribute) {
        emit_and_discard(u, target->Attribute.value);
    } else if (target->kind == AST_Subscript) {
        emit_and_discard(u, target->Subscript.value);
        emit_and_discard(u, target->Subscript.slice);
    }
    if (target->kind != AST_Name || !s->AnnAssign.simple || scope_is_function_like(u->scope))
        return;
    if (!keeps_text(u))
        return defer_annotation(u, s);
    emit_constant(u, s->AnnAssign.annotation->at, ast_unparse(u->job, s->AnnAssign.annotation));
    emit(u, s->at, OP_LOAD_NAME, name_index(u, NAME(__annotations__)));
    emit_constant(u, s->at, scope_mangle(u->job, u->scope, target->Name.id));
    emit0(u, s->at, OP_STORE_SUBSCR);
}

/* Defines the __annotate__ of a module or a class. */
void emit_variable_annotations(unit *owner, span at)
{
    bool in_class = owner->scope->kind == SCOPE_CLASS;
    scope *scope = owner->scope->annotations;
    PyObject *set = NAME(__conditional_annotations__);
    if (in_class && owner->scope->has_conditional_annotations)
        *table_value(owner->job, &owner->job->memory, &scope->symbols, set) =
            symbol_with_storage(SYMBOL_USED, STORAGE_FREE);
    unit *u = unit_open_lazy(owner, scope, scope->name, at);
    emit(u, at, OP_BUILD_MAP, 0);
    EACH(annotation, owner->annotations) {
        node *s = annotation.statement;
        label skip = new_label(u);
        if (annotation.condition >= 0) {
            emit_int(u, s->at, annotation.condition);
            emit(u, s->at, in_class ? OP_LOAD_DEREF : OP_LOAD_GLOBAL,
                 in_class ? closure_index(u, set) : name_index(u, set) << 1);
            emit_comparison(u, s->at, AST_In);
            emit(u, s->at, OP_POP_JUMP_IF_FALSE, skip);
        }
        emit_expression(u, s->AnnAssign.annotation);
        emit(u, s->at, OP_COPY, 2);
        emit_constant(u, s->at, scope_mangle(u->job, u->scope, s->AnnAssign.target->Name.id));
        emit0(u, at, OP_STORE_SUBSCR);
        place_label(u, skip);
    }
    close_annotate(u, at);
    emit_variable(owner, at, in_class ? NAME(__annotate_func__) : NAME(__annotate__), AST_Store);
}
