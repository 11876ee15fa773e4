/* modules/symtable.c: the _symtable module. */
#include "compiler/compiler.h"
#include "compiler/scopes/scopes.h"
#include "modules/define.h"

#define symtable_symtable_signature(PARAM, MARK) \
    PARAM(object, source) PARAM(object, filename) PARAM(utf8, startstr) MARK(/)
BUILTIN_FUNCTION(symtable, symtable, "Return the scopes that the compiler finds in some source.")
{
    OWNED PyObject *filename = NULL;
    if (!PyUnicode_FSDecoder(args.filename, &filename))
        return NULL;
    int mode = !strcmp(args.startstr, "exec")     ? Py_file_input
               : !strcmp(args.startstr, "eval")   ? Py_eval_input
               : !strcmp(args.startstr, "single") ? Py_single_input
                                                  : 0;
    if (!mode)
        return PyErr_Format(PyExc_ValueError, "symtable() arg 3 must be 'exec' or 'eval' or 'single'");
    return compile_symbol_table(args.source, filename, mode);
}

static int symtable_exec(PyObject *module)
{
    static const int_constant constants[] = {
        {"USE", SYMBOL_USED},
        {"DEF_GLOBAL", SYMBOL_GLOBAL},
        {"DEF_NONLOCAL", SYMBOL_NONLOCAL},
        {"DEF_LOCAL", SYMBOL_ASSIGNED},
        {"DEF_PARAM", SYMBOL_PARAMETER},
        {"DEF_TYPE_PARAM", SYMBOL_TYPE_PARAMETER},
        {"DEF_FREE_CLASS", SYMBOL_PASSED_THROUGH},
        {"DEF_IMPORT", SYMBOL_IMPORTED},
        {"DEF_BOUND", SYMBOL_BOUND},
        {"DEF_ANNOT", SYMBOL_ANNOTATED},
        {"DEF_COMP_ITER", SYMBOL_LOOP_VARIABLE},
        {"DEF_COMP_CELL", SYMBOL_GUEST_CELL},
        {"TYPE_FUNCTION", SCOPE_FUNCTION},
        {"TYPE_CLASS", SCOPE_CLASS},
        {"TYPE_MODULE", SCOPE_MODULE},
        {"TYPE_ANNOTATION", SCOPE_ANNOTATIONS},
        {"TYPE_TYPE_ALIAS", SCOPE_TYPE_ALIAS},
        {"TYPE_TYPE_PARAMETERS", SCOPE_TYPE_PARAMETERS},
        {"TYPE_TYPE_VARIABLE", SCOPE_TYPE_VARIABLE},
        {"LOCAL", STORAGE_LOCAL},
        {"GLOBAL_EXPLICIT", STORAGE_GLOBAL},
        {"GLOBAL_IMPLICIT", STORAGE_IMPLICIT_GLOBAL},
        {"FREE", STORAGE_FREE},
        {"CELL", STORAGE_CELL},
        {"SCOPE_OFF", SYMBOL_STORAGE_SHIFT},
        {"SCOPE_MASK", SYMBOL_STORAGE_MASK},
    };
    return module_add_constants(module, constants);
}

static PyMethodDef functions[] = {BUILTIN_ROW(symtable, symtable), {0}};

DEFINE_MODULE(_symtable, NULL, functions, symtable_exec);
