/* types/module_def.c: the calls with which C code defines, fills and inspects modules. */
#include "types/exception/exception.h"
#include "types/module.h"

__thread const char *module_name_being_loaded;

PyTypeObject PyModuleDef_Type = {TYPE_HEAD("moduledef", PyModuleDef)};
CORE_TYPE(PyModuleDef_Type);

PyObject *PyModuleDef_Init(PyModuleDef *def)
{
    static Py_ssize_t last_index;
    if (!def->m_base.m_index) {
        def->m_base.ob_base.ob_refcnt = _Py_IMMORTAL_INITIAL_REFCNT;
        def->m_base.ob_base.ob_type = &PyModuleDef_Type;
        def->m_base.m_index = ++last_index;
    }
    return (PyObject *)def;
}

/* Inspecting. */

static module_object *require_module(PyObject *object)
{
    if (PyModule_Check(object))
        return (module_object *)object;
    PyErr_BadArgument();
    return NULL;
}

PyModuleDef *PyModule_GetDef(PyObject *module)
{
    return require_module(module) ? ((module_object *)module)->def : NULL;
}
void *PyModule_GetState(PyObject *module) { return require_module(module) ? ((module_object *)module)->state : NULL; }

PyObject *PyModule_GetDict(PyObject *module)
{
    if (PyModule_Check(module))
        return ((module_object *)module)->dict;
    PyErr_BadInternalCall();
    return NULL;
}

static PyObject *text_global(PyObject *module, PyObject *name, const char *complaint)
{
    OWNED PyObject *value = NULL;
    if (!require_module(module) || PyDict_GetItemRef(PyModule_GetDict(module), name, &value) < 0)
        return NULL;
    return value && PyUnicode_Check(value) ? ref_take(&value) : PyErr_Format(PyExc_SystemError, "%s", complaint);
}

PyObject *PyModule_GetNameObject(PyObject *module) { return text_global(module, NAME(__name__), "nameless module"); }
PyObject *PyModule_GetFilenameObject(PyObject *module)
{
    return text_global(module, NAME(__file__), "module filename missing");
}

const char *PyModule_GetName(PyObject *module)
{
    OWNED PyObject *name = PyModule_GetNameObject(module);
    return name ? PyUnicode_AsUTF8(name) : NULL;
}

/* Filling. */

int PyModule_AddObjectRef(PyObject *module, const char *name, PyObject *value)
{
    if (!PyModule_Check(module))
        return error_format(PyExc_TypeError, "PyModule_AddObjectRef() first argument must be a module");
    if (!value && !error_occurred())
        PyErr_SetString(PyExc_SystemError,
                        "PyModule_AddObjectRef() must be called with an exception raised if value is NULL");
    return value ? PyDict_SetItemString(PyModule_GetDict(module), name, value) : -1;
}

int PyModule_Add(PyObject *module, const char *name, PyObject *value)
{
    OWNED PyObject *held = value;
    return PyModule_AddObjectRef(module, name, held);
}

int PyModule_AddObject(PyObject *module, const char *name, PyObject *value)
{
    if (PyModule_AddObjectRef(module, name, value) < 0)
        return -1;
    Py_DECREF(value);
    return 0;
}

int PyModule_AddIntConstant(PyObject *module, const char *name, long value)
{
    return PyModule_Add(module, name, PyLong_FromLong(value));
}

int PyModule_AddStringConstant(PyObject *module, const char *name, const char *value)
{
    return PyModule_Add(module, name, PyUnicode_InternFromString(value));
}

int PyModule_AddType(PyObject *module, PyTypeObject *type)
{
    return PyType_Ready(type) < 0 ? -1 : PyModule_AddObjectRef(module, _PyType_Name(type), (PyObject *)type);
}

int PyModule_SetDocString(PyObject *module, const char *doc)
{
    OWNED PyObject *text = PyUnicode_FromString(doc);
    return text ? PyObject_SetAttr(module, NAME(__doc__), text) : -1;
}

static int add_functions(PyObject *module, PyObject *module_name, PyMethodDef *defs)
{
    for (PyMethodDef *def = defs; def && def->ml_name; def++) {
        if (def->ml_flags & (METH_CLASS | METH_STATIC))
            return error_format(PyExc_ValueError, "module functions cannot set METH_CLASS or METH_STATIC");
        OWNED PyObject *function = PyCFunction_NewEx(def, module, module_name);
        if (!function || (PyModule_CheckExact(module) ? PyModule_AddObjectRef
                                                      : PyObject_SetAttrString)(module, def->ml_name, function) < 0)
            return -1;
    }
    return 0;
}

int PyModule_AddFunctions(PyObject *module, PyMethodDef *defs)
{
    OWNED PyObject *name = PyModule_GetNameObject(module);
    return name ? add_functions(module, name, defs) : -1;
}

/* Making. */

PyObject *PyModule_New(const char *text)
{
    OWNED PyObject *name = PyUnicode_FromString(text);
    return name ? PyModule_NewObject(name) : NULL;
}

