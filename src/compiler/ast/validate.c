/* compiler/ast/validate.c: checks a tree that a program made for what the grammar would have guaranteed.
 *
 * The conversion has already made sure that each field has the right type and that none is missing.
 */
#include "compiler/ast/nodes.h"

#define INVALID(job, ...) job_raise(job, PyExc_ValueError, __VA_ARGS__)

static void check_node(job *job, node *self, ast_kind context);

static void check_span(job *job, span at)
{
    if (at.line > at.end_line || (at.line < 0 && at.end_line != at.line))
        INVALID(job, "AST node line range (%d, %d) is not valid", at.line, at.end_line);
    if (at.column < 0 && at.column != at.end_column)
        INVALID(job, "AST node column range (%d, %d) for line range (%d, %d) is not valid", at.column, at.end_column,
                at.line, at.end_line);
    if (at.line == at.end_line && at.column > at.end_column)
        INVALID(job, "line %d, column %d-%d is not a valid range", at.line, at.column, at.end_column);
}

static void check_name(job *job, PyObject *name)
{
    if (name == NAME(None) || name == NAME(True) || name == NAME(False))
        INVALID(job, "identifier field can't represent '%U' constant", name);
}

static void check_constant(job *job, PyObject *value)
{
    job_check_stack(job);
    if (PyTuple_CheckExact(value) || PyFrozenSet_CheckExact(value)) {
        PyObject *items = job_keep(job, PySequence_Tuple(value));
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items); i++)
            check_constant(job, PyTuple_GET_ITEM(items, i));
    } else if (value != Py_None && value != Py_Ellipsis && !PyBool_Check(value) && !PyLong_CheckExact(value) &&
               !PyFloat_CheckExact(value) && !PyComplex_CheckExact(value) && !PyUnicode_CheckExact(value) &&
               !PyBytes_CheckExact(value)) {
        job_raise(job, PyExc_TypeError, "got an invalid type in Constant: %U",
                  job_keep(job, PyType_GetName(Py_TYPE(value))));
    }
}

/* Expressions */

static ast_kind own_context(node *e)
{
    switch (e->kind) {
    case AST_Attribute: return e->Attribute.ctx;
    case AST_Subscript: return e->Subscript.ctx;
    case AST_Starred: return e->Starred.ctx;
    case AST_Name: return e->Name.ctx;
    case AST_List:
    case AST_Tuple: return e->Tuple.ctx;
    default: return AST_NONE;
    }
}

static void check_expression(job *job, node *e, ast_kind context)
{
    ast_kind own = own_context(e);
    if (!own && context != AST_Load)
        INVALID(job, "expression which can't be assigned to in %s context", ast_kinds[context].name);
    if (own && own != context)
        INVALID(job, "expression must have %s context but has %s instead", ast_kinds[context].name,
                ast_kinds[own].name);
    switch (e->kind) {
    case AST_Name: return check_name(job, e->Name.id);
    case AST_Constant: return check_constant(job, e->Constant.value);
    case AST_Interpolation: return check_constant(job, e->Interpolation.str);
    case AST_BoolOp:
        if (e->BoolOp.values.count < 2)
            INVALID(job, "BoolOp with less than 2 values");
        return;
    case AST_Dict:
        if (e->Dict.keys.count != e->Dict.values.count)
            INVALID(job, "Dict doesn't have the same number of keys as values");
        return;
    case AST_Compare:
        if (!e->Compare.comparators.count)
            INVALID(job, "Compare with no comparators");
        if (e->Compare.comparators.count != e->Compare.ops.count)
            INVALID(job, "Compare has a different number of comparators and operands");
        return;
    case AST_ListComp:
    case AST_SetComp:
    case AST_DictComp:
    case AST_GeneratorExp:
        if (!(e->kind == AST_DictComp ? e->DictComp.generators : e->ListComp.generators).count)
            INVALID(job, "comprehension with no generators");
        return;
    case AST_NamedExpr:
        if (e->NamedExpr.target->kind != AST_Name)
            job_raise(job, PyExc_TypeError, "NamedExpr target must be a Name");
        e->NamedExpr.target->Name.ctx = AST_Store;
        return;
    default: return;
    }
}

