/* vm/routines/names.c: names looked up in namespaces of any kind, and the errors for those that are missing. */
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "vm/routines/routines.h"

static PyObject *error_undefined(PyObject *name)
{
    return error_name(PyExc_NameError, "name '%U' is not defined", name);
}

PyObject *error_unbound_variable(vm_frame *frame, int variable)
{
    const PyCodeObject *code = frame_code(frame);
    PyObject *name = PyTuple_GET_ITEM(code->co_localsplusnames, variable);
    if (variable < PyUnstable_Code_GetFirstFree(code))
        return error_name(PyExc_UnboundLocalError,
                          "cannot access local variable '%U' where it is not associated with a value", name);
    return error_name(PyExc_NameError,
                      "cannot access free variable '%U' where it is not associated with a value in enclosing scope",
                      name);
}

static PyObject *load_builtin(vm_frame *frame, PyObject *name)
{
    PyObject *value;
    return PyMapping_GetOptionalItem(frame->function->func_builtins, name, &value) ? value : error_undefined(name);
}

PyObject *namespace_load_global(vm_frame *frame, PyObject *name)
{
    PyObject *value;
    return PyMapping_GetOptionalItem(frame->function->func_globals, name, &value) ? value : load_builtin(frame, name);
}

static PyObject *locals_of(vm_frame *frame)
{
    return frame->locals ? frame->locals : PyErr_Format(PyExc_SystemError, "no locals found");
}

PyObject *namespace_load_name(vm_frame *frame, PyObject *name)
{
    PyObject *value = NULL;
    if (!locals_of(frame) || PyMapping_GetOptionalItem(frame->locals, name, &value) ||
        PyDict_GetItemRef(frame->function->func_globals, name, &value))
        return value;
    return load_builtin(frame, name);
}

int namespace_store_name(vm_frame *frame, PyObject *name, PyObject *value)
{
    if (frame->locals && PyDict_CheckExact(frame->locals))
        return dict_set_steal((PyDictObject *)frame->locals, name, value);
    int status = locals_of(frame) ? PyObject_SetItem(frame->locals, name, value) : -1;
    Py_DECREF(value);
    return status;
}

ROUTINE(LOAD_LOCALS) { return Py_XNewRef(locals_of(frame)); }

ROUTINE(LOAD_FROM_DICT_OR_GLOBALS)
{
    PyObject *name = frame->unit->names[arg], *value;
    return PyMapping_GetOptionalItem(operands[0], name, &value) ? value : namespace_load_global(frame, name);
}

ROUTINE(LOAD_FROM_DICT_OR_DEREF)
{
    PyObject *value;
    if (PyMapping_GetOptionalItem(operands[0], PyTuple_GET_ITEM(frame_code(frame)->co_localsplusnames, arg), &value))
        return value;
    value = frame_variable(frame, (int)arg);
    return value ? Py_NewRef(value) : error_unbound_variable(frame, (int)arg);
}

ROUTINE(LOAD_BUILD_CLASS)
{
    PyObject *builder;
    int found = PyMapping_GetOptionalItem(frame->function->func_builtins, NAME(__build_class__), &builder);
    return found ? builder : PyErr_Format(PyExc_NameError, "__build_class__ not found");
}

ROUTINE(DELETE_FAST)
{
    if (!frame->slots[arg])
        return error_unbound_variable(frame, (int)arg);
    Py_CLEAR(frame->slots[arg]);
    return Py_None;
}

ROUTINE(DELETE_DEREF)
{
    return frame_variable(frame, (int)arg) ? routine_status(PyCell_Set(frame->slots[arg], NULL))
                                           : error_unbound_variable(frame, (int)arg);
}

ROUTINE(DELETE_GLOBAL)
{
    PyObject *name = frame->unit->names[arg];
    int found = PyDict_Pop(frame->function->func_globals, name, NULL);
    return found ? routine_status(found) : error_undefined(name);
}

ROUTINE(DELETE_NAME)
{
    PyObject *name = frame->unit->names[arg];
    if (!locals_of(frame))
        return NULL;
    if (PyObject_DelItem(frame->locals, name) == 0)
        return Py_None;
    PyErr_Clear();
    return error_undefined(name);
}

ROUTINE(DELETE_ATTR) { return routine_status(PyObject_DelAttr(operands[0], frame->unit->names[arg])); }

ROUTINE(SETUP_ANNOTATIONS)
{
    OWNED PyObject *annotations = NULL;
    int found = locals_of(frame) ? PyMapping_GetOptionalItem(frame->locals, NAME(__annotations__), &annotations) : -1;
    if (found)
        return routine_status(found);
    annotations = PyDict_New();
    return annotations ? routine_status(PyObject_SetItem(frame->locals, NAME(__annotations__), annotations)) : NULL;
}