static int apply_def(PyObject *module, PyObject *name, PyModuleDef *def)
{
    if (PyModule_Check(module))
        ((module_object *)module)->def = def;
    return add_functions(module, name, def->m_methods) < 0 ||
                   (def->m_doc && PyModule_SetDocString(module, def->m_doc) < 0)
               ? -1
               : 0;
}

static int make_state(PyObject *module, PyModuleDef *def)
{
    module_object *self = (module_object *)module;
    if (def->m_size < 0 || self->state || (self->state = PyMem_Calloc(1, def->m_size)))
        return 0;
    PyErr_NoMemory();
    return -1;
}

static int check_api_version(const char *name, int version)
{
    if (version == PYTHON_API_VERSION || version == PYTHON_ABI_VERSION)
        return 0;
    return PyErr_WarnFormat(PyExc_RuntimeWarning, 1,
                            "Python C API version mismatch for module %.100s: This Python has API version %d, module "
                            "%.100s has version %d.",
                            name, PYTHON_API_VERSION, name, version);
}

PyObject *PyModule_Create2(PyModuleDef *def, int api_version)
{
    const char *text = def->m_name, *dot = module_name_being_loaded ? strrchr(module_name_being_loaded, '.') : NULL;
    PyModuleDef_Init(def);
    if (check_api_version(text, api_version) < 0)
        return NULL;
    if (def->m_slots)
        return PyErr_Format(PyExc_SystemError, "module %s: PyModule_Create is incompatible with m_slots", text);
    if (dot && strcmp(dot + 1, text) == 0) {
        text = module_name_being_loaded;
        module_name_being_loaded = NULL;
    }
    OWNED PyObject *name = PyUnicode_FromString(text);
    OWNED PyObject *module = name ? PyModule_NewObject(name) : NULL;
    return !module || (def->m_size > 0 && make_state(module, def) < 0) || apply_def(module, name, def) < 0
               ? NULL
               : ref_take(&module);
}

/* Checks that a slot's claim to have failed agrees with the error indicator. */
static int check_outcome(bool failed, const char *stage, const char *name)
{
    if (failed && !error_occurred())
        PyErr_Format(PyExc_SystemError, "%s of module %s failed without setting an exception", stage, name);
    else if (!failed && error_occurred())
        _PyErr_FormatFromCause(PyExc_SystemError, "%s of module %s raised unreported exception", stage, name);
    return error_occurred() ? -1 : 0;
}

PyObject *PyModule_FromDefAndSpec2(PyModuleDef *def, PyObject *spec, int api_version)
{
    static const char *const labels[] = {[Py_mod_create] = "multiple create slots",
                                         [Py_mod_multiple_interpreters] = "more than one 'multiple interpreters' slots",
                                         [Py_mod_gil] = "more than one 'gil' slot"};
    PyModuleDef_Init(def);
    OWNED PyObject *name = PyObject_GetAttr(spec, NAME(name));
    const char *text = name ? PyUnicode_AsUTF8(name) : NULL;
    if (!text || check_api_version(text, api_version) < 0)
        return NULL;
    if (def->m_size < 0)
        return PyErr_Format(PyExc_SystemError, "module %s: m_size may not be negative for multi-phase initialization",
                            text);
    const PyModuleDef_Slot *seen[COUNT_OF(labels)] = {0};
    for (const PyModuleDef_Slot *slot = def->m_slots; slot && slot->slot; slot++) {
        if ((size_t)slot->slot >= COUNT_OF(labels))
            return PyErr_Format(PyExc_SystemError, "module %s uses unknown slot ID %i", text, slot->slot);
        if (seen[slot->slot] && labels[slot->slot])
            return PyErr_Format(PyExc_SystemError, "module %s has %s", text, labels[slot->slot]);
        seen[slot->slot] = slot;
    }
    PyObject *(*create)(PyObject *, PyModuleDef *) = seen[Py_mod_create] ? seen[Py_mod_create]->value : NULL;
    OWNED PyObject *module = create ? create(spec, def) : PyModule_NewObject(name);
    if (check_outcome(!module, "creation", text) < 0)
        return NULL;
    if (!PyModule_Check(module) && (def->m_size > 0 || def->m_traverse || def->m_clear || def->m_free))
        return PyErr_Format(PyExc_SystemError, "module %s is not a module object, but requests module state", text);
    if (!PyModule_Check(module) && seen[Py_mod_exec])
        return PyErr_Format(PyExc_SystemError,
                            "module %s specifies execution slots, but did not create a ModuleType instance", text);
    return apply_def(module, name, def) < 0 ? NULL : ref_take(&module);
}

int PyModule_ExecDef(PyObject *module, PyModuleDef *def)
{
    OWNED PyObject *name = PyModule_GetNameObject(module);
    const char *text = name ? PyUnicode_AsUTF8(name) : NULL;
    if (!text || make_state(module, def) < 0)
        return -1;
    for (const PyModuleDef_Slot *slot = def->m_slots; slot && slot->slot; slot++) {
        if (slot->slot < 0 || slot->slot > Py_mod_gil)
            return error_format(PyExc_SystemError, "module %s initialized with unknown slot %i", text, slot->slot);
        if (slot->slot == Py_mod_exec && check_outcome(((inquiry)slot->value)(module) != 0, "execution", text) < 0)
            return -1;
    }
    return 0;
}
