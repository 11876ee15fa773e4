/* types/module.c: the type `module`, and the explanations for an attribute that a module lacks. */
#include "types/module.h"

#include "model/descriptor.h"
#include "model/signature.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

PyObject *module_script_folder;

ALWAYS_INLINE PyObject *globals_of(PyObject *self) { return ((module_object *)self)->dict; }

static PyObject *module_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    OWNED module_object *self = (module_object *)type->tp_alloc(type, 0);
    return self && (self->dict = PyDict_New()) ? ref_take(&self) : NULL;
}

static int set_up(module_object *self, PyObject *name, PyObject *doc)
{
    PyObject *const keys[] = {NAME(__name__), NAME(__doc__), NAME(__package__), NAME(__loader__), NAME(__spec__)};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (PyDict_SetItem(self->dict, keys[i], i == 0 ? name : i == 1 ? doc : Py_None) < 0)
            return -1;
    }
    if (PyUnicode_CheckExact(name))
        Py_XSETREF(self->name, Py_NewRef(name));
    return 0;
}

#define module_init_signature(PARAM, MARK) PARAM(str, name) PARAM(object, doc, None)
BUILTIN_INIT(module, "A namespace of global names, as import makes.")
{
    return set_up((module_object *)self, args.name, args.doc);
}

PyObject *PyModule_NewObject(PyObject *name)
{
    OWNED module_object *self = (module_object *)module_new(&PyModule_Type, NULL, NULL);
    return !self || set_up(self, name, Py_None) < 0 ? NULL : ref_take(&self);
}

/* The hooks of a definition must not see a module whose state has not been made. */
static PyModuleDef *active_def(module_object *self)
{
    return self->def && (self->def->m_size <= 0 || self->state) ? self->def : NULL;
}

static void module_dealloc(PyObject *object)
{
    module_object *self = (module_object *)object;
    gc_untrack(self);
    if (self->weak_list)
        PyObject_ClearWeakRefs(object);
    if (active_def(self) && self->def->m_free)
        self->def->m_free(self);
    Py_XDECREF(self->dict);
    Py_XDECREF(self->name);
    PyMem_Free(self->state);
    Py_TYPE(self)->tp_free(self);
}

static int module_traverse(PyObject *self, visitproc visit, void *arg)
{
    PyModuleDef *def = active_def((module_object *)self);
    Py_VISIT(globals_of(self));
    return def && def->m_traverse ? def->m_traverse(self, visit, arg) : 0;
}

/* The dict stays: if it is garbage too, the collector empties it. */
static int module_clear(PyObject *self)
{
    PyModuleDef *def = active_def((module_object *)self);
    if (def && def->m_clear && (def->m_clear(self), error_occurred()))
        PyErr_FormatUnraisable("Exception ignored in m_clear of module %V", ((module_object *)self)->name, "");
    return 0;
}

void module_clear_globals(PyObject *dict)
{
    for (int pass = 0; pass < 2; pass++) {
        Py_ssize_t position = 0;
        for (dict_entry *entry; (entry = dict_next(dict, &position));) {
            PyObject *key = entry->key;
            if (entry->value == Py_None || !PyUnicode_Check(key) || str_equal(key, NAME(__builtins__)))
                continue;
            bool is_private = PyUnicode_READ_CHAR(key, 0) == '_' && PyUnicode_READ_CHAR(key, 1) != '_';
            if ((pass || is_private) && PyDict_SetItem(dict, key, Py_None) < 0)
                PyErr_FormatUnraisable("Exception ignored while clearing module dict");
        }
    }
}

static PyObject *module_repr(PyObject *self)
{
    /* Not through __import__ if that can be helped, since a program may have replaced it. */
    OWNED PyObject *importer = PyImport_GetModule(NAME(_frozen_importlib));
    if (!importer && !error_occurred())
        importer = PyImport_Import(NAME(_frozen_importlib));
    return importer ? PyObject_CallMethodOneArg(importer, NAME(_module_repr), self) : NULL;
}

/* Missing attributes. */

static int truth_of_attribute(PyObject *object, PyObject *name)
{
    OWNED PyObject *value = NULL;
    int found = object ? PyObject_GetOptionalAttr(object, name, &value) : 0;
    return found > 0 ? PyObject_IsTrue(value) : found;
}

int module_spec_is_initializing(PyObject *spec) { return truth_of_attribute(spec, NAME(_initializing)); }

