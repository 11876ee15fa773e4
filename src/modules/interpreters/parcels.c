/* modules/interpreters/parcels.c: packs values for another interpreter, and unpacks them there.
 *
 * The parcel of a function is the list [code], and that of a pickled value is [pickle, script]. The script is False if
 * the pickle does not mention __main__, and else the path of the sender's, or None.
 */
#include "modules/interpreters/interpreters.h"

#include "base/opcodes.h"

static bool is_atom(PyObject *value)
{
    return value == Py_None || PyBool_Check(value) || PyLong_CheckExact(value) || PyFloat_CheckExact(value) ||
           PyUnicode_CheckExact(value) || PyBytes_CheckExact(value);
}

bool parcel_needs_no_copy(PyObject *value)
{
    return is_atom(value) || PyTuple_CheckExact(value) || PyMemoryView_Check(value) || queue_check(value);
}

/* Whether the code, with that nested in it, uses no global names but those of builtins. */
static int uses_only_builtins(PyCodeObject *code, PyFunctionObject *function)
{
    OWNED PyObject *bytecode = stack_check("") < 0 ? NULL : PyCode_GetCode(code);
    if (!bytecode)
        return -1;
    const uint8_t *unit = (uint8_t *)PyBytes_AS_STRING(bytecode), *end = unit + PyBytes_GET_SIZE(bytecode);
    for (size_t operand = 0; unit + 1 < end; operand = unit[0] == OP_EXTENDED_ARG ? operand << 8 : 0, unit += 2) {
        operand |= unit[1];
        if (unit[0] == OP_STORE_GLOBAL || unit[0] == OP_DELETE_GLOBAL)
            return 0;
        if (unit[0] != OP_LOAD_GLOBAL)
            continue;
        PyObject *name = PyTuple_GetItem(code->co_names, (Py_ssize_t)(operand >> 1));
        int is_global = name ? PyDict_Contains(function->func_globals, name) : -1;
        int is_builtin = is_global ? -(is_global < 0) : PyMapping_HasKeyWithError(function->func_builtins, name);
        if (is_builtin <= 0)
            return is_builtin;
    }
    int verdict = 1;
    for (Py_ssize_t i = 0; verdict > 0 && i < PyTuple_GET_SIZE(code->co_consts); i++) {
        if (PyCode_Check(PyTuple_GET_ITEM(code->co_consts, i)))
            verdict = uses_only_builtins((PyCodeObject *)PyTuple_GET_ITEM(code->co_consts, i), function);
    }
    return verdict;
}

static PyObject *pack_pickled(PyObject *value)
{
    OWNED PyObject *dumps = PyImport_ImportModuleAttrString("_pickle", "dumps");
    OWNED PyObject *data = dumps ? PyObject_CallOneArg(dumps, value) : NULL;
    if (!data || !PyBytes_Check(data))
        return data ? PyErr_Format(PyExc_TypeError, "dumps() returned %T", data) : NULL;
    bool may_need_script = memmem(PyBytes_AS_STRING(data), Py_SIZE(data), "__main__", strlen("__main__"));
    return Py_BuildValue("[ON]", data,
                         may_need_script ? interpreters_call_support("find_script", PyTuple_New(0)) : Py_False);
}

/* One that has no state is only its code. Any other is found by its name. */
static PyObject *pack_function(PyFunctionObject *function)
{
    OWNED PyObject *code = Py_NewRef(function->func_code);
    bool has_defaults = (function->func_defaults && Py_SIZE(function->func_defaults)) ||
                        (function->func_kwdefaults && PyDict_GET_SIZE(function->func_kwdefaults));
    int is_stateless =
        has_defaults || ((PyCodeObject *)code)->co_nfreevars ? 0 : uses_only_builtins((PyCodeObject *)code, function);
    return is_stateless < 0 ? NULL : is_stateless ? Py_BuildValue("[O]", code) : pack_pickled((PyObject *)function);
}

static PyObject *pack(PyObject *value, bool may_copy)
{
    if (is_atom(value))
        return Py_NewRef(value);
    if (PyMemoryView_Check(value))
        return PyMemoryView_FromObject(value);
    if (queue_check(value))
        return queue_pack(value);
    if (PyTuple_CheckExact(value)) {
        OWNED PyObject *parcels = stack_check(" while sharing a tuple") < 0 ? NULL : PyTuple_New(Py_SIZE(value));
        for (Py_ssize_t i = 0; parcels && i < Py_SIZE(value); i++) {
            if (!(PyTuple_GET_ITEM(parcels, i) = pack(PyTuple_GET_ITEM(value, i), may_copy)))
                return NULL;
        }
        return ref_take(&parcels);
    }
    return !may_copy ? NULL : PyFunction_Check(value) ? pack_function((PyFunctionObject *)value) : pack_pickled(value);
}

static PyObject *unpack_pickled(PyObject *data, PyObject *script)
{
    if (script != Py_False)
        return interpreters_call_support("unpickle", PyTuple_Pack(2, data, script));
    OWNED PyObject *loads = PyImport_ImportModuleAttrString("_pickle", "loads");
    return loads ? PyObject_CallOneArg(loads, data) : NULL;
}

static PyObject *unpack(PyObject *parcel)
{
    if (PyCapsule_CheckExact(parcel))
        return queue_unpack(parcel);
    if (PyTuple_CheckExact(parcel)) {
        OWNED PyObject *values = stack_check(" while sharing a tuple") < 0 ? NULL : PyTuple_New(Py_SIZE(parcel));
        for (Py_ssize_t i = 0; values && i < Py_SIZE(parcel); i++) {
            if (!(PyTuple_GET_ITEM(values, i) = unpack(PyTuple_GET_ITEM(parcel, i))))
                return NULL;
        }
        return ref_take(&values);
    }
    if (!PyList_CheckExact(parcel))
        return Py_NewRef(parcel);
    if (Py_SIZE(parcel) == 2)
        return unpack_pickled(PyList_GET_ITEM(parcel, 0), PyList_GET_ITEM(parcel, 1));
    OWNED PyObject *globals = interpreters_main_globals();
    return globals ? PyFunction_New(PyList_GET_ITEM(parcel, 0), globals) : NULL;
}

/* An interruption stays as it is. */
static PyObject *refuse(const char *format, PyObject *value)
{
    if (error_occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
        return NULL;
    OWNED PyObject *cause = PyErr_GetRaisedException();
    PyErr_Format(not_shareable_error, format, value ?: cause);
    PyObject *refusal = PyErr_GetRaisedException();
    if (cause)
        PyException_SetCause(refusal, ref_take(&cause));
    PyErr_SetRaisedException(refusal);
    return NULL;
}

PyObject *parcel_pack(PyObject *value, bool may_copy)
{
    return pack(value, may_copy) ?: refuse("%R does not support cross-interpreter data", value);
}

PyObject *parcel_unpack(PyObject *parcel)
{
    return unpack(parcel) ?: refuse("object could not be unpickled: %R", NULL);
}
