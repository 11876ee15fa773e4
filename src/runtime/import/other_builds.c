/* runtime/import/other_builds.c: says so when a module is missing because it was built for another Python. */
#include "runtime/import/other_builds.h"

#include "model/signature.h"
#include "types/exception/exception.h"

static bool is_other_build(PyObject *file, const char *stem)
{
    const char *text = PyUnicode_Check(file) && PyUnicode_IS_ASCII(file) ? PyUnicode_DATA(file) : "";
    size_t length = strlen(stem);
    if (*text != *stem || strncmp(text, stem, length) != 0 || text[length] != '.')
        return false;
    const char *tag = text + length + 1, *end = strchr(tag, '.');
    return end && !strcmp(end, ".so");
}

/* Looks through the listing that importlib's finder has just made of the folder. NULL may have no exception. */
static PyObject *find_in_folder(PyObject *folder, const char *stem)
{
    PyObject *finders = sys_get(NAME(path_importer_cache));
    OWNED PyObject *key = PyUnicode_Check(folder) && !PyUnicode_GET_LENGTH(folder)
                              ? PyUnicode_DecodeFSDefault(getcwd((char[PATH_MAX]){0}, PATH_MAX) ?: "")
                              : Py_NewRef(folder);
    OWNED PyObject *finder = key && finders && PyDict_Check(finders) ? Py_XNewRef(PyDict_GetItem(finders, key)) : NULL;
    OWNED PyObject *listing = NULL;
    if (!finder || PyObject_GetOptionalAttr(finder, NAME(_path_cache), &listing) <= 0)
        return NULL;
    OWNED PyObject *files = PyObject_GetIter(listing);
    for (PyObject *next; files && (next = PyIter_Next(files));) {
        OWNED PyObject *file = next;
        if (is_other_build(file, stem))
            return PyUnicode_FromFormat("%S/%U", key, file);
    }
    return NULL;
}

static PyObject *find_other_build(const char *name)
{
    const char *dot = strrchr(name, '.');
    OWNED PyObject *parent_name = dot ? PyUnicode_FromStringAndSize(name, dot - name) : NULL;
    OWNED PyObject *parent = parent_name ? PyImport_GetModule(parent_name) : NULL;
    OWNED PyObject *search = !dot     ? Py_XNewRef(sys_get(NAME(path)))
                             : parent ? PyObject_GetAttr(parent, NAME(__path__))
                                      : NULL;
    OWNED PyObject *folders = search ? PySequence_Tuple(search) : NULL;
    PyObject *found = NULL;
    for (Py_ssize_t i = 0; folders && !found && !error_occurred() && i < PyTuple_GET_SIZE(folders); i++)
        found = find_in_folder(PyTuple_GET_ITEM(folders, i), dot ? dot + 1 : name);
    return found;
}

static void explain(PyObject *name)
{
    OWNED PyObject *error = PyErr_GetRaisedException();
    PyObject *missing = ((PyImportErrorObject *)error)->name;
    bool is_about_it = missing && PyUnicode_Check(missing) && PyUnicode_Check(name) && PyUnicode_Equal(missing, name);
    const char *text = is_about_it ? PyUnicode_AsUTF8(name) : NULL;
    OWNED PyObject *file = text ? find_other_build(text) : NULL;
    OWNED PyObject *message =
        file ? PyUnicode_FromFormat("No module named %R: %U was built for another version of Python or another system, "
                                    "and Krait needs %s or .abi3.so",
                                    name, file, RUNTIME_EXTENSION_SUFFIX)
             : NULL;
    /* `from package import module` would swallow an error that has the module's name. */
    if (message)
        PyErr_SetImportErrorSubclass(PyExc_ModuleNotFoundError, message, strchr(text, '.') ? NULL : name, file);
    else
        PyErr_SetRaisedException(ref_take(&error));
}

/* `self` is importlib's own function. */
#define other_builds__find_and_load_unlocked_signature(PARAM, MARK) PARAM(object, name) PARAM(object, import_)
BUILTIN_FUNCTION(other_builds, _find_and_load_unlocked, "Find a module and load it.")
{
    PyObject *module = PyObject_Vectorcall(self, (PyObject *[]){args.name, args.import_}, 2, NULL);
    if (!module && PyErr_Occurred() == PyExc_ModuleNotFoundError)
        explain(args.name);
    return module;
}

int other_builds_install(PyObject *importlib)
{
    static PyMethodDef wrapper = BUILTIN_ROW(other_builds, _find_and_load_unlocked);
    OWNED PyObject *original = PyObject_GetAttrString(importlib, wrapper.ml_name);
    return original ? PyModule_Add(importlib, wrapper.ml_name, PyCFunction_New(&wrapper, original)) : -1;
}