/* Patterns */

static bool is_number(node *e, bool real, bool imaginary)
{
    PyObject *value = e->kind == AST_Constant ? e->Constant.value : Py_None;
    return (real && (PyLong_CheckExact(value) || PyFloat_CheckExact(value))) ||
           (imaginary && PyComplex_CheckExact(value));
}

static bool is_signed_number(node *e, bool imaginary)
{
    return is_number(e->kind == AST_UnaryOp && e->UnaryOp.op == AST_USub ? e->UnaryOp.operand : e, true, imaginary);
}

static void check_pattern_value(job *job, node *e)
{
    if (is_signed_number(e, true) || e->kind == AST_Attribute || e->kind == AST_JoinedStr || e->kind == AST_TemplateStr)
        return;
    if (e->kind == AST_Constant && !ast_is_str(e) && !PyBytes_CheckExact(e->Constant.value))
        INVALID(job, "unexpected constant inside of a literal pattern");
    bool is_complex = e->kind == AST_BinOp && (e->BinOp.op == AST_Add || e->BinOp.op == AST_Sub) &&
                      is_signed_number(e->BinOp.left, false) && is_number(e->BinOp.right, false, true);
    if (e->kind != AST_Constant && !is_complex)
        INVALID(job, "patterns may only match literals and attribute lookups");
}

static void check_capture(job *job, PyObject *name)
{
    if (name == NAME(_))
        INVALID(job, "can't capture name '_' in patterns");
    check_name(job, name);
}

static bool is_singleton(PyObject *value) { return value == Py_None || PyBool_Check(value); }

static void check_class_pattern(job *job, node *p)
{
    if (p->MatchClass.kwd_attrs.count != p->MatchClass.kwd_patterns.count)
        INVALID(job, "MatchClass doesn't have the same number of keyword attributes as patterns");
    node *class = p->MatchClass.cls;
    while (class->kind == AST_Attribute)
        class = class->Attribute.value;
    if (class->kind != AST_Name)
        INVALID(job, "MatchClass cls field can only contain Name or Attribute nodes.");
    EACH(name, p->MatchClass.kwd_attrs)
        check_name(job, name);
}

static void check_pattern(job *job, node *p)
{
    switch (p->kind) {
    case AST_MatchValue: return check_pattern_value(job, p->MatchValue.value);
    case AST_MatchClass: return check_class_pattern(job, p);
    case AST_MatchStar: return check_capture(job, p->MatchStar.name);
    case AST_MatchSingleton:
        if (!is_singleton(p->MatchSingleton.value))
            INVALID(job, "MatchSingleton can only contain None, True and False");
        return;
    case AST_MatchMapping:
        if (p->MatchMapping.keys.count != p->MatchMapping.patterns.count)
            INVALID(job, "MatchMapping doesn't have the same number of keys as patterns");
        EACH(key, p->MatchMapping.keys)
            if (key->kind != AST_Constant || !is_singleton(key->Constant.value))
                check_pattern_value(job, key);
        return check_capture(job, p->MatchMapping.rest);
    case AST_MatchAs:
        if (p->MatchAs.pattern && !p->MatchAs.name)
            INVALID(job, "MatchAs must specify a target name if a pattern is given");
        return check_capture(job, p->MatchAs.name);
    case AST_MatchOr:
        if (p->MatchOr.patterns.count < 2)
            INVALID(job, "MatchOr requires at least 2 patterns");
        return;
    default: return;
    }
}

/* Statements and their parts */

static void check_statement(job *job, node *s)
{
    const char *name = ast_kinds[s->kind].name;
    switch (s->kind) {
    case AST_AnnAssign:
        if (s->AnnAssign.simple && s->AnnAssign.target->kind != AST_Name)
            job_raise(job, PyExc_TypeError, "AnnAssign with simple non-Name target");
        return;
    case AST_TypeAlias:
        if (s->TypeAlias.name->kind != AST_Name)
            job_raise(job, PyExc_TypeError, "TypeAlias with non-Name name");
        return;
    case AST_Raise:
        if (s->Raise.cause && !s->Raise.exc)
            INVALID(job, "Raise with cause but no exception");
        return;
    case AST_ImportFrom:
        if (s->ImportFrom.level < 0)
            INVALID(job, "Negative ImportFrom level");
        return;
    case AST_Try:
    case AST_TryStar:
        if (s->Try.body.count && !s->Try.handlers.count && !s->Try.finalbody.count)
            INVALID(job, "%s has neither except handlers nor finalbody", name);
        if (s->Try.body.count && !s->Try.handlers.count && s->Try.orelse.count)
            INVALID(job, "%s has orelse but no except handlers", name);
        return;
    default: return;
    }
}