/* Whether the file, or the package that it is the __init__.py of, lies in the script's folder. */
static int is_beside_script(PyObject *origin)
{
    if (!origin || !module_script_folder)
        return 0;
    OWNED PyObject *path = PyUnicode_EncodeFSDefault(origin);
    OWNED PyObject *folder = path ? PyUnicode_EncodeFSDefault(module_script_folder) : NULL;
    if (!folder)
        return error_discard(PyExc_UnicodeError) ? 0 : -1;
    char here[PATH_MAX];
    const char *wanted = PyBytes_GET_SIZE(folder) ? PyBytes_AS_STRING(folder) : getcwd(here, sizeof here);
    const char *file = PyBytes_AS_STRING(path), *end = strrchr(file, '/');
    if (end && strcmp(end, "/__init__.py") == 0)
        end = memrchr(file, '/', end - file);
    return wanted && end && strlen(wanted) == (size_t)(end - file) && memcmp(wanted, file, end - file) == 0;
}

int module_diagnose(PyObject *spec, PyObject *module_name, module_diagnosis *diagnosis)
{
    *diagnosis = (module_diagnosis){0};
    OWNED PyObject *origin = NULL;
    int has_location = truth_of_attribute(spec, NAME(has_location));
    if (has_location < 0 || (has_location && PyObject_GetOptionalAttr(spec, NAME(origin), &origin) < 0))
        return -1;
    if (origin && !PyUnicode_Check(origin))
        Py_CLEAR(origin);
    int may_shadow = is_beside_script(origin);
    OWNED PyObject *standard = may_shadow > 0 ? Py_XNewRef(PySys_GetObject("stdlib_module_names")) : NULL;
    int shadows_stdlib = standard && PyAnySet_Check(standard) ? PySet_Contains(standard, module_name) : 0;
    int is_initializing = may_shadow < 0 || shadows_stdlib < 0 ? -1 : module_spec_is_initializing(spec);
    if (is_initializing < 0)
        return -1;
    *diagnosis = (module_diagnosis){ref_take(&origin), may_shadow, shadows_stdlib, is_initializing};
    return 0;
}

COLD static PyObject *refuse_missing(PyObject *self, PyObject *name)
{
    OWNED PyObject *module = NULL, *spec = NULL, *unfinished = NULL;
    if (PyDict_GetItemRef(globals_of(self), NAME(__name__), &module) < 0)
        return NULL;
    if (!module || !PyUnicode_Check(module))
        return PyErr_Format(PyExc_AttributeError, "module has no attribute '%U'", name);
    module_diagnosis found;
    if (PyDict_GetItemRef(globals_of(self), NAME(__spec__), &spec) < 0 || module_diagnose(spec, module, &found) < 0)
        return NULL;
    OWNED PyObject *origin = found.origin;
    if (found.shadows_stdlib)
        return PyErr_Format(
            PyExc_AttributeError,
            "module '%U' has no attribute '%U' (consider renaming '%U' since it has the same name as the "
            "standard library module named '%U' and prevents importing that standard library module)",
            module, name, origin, module);
    if (found.is_initializing && found.may_shadow)
        return PyErr_Format(PyExc_AttributeError,
                            "module '%U' has no attribute '%U' (consider renaming '%U' if it has the same name as a "
                            "library you intended to import)",
                            module, name, origin);
    if (found.is_initializing)
        return PyErr_Format(
            PyExc_AttributeError,
            "partially initialized module '%U'%s%V%s has no attribute '%U' (most likely due to a circular import)",
            module, origin ? " from '" : "", origin, "", origin ? "'" : "", name);
    int is_unfinished = spec ? PyObject_GetOptionalAttr(spec, NAME(_uninitialized_submodules), &unfinished) : 0;
    if (is_unfinished > 0)
        is_unfinished = PySequence_Contains(unfinished, name);
    if (is_unfinished > 0)
        return PyErr_Format(PyExc_AttributeError,
                            "cannot access submodule '%U' of module '%U' (most likely due to a circular import)", name,
                            module);
    return is_unfinished < 0 ? NULL
                             : PyErr_Format(PyExc_AttributeError, "module '%U' has no attribute '%U'", module, name);
}

/* NULL with no exception if there is neither the attribute nor a __getattr__. */
static PyObject *find_attribute(PyObject *self, PyObject *name)
{
    PyObject *value = _PyObject_GenericGetAttrWithDict(self, name, NULL, true);
    OWNED PyObject *hook = NULL;
    if (value || error_occurred() || PyDict_GetItemRef(globals_of(self), NAME(__getattr__), &hook) <= 0)
        return value;
    return PyObject_CallOneArg(hook, name);
}

