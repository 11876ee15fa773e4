/* modules/weakref.c: _weakref, which publishes weak references and proxies. */
#include "types/weakref.h"

#include "modules/define.h"
#include "types/dict/table.h"

BUILTIN_FUNCTION_O(_weakref, getweakrefs, object, "List the weak references and proxies to an object.")
{
    OWNED PyObject *result = PyList_New(0);
    PyWeakReference **list = weakref_list_of(object);
    for (PyWeakReference *reference = list ? *list : NULL; result && reference; reference = reference->wr_next) {
        if (Py_REFCNT(reference) && PyList_Append(result, (PyObject *)reference) < 0)
            return NULL;
    }
    return ref_take(&result);
}

BUILTIN_FUNCTION_O(_weakref, getweakrefcount, object, "Count the weak references and proxies to an object.")
{
    Py_ssize_t count = 0;
    PyWeakReference **list = weakref_list_of(object);
    for (PyWeakReference *reference = list ? *list : NULL; reference; reference = reference->wr_next)
        count++;
    return PyLong_FromSsize_t(count);
}

#define _weakref_proxy_signature(PARAM, MARK) PARAM(object, object) PARAM(object, callback, None) MARK(/)
BUILTIN_FUNCTION(_weakref, proxy, "Make a stand-in for an object that does not keep it alive.")
{
    return PyWeakref_NewProxy(args.object, args.callback);
}

#define _weakref__remove_dead_weakref_signature(PARAM, MARK) PARAM(dict, dct) PARAM(object, key) MARK(/)
BUILTIN_FUNCTION(_weakref, _remove_dead_weakref, "Delete a key, in one step, if its value is a dead weak reference.")
{
    PyDictObject *dict = (PyDictObject *)args.dct;
    Py_ssize_t position = dict_locate(dict, args.key);
    if (position < 0)
        return position == DICT_ABSENT ? Py_None : NULL;
    if (!PyWeakref_Check(*dict_value_cell(dict, position)))
        return PyErr_Format(PyExc_TypeError, "not a weakref");
    if (!weakref_target(*dict_value_cell(dict, position))) {
        dict_entry entry = dict_remove_at(dict, position);
        Py_DECREF(entry.key);
        Py_DECREF(entry.value);
    }
    return Py_None;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_weakref, getweakrefcount),
    BUILTIN_ROW(_weakref, getweakrefs),
    BUILTIN_ROW(_weakref, proxy),
    BUILTIN_ROW(_weakref, _remove_dead_weakref),
    {0},
};

static int populate(PyObject *module)
{
    if (PyModule_AddType(module, &_PyWeakref_RefType) < 0 || PyModule_AddType(module, &_PyWeakref_ProxyType) < 0 ||
        PyModule_AddType(module, &_PyWeakref_CallableProxyType) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "ref", (PyObject *)&_PyWeakref_RefType);
}

DEFINE_MODULE(_weakref, "References that do not keep their object alive.", functions, populate);
