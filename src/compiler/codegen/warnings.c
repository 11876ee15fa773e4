/* compiler/codegen/warnings.c: warns of mistakes that are plain from the types of literals. */
#include "compiler/codegen/codegen.h"

#include "types/template.h"

/* Returns the type that an expression is sure to have, or NULL. */
static PyTypeObject *evident_type(node *e)
{
    switch (e->kind) {
    case AST_Tuple: return &PyTuple_Type;
    case AST_List:
    case AST_ListComp: return &PyList_Type;
    case AST_Dict:
    case AST_DictComp: return &PyDict_Type;
    case AST_Set:
    case AST_SetComp: return &PySet_Type;
    case AST_GeneratorExp: return &PyGen_Type;
    case AST_Lambda: return &PyFunction_Type;
    case AST_TemplateStr: return &template_type;
    case AST_Interpolation: return &interpolation_type;
    case AST_JoinedStr:
    case AST_FormattedValue: return &PyUnicode_Type;
    case AST_Constant: return Py_TYPE(e->Constant.value);
    default: return NULL;
    }
}

static bool has_no_fixed_identity(node *e)
{
    if (e->kind == AST_Tuple) {
        EACH(item, e->Tuple.elts)
            if (item->kind != AST_Constant)
                return false;
        return true;
    }
    PyObject *value = e->kind == AST_Constant ? e->Constant.value : Py_None;
    return value != Py_None && value != Py_Ellipsis && !PyBool_Check(value);
}

void warn_if_identity_with_literal(unit *u, node *comparison)
{
    node *left = comparison->Compare.left;
    for (int i = 0; i < comparison->Compare.ops.count; i++) {
        node *right = comparison->Compare.comparators.items[i];
        ast_kind op = comparison->Compare.ops.items[i];
        if ((op == AST_Is || op == AST_IsNot) && (has_no_fixed_identity(left) || has_no_fixed_identity(right)))
            return job_warn(u->job, comparison->at, "\"%s\" with '%s' literal. Did you mean \"%s\"?",
                            op == AST_Is ? "is" : "is not",
                            evident_type(has_no_fixed_identity(left) ? left : right)->tp_name,
                            op == AST_Is ? "==" : "!=");
        left = right;
    }
}

void warn_if_not_callable(unit *u, node *function)
{
    PyTypeObject *type = evident_type(function);
    if (type && type != &PyFunction_Type)
        job_warn(u->job, function->at, "'%s' object is not callable; perhaps you missed a comma?", type->tp_name);
}

void warn_if_bad_subscript(unit *u, node *subscript)
{
    node *value = subscript->Subscript.value;
    PyTypeObject *type = evident_type(value), *index = evident_type(subscript->Subscript.slice);
    if (!type || type == &PyDict_Type)
        return;
    if (type != &PyTuple_Type && type != &PyList_Type && type != &PyUnicode_Type && type != &PyBytes_Type)
        job_warn(u->job, value->at, "'%s' object is not subscriptable; perhaps you missed a comma?", type->tp_name);
    else if (index && index != &PyLong_Type && index != &PyBool_Type)
        job_warn(u->job, value->at, "%s indices must be integers or slices, not %s; perhaps you missed a comma?",
                 type->tp_name, index->tp_name);
}