PyObject *module_get_optional(PyObject *self, PyObject *name)
{
    PyObject *value = find_attribute(self, name);
    if (!value)
        error_discard(PyExc_AttributeError);
    return value;
}

PyObject *module_getattro(PyObject *self, PyObject *name)
{
    PyObject *value = find_attribute(self, name);
    return value || error_occurred() ? value : refuse_missing(self, name);
}

/* A subclass may stand something else in for __dict__. */
static PyObject *visible_dict(PyObject *self)
{
    OWNED PyObject *dict = PyObject_GetAttr(self, NAME(__dict__));
    return dict && !PyDict_Check(dict) ? PyErr_Format(PyExc_TypeError, "<module>.__dict__ is not a dictionary")
                                       : ref_take(&dict);
}

BUILTIN_METHOD_NOARGS(module, __dir__, "List the names in the module.")
{
    OWNED PyObject *dict = visible_dict(self), *hook = NULL;
    if (!dict || PyDict_GetItemRef(dict, NAME(__dir__), &hook) < 0)
        return NULL;
    return hook ? PyObject_CallNoArgs(hook) : PyDict_Keys(dict);
}

static PyObject *get_annotate(PyObject *self, void *unused)
{
    OWNED PyObject *dict = visible_dict(self), *annotate = NULL;
    if (dict)
        PyDict_SetDefaultRef(dict, NAME(__annotate__), Py_None, &annotate);
    return ref_take(&annotate);
}

static int set_annotate(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_TypeError, "cannot delete __annotate__ attribute");
    if (value != Py_None && !PyCallable_Check(value))
        return error_format(PyExc_TypeError, "__annotate__ must be callable or None");
    OWNED PyObject *dict = visible_dict(self);
    if (!dict || PyDict_SetItem(dict, NAME(__annotate__), value) < 0)
        return -1;
    return value != Py_None && PyDict_Pop(dict, NAME(__annotations__), NULL) < 0 ? -1 : 0;
}

static PyObject *get_annotations(PyObject *self, void *unused)
{
    OWNED PyObject *dict = visible_dict(self), *value = NULL, *spec = NULL, *annotate = NULL;
    if (!dict || PyDict_GetItemRef(dict, NAME(__annotations__), &value) != 0)
        return ref_take(&value);
    /* A module that is still running may have more annotations to come, so these are not kept. */
    int is_running = PyDict_GetItemRef(dict, NAME(__spec__), &spec) < 0 ? -1 : module_spec_is_initializing(spec);
    if (is_running < 0 || PyDict_GetItemRef(dict, NAME(__annotate__), &annotate) < 0)
        return NULL;
    value = annotations_evaluate(annotate);
    return value && !is_running && PyDict_SetItem(dict, NAME(__annotations__), value) < 0 ? NULL : ref_take(&value);
}

static int set_annotations(PyObject *self, PyObject *value, void *unused)
{
    OWNED PyObject *dict = visible_dict(self);
    int status = !dict   ? -1
                 : value ? PyDict_SetItem(dict, NAME(__annotations__), value)
                         : PyDict_Pop(dict, NAME(__annotations__), NULL);
    if (!value && status == 0)
        return error_format(PyExc_AttributeError, "__annotations__");
    return status < 0 || PyDict_Pop(dict, NAME(__annotate__), NULL) < 0 ? -1 : 0;
}

PyTypeObject PyModule_Type = {
    TYPE_HEAD("module", module_object),
    .tp_doc = module_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_dictoffset = offsetof(module_object, dict),
    .tp_weaklistoffset = offsetof(module_object, weak_list),
    .tp_new = module_new,
    .tp_init = module_init,
    .tp_dealloc = module_dealloc,
    .tp_traverse = module_traverse,
    .tp_clear = module_clear,
    .tp_repr = module_repr,
    .tp_getattro = module_getattro,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(module, __dir__), {0}},
    .tp_members = (PyMemberDef[]){{"__dict__", _Py_T_OBJECT, offsetof(module_object, dict), Py_READONLY}, {0}},
    .tp_getset = (PyGetSetDef[]){{"__annotations__", get_annotations, set_annotations},
                                 {"__annotate__", get_annotate, set_annotate},
                                 {0}},
};
CORE_TYPE(PyModule_Type);