static void check_arguments(job *job, node *a)
{
    if (a->arguments.defaults.count > a->arguments.posonlyargs.count + a->arguments.args.count)
        INVALID(job, "more positional defaults than args on arguments");
    if (a->arguments.kw_defaults.count != a->arguments.kwonlyargs.count)
        INVALID(job, "length of kwonlyargs is not the same as kw_defaults on arguments");
}

static bool is_named(const ast_field *field, const char *name) { return strcmp(field->name, name) == 0; }

static bool must_have_items(node *owner, const ast_field *field)
{
    return ast_kinds[owner->kind].type != AST_TYPE_mod &&
           (is_named(field, "body") || is_named(field, "targets") || is_named(field, "items") ||
            is_named(field, "cases") || is_named(field, "names"));
}

static ast_kind context_of_field(node *owner, const ast_field *field, ast_kind context)
{
    if (owner->kind == AST_List || owner->kind == AST_Tuple || owner->kind == AST_Starred)
        return context;
    if (owner->kind == AST_Delete)
        return AST_Del;
    bool is_target = field->type == AST_TYPE_expr && (strncmp(field->name, "target", 6) == 0 ||
                                                      is_named(field, "optional_vars") || is_named(field, "name"));
    return is_target ? AST_Store : AST_Load;
}

static void check_children(job *job, node *self, ast_kind context)
{
    for (ast_cursor at = ast_first_field(self); at.field->name; ast_next_field(&at)) {
        ast_shape shape = at.field->shape;
        node_list children = {0};
        if (shape == AST_SHAPE_node || shape == AST_SHAPE_node_opt)
            children = (node_list){at.value, 1};
        else if (shape == AST_SHAPE_nodes || shape == AST_SHAPE_nodes_opt)
            children = *(node_list *)at.value;
        bool is_empty = shape == AST_SHAPE_objects ? !((object_list *)at.value)->count
                                                   : shape == AST_SHAPE_nodes && !children.count;
        if (is_empty && must_have_items(self, at.field))
            INVALID(job, "empty %s on %s", at.field->name, ast_kinds[self->kind].name);
        EACH(child, children) {
            if (child && child->kind == AST_MatchStar && self->kind != AST_MatchSequence)
                INVALID(job, "can't use MatchStar here");
            if (child)
                check_node(job, child, context_of_field(self, at.field, context));
        }
    }
}

static void check_node(job *job, node *self, ast_kind context)
{
    job_check_stack(job);
    if (self->kind != AST_keyword && self->kind != AST_alias)
        check_span(job, self->at);
    switch (ast_kinds[self->kind].type) {
    case AST_TYPE_expr: check_expression(job, self, context); break;
    case AST_TYPE_stmt: check_statement(job, self); break;
    case AST_TYPE_pattern: check_pattern(job, self); break;
    case AST_TYPE_type_param: check_name(job, self->TypeVar.name); break;
    }
    /* The loops of a comprehension come before its element, as they do when it runs. */
    if (self->kind >= AST_ListComp && self->kind <= AST_GeneratorExp) {
        bool is_dict = self->kind == AST_DictComp;
        EACH(clause, is_dict ? self->DictComp.generators : self->ListComp.generators)
            check_node(job, clause, AST_Load);
        check_node(job, self->ListComp.elt, AST_Load);
        if (is_dict)
            check_node(job, self->DictComp.value, AST_Load);
        return;
    }
    check_children(job, self, context);
    if (self->kind == AST_arguments)
        check_arguments(job, self);
}

void ast_validate(job *job, node *module) { check_node(job, module, AST_Load); }
