/* modules/ast.c: the _ast module, which publishes the classes of the syntax tree. */
#include "compiler/ast/classes.h"
#include "modules/define.h"

static int ast_exec(PyObject *module)
{
    if (ast_make_classes() < 0 || PyModule_AddType(module, ast_classes.root) < 0)
        return -1;
    for (int type = 0; type < AST_TYPE_COUNT; type++)
        if (ast_types[type].form != AST_FORM_VALUE && PyModule_AddType(module, ast_classes.of_type[type]) < 0)
            return -1;
    for (int kind = AST_NONE + 1; kind < AST_KIND_COUNT; kind++)
        if (PyModule_AddType(module, ast_classes.of_kind[kind]) < 0)
            return -1;
    return PyModule_AddIntMacro(module, PyCF_ALLOW_TOP_LEVEL_AWAIT) || PyModule_AddIntMacro(module, PyCF_ONLY_AST) ||
                   PyModule_AddIntMacro(module, PyCF_TYPE_COMMENTS) || PyModule_AddIntMacro(module, PyCF_OPTIMIZED_AST)
               ? -1
               : 0;
}

DEFINE_MODULE(_ast, NULL, NULL, ast_exec);
