/* vm/routines/imports.c: the import statements. */
#include "state/upcalls.h"
#include "types/exception/exception.h"
#include "types/module.h"
#include "vm/routines/routines.h"

static bool is_builtin_import(PyObject *function)
{
    const PyCFunctionObject *builtin = (PyCFunctionObject *)function;
    return PyCFunction_CheckExact(function) && builtin->m_self && PyModule_CheckExact(builtin->m_self) &&
           PyModule_GetDict(builtin->m_self) == runtime_builtins() && strcmp(builtin->m_ml->ml_name, "__import__") == 0;
}

ROUTINE(IMPORT_NAME)
{
    OWNED PyObject *importer = NULL;
    int found = PyMapping_GetOptionalItem(frame->function->func_builtins, NAME(__import__), &importer);
    if (found <= 0)
        return found < 0 ? NULL : PyErr_Format(PyExc_ImportError, "__import__ not found");
    PyObject *args[] = {frame->unit->names[arg], frame->function->func_globals, frame->locals ? frame->locals : Py_None,
                        operands[1], operands[0]};
    if (!is_builtin_import(importer))
        return PyObject_Vectorcall(importer, args, COUNT_OF(args), NULL);
    int level = PyLong_AsInt(operands[0]);
    return level == -1 && error_occurred()
               ? NULL
               : PyImport_ImportModuleLevelObject(args[0], args[1], args[2], args[3], level);
}

static PyObject *explain_missing(PyObject *name, PyObject *label, const module_diagnosis *diagnosis)
{
    PyObject *origin = diagnosis->origin;
    if (diagnosis->shadows_stdlib)
        return PyUnicode_FromFormat(
            "cannot import name %R from %R (consider renaming %R since it has the same name as the standard "
            "library module named %R and prevents importing that standard library module)",
            name, label, origin, label);
    if (diagnosis->is_initializing && diagnosis->may_shadow)
        return PyUnicode_FromFormat(
            "cannot import name %R from %R (consider renaming %R if it has the same name as a library you "
            "intended to import)",
            name, label, origin);
    if (diagnosis->is_initializing)
        return PyUnicode_FromFormat(
            origin
                ? "cannot import name %R from partially initialized module %R (most likely due to a circular import) "
                  "(%S)"
                : "cannot import name %R from partially initialized module %R (most likely due to a circular import)",
            name, label, origin);
    return PyUnicode_FromFormat(origin ? "cannot import name %R from %R (%S)"
                                       : "cannot import name %R from %R (unknown location)",
                                name, label, origin);
}

COLD static PyObject *refuse_missing(PyObject *module, PyObject *module_name, PyObject *name)
{
    PyObject *label = module_name ? module_name : STRING("<unknown module name>");
    OWNED PyObject *spec = NULL;
    module_diagnosis diagnosis = {0};
    if (PyObject_GetOptionalAttr(module, NAME(__spec__), &spec) < 0 ||
        (spec && module_diagnose(spec, label, &diagnosis) < 0))
        return NULL;
    if (spec && !diagnosis.origin && PyModule_Check(module) &&
        !(diagnosis.origin = PyModule_GetFilenameObject(module)) && !error_discard(PyExc_SystemError))
        return NULL;
    OWNED PyObject *origin = diagnosis.origin;
    OWNED PyObject *message = explain_missing(name, label, &diagnosis);
    return message ? error_import_from(message, module_name, origin, name) : NULL;
}

ROUTINE(IMPORT_FROM)
{
    PyObject *module = operands[-1], *name = frame->unit->names[arg], *value;
    if (PyObject_GetOptionalAttr(module, name, &value))
        return value;
    /* In a circular import, a submodule is in sys.modules before it is an attribute of its package. */
    OWNED PyObject *module_name = NULL;
    if (PyObject_GetOptionalAttr(module, NAME(__name__), &module_name) < 0)
        return NULL;
    if (!module_name || !PyUnicode_Check(module_name))
        return refuse_missing(module, NULL, name);
    OWNED PyObject *full_name = PyUnicode_FromFormat("%U.%U", module_name, name);
    value = full_name ? PyImport_GetModule(full_name) : NULL;
    return value || error_occurred() ? value : refuse_missing(module, module_name, name);
}

COLD static PyObject *refuse_exported_name(PyObject *module, PyObject *name, bool from_dict)
{
    OWNED PyObject *module_name = PyObject_GetAttr(module, NAME(__name__));
    if (!module_name)
        return NULL;
    if (!PyUnicode_Check(module_name))
        return PyErr_Format(PyExc_TypeError, "module __name__ must be a string, not %.100s",
                            Py_TYPE(module_name)->tp_name);
    return PyErr_Format(PyExc_TypeError, "%s in %U.%s must be str, not %.100s", from_dict ? "Key" : "Item", module_name,
                        from_dict ? "__dict__" : "__all__", Py_TYPE(name)->tp_name);
}

PyObject *import_all_from(vm_frame *frame, PyObject *module)
{
    OWNED PyObject *names = NULL;
    OWNED PyObject *dict = NULL;
    if (PyObject_GetOptionalAttr(module, NAME(__all__), &names) < 0 ||
        (!names && PyObject_GetOptionalAttr(module, NAME(__dict__), &dict) < 0))
        return NULL;
    if (!names && !dict)
        return PyErr_Format(PyExc_ImportError, "from-import-* object has no __dict__ and no __all__");
    if (dict && !(names = PyMapping_Keys(dict)))
        return NULL;
    for (Py_ssize_t i = 0; poll_signals() == 0; i++) {
        OWNED PyObject *name = PySequence_GetItem(names, i);
        if (!name)
            return error_discard(PyExc_IndexError) ? Py_None : NULL;
        if (!PyUnicode_Check(name))
            return refuse_exported_name(module, name, dict);
        if (dict && PyUnicode_GET_LENGTH(name) && PyUnicode_READ_CHAR(name, 0) == '_')
            continue;
        PyObject *value = PyObject_GetAttr(module, name);
        if (!value || namespace_store_name(frame, name, value) < 0)
            break;
    }
    return NULL;
}
