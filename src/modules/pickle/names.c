/* modules/pickle/names.c: between classes or functions and the names that a pickle knows them by. */
#include "modules/pickle/pickle.h"

/* Follows the list of attribute names. */
static PyObject *follow(PyObject *start, PyObject *path)
{
    PyObject *object = Py_NewRef(start);
    for (Py_ssize_t i = 0; object && i < Py_SIZE(path); i++)
        Py_SETREF(object, PyObject_GetAttr(object, PyList_GET_ITEM(path, i)));
    return object;
}

/* Raises a new error whose context is the present one. */
#define RAISE_INSTEAD(type, ...)                         \
    ({                                                   \
        PyObject *original = PyErr_GetRaisedException(); \
        PyErr_Format(type, __VA_ARGS__);                 \
        _PyErr_ChainExceptions1(original);               \
        (PyObject *)NULL;                                \
    })

/* For an object with no __module__. */
static PyObject *search_modules(PyObject *object, PyObject *path)
{
    PyObject *modules = PySys_GetObject("modules");
    OWNED PyObject *names = modules ? PyMapping_Keys(modules) : PyErr_Format(PyExc_RuntimeError, "lost sys.modules");
    OWNED PyObject *held = Py_XNewRef(modules);
    for (Py_ssize_t i = 0; names && i < Py_SIZE(names); i++) {
        PyObject *name = PyList_GET_ITEM(names, i);
        if (PyUnicode_Check(name) && (str_equals_ascii(name, "__main__") || str_equals_ascii(name, "__mp_main__")))
            continue;
        OWNED PyObject *module = NULL;
        OWNED PyObject *found =
            PyMapping_GetOptionalItem(modules, name, &module) > 0 && module != Py_None ? follow(module, path) : NULL;
        if (found == object)
            return Py_NewRef(name);
        if (error_occurred() && !error_discard(PyExc_AttributeError))
            return NULL;
    }
    return names ? NAME(__main__) : NULL;
}

PyObject *pickle_module_of(PyObject *object, PyObject *name)
{
    OWNED PyObject *path = PyUnicode_Split(name, str_latin1('.'), -1);
    OWNED PyObject *module_name = NULL;
    if (!path || PyObject_GetOptionalAttr(object, NAME(__module__), &module_name) < 0)
        return NULL;
    if (PySequence_Contains(path, STRING("<locals>")))
        return PyErr_Format(pickle.pickling_error, "Can't pickle local object %R", object);
    if ((!module_name || module_name == Py_None) && !(module_name = search_modules(object, path)))
        return NULL;
    OWNED PyObject *module = PyImport_Import(module_name);
    if (!module && (PyErr_ExceptionMatches(PyExc_ImportError) || PyErr_ExceptionMatches(PyExc_ValueError)))
        return RAISE_INSTEAD(pickle.pickling_error, "Can't pickle %R: %S", object, original);
    OWNED PyObject *found = module ? follow(module, path) : NULL;
    if (module && !found && PyErr_ExceptionMatches(PyExc_AttributeError))
        return RAISE_INSTEAD(pickle.pickling_error, "Can't pickle %R: it's not found as %S.%S", object, module_name,
                             name);
    if (found && found != object)
        PyErr_Format(pickle.pickling_error, "Can't pickle %R: it's not the same object as %S.%S", object, module_name,
                     name);
    return found == object ? ref_take(&module_name) : NULL;
}

PyObject *pickle_find_global(PyObject *module_name, PyObject *name, bool nested)
{
    OWNED PyObject *module = PyImport_Import(module_name);
    if (!module || !nested || !PyUnicode_Check(name) || text_find_character(str_view(name), '.') < 0)
        return module ? PyObject_GetAttr(module, name) : NULL;
    OWNED PyObject *path = PyUnicode_Split(name, str_latin1('.'), -1);
    PyObject *found = path ? follow(module, path) : NULL;
    if (!found && PyErr_ExceptionMatches(PyExc_AttributeError))
        return RAISE_INSTEAD(PyExc_AttributeError, "Can't resolve path %R on module %R", name, module_name);
    return found;
}

/* Returns 1 if the table of _compat_pickle has the key, 0 if not, or -1. */
static int look_up(const char *table_name, PyObject *key, PyObject **value)
{
    OWNED PyObject *table = key ? PyImport_ImportModuleAttrString("_compat_pickle", table_name) : NULL;
    return table ? PyMapping_GetOptionalItem(table, key, value) : -1;
}

int pickle_rename(PyObject **module_name, PyObject **name, bool to_python2)
{
    OWNED PyObject *pair = PyTuple_Pack(2, *module_name, *name);
    OWNED PyObject *renamed = NULL;
    int found = look_up(to_python2 ? "REVERSE_NAME_MAPPING" : "NAME_MAPPING", pair, &renamed);
    PyObject *new_module, *new_name = *name;
    if (found > 0 && !PyArg_Parse(renamed, "(UU)", &new_module, &new_name))
        return -1;
    if (!found &&
        (found = look_up(to_python2 ? "REVERSE_IMPORT_MAPPING" : "IMPORT_MAPPING", *module_name, &renamed)) > 0)
        new_module = renamed;
    if (found > 0) {
        Py_SETREF(*module_name, Py_NewRef(new_module));
        Py_SETREF(*name, Py_NewRef(new_name));
    }
    return Py_MIN(found, 0);
}
