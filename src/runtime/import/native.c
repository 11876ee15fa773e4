/* runtime/import/native.c: loads modules written in C, whether linked in or in a shared library.
 *
 * An init function returns a definition (multi-phase) or a finished module (single-phase). A single-phase module
 * with global state is initialised only once, in the main interpreter: importing it again gives a copy of its first
 * dict. The exceptions are sys and builtins, which are initialised once in each interpreter.
 */
#include "runtime/import/import.h"

#include "types/module.h"
#include "types/str/str.h"

#include <dlfcn.h>
#include <malloc.h>

typedef PyObject *(*module_init)(void);

LINKER_LIST_DECLARE(krait_native_modules);

int extension_dlopen_flags = RTLD_NOW;

static VECTOR(native_module) registered;
static VECTOR(PyModuleDef *) initialised_once;
static PyObject *first_dicts[2]; /* of sys and builtins, in place of m_copy */
static PyObject *state_modules;  /* for PyState_FindModule, by m_index */
PER_INTERPRETER(first_dicts, first_dicts);
PER_INTERPRETER(state_modules, state_modules);

static void register_linked_modules(void)
{
    if (registered.count)
        return;
    for (const void *const *entry = LINKER_LIST_BEGIN(krait_native_modules);
         entry < LINKER_LIST_END(krait_native_modules); entry++) {
        if (!vector_push(&registered, *(const native_module *)*entry)) {
            fputs("Fatal Python error: out of memory\n", stderr);
            exit(1);
        }
    }
}

int PyImport_AppendInittab(const char *name, module_init init)
{
    register_linked_modules();
    runtime.loaded_extension = true;
    VECTOR_EACH(module, &registered) {
        if (module->init == init && strcmp(module->name, name) == 0) /* from an earlier start */
            return 0;
    }
    return vector_push(&registered, (native_module){name, init}) ? 0 : -1;
}

int PyImport_ExtendInittab(struct _inittab *table)
{
    for (; table->name; table++) {
        if (PyImport_AppendInittab(table->name, table->initfunc) < 0)
            return -1;
    }
    return 0;
}

static module_init find_init(PyObject *name)
{
    register_linked_modules();
    const char *text = PyUnicode_IS_ASCII(name) ? PyUnicode_DATA(name) : NULL;
    VECTOR_EACH(module, &registered) {
        if ((!text || *text == *module->name) && PyUnicode_EqualToUTF8(name, module->name))
            return module->init;
    }
    return NULL;
}

bool native_module_exists(PyObject *name) { return find_init(name); }

PyObject *native_module_names(void)
{
    register_linked_modules();
    OWNED PyObject *names = PyList_New(0);
    VECTOR_EACH(module, &registered) {
        OWNED PyObject *name = names ? PyUnicode_InternFromString(module->name) : NULL;
        if (!name || PyList_Append(names, name) < 0)
            return NULL;
    }
    return PyList_Sort(names) < 0 ? NULL : PyList_AsTuple(names);
}

PyObject *PyState_FindModule(PyModuleDef *definition)
{
    Py_ssize_t index = definition->m_base.m_index;
    if (definition->m_slots || !state_modules || index == 0 || index >= PyList_GET_SIZE(state_modules))
        return NULL;
    PyObject *module = PyList_GET_ITEM(state_modules, index);
    return module == Py_None ? NULL : module;
}

int PyState_AddModule(PyObject *module, PyModuleDef *definition)
{
    if (definition->m_slots) {
        PyErr_SetString(PyExc_SystemError, "PyState_AddModule called on module with slots");
        return -1;
    }
    if (!PyModuleDef_Init(definition) || (!state_modules && !(state_modules = PyList_New(0))))
        return -1;
    while (PyList_GET_SIZE(state_modules) <= definition->m_base.m_index) {
        if (PyList_Append(state_modules, Py_None) < 0)
            return -1;
    }
    return PyList_SetItem(state_modules, definition->m_base.m_index, Py_NewRef(module));
}

int PyState_RemoveModule(PyModuleDef *definition) { return PyState_AddModule(Py_None, definition); }

void native_modules_forget(void) { Py_CLEAR(state_modules); }

void native_modules_release(void)
{
    Py_CLEAR(first_dicts[0]);
    Py_CLEAR(first_dicts[1]);
    if (!interpreter_is_main()) {
        native_modules_forget();
        return;
    }
    VECTOR_EACH(definition, &initialised_once)
        Py_CLEAR((*definition)->m_base.m_copy);
}

/* Where the first dict of sys or builtins is kept. NULL for any other module. */
static PyObject **own_first_dict(PyObject *name)
{
    return str_equal(name, NAME(sys)) ? &first_dicts[0] : str_equal(name, NAME(builtins)) ? &first_dicts[1] : NULL;
}

static PyModuleDef *find_initialised(module_init init)
{
    VECTOR_EACH(known, &initialised_once) {
        if ((*known)->m_base.m_init == init)
            return *known;
    }
    return NULL;
}

static int finish_single_phase(PyObject *module, PyObject *name, PyObject *path, module_init init)
{
    PyModuleDef *definition = PyModule_Check(module) ? PyModule_GetDef(module) : NULL;
    if (!definition) {
        PyErr_Format(PyExc_SystemError, "initialization of %U did not return an extension module", name);
        return -1;
    }
    if ((path && PyModule_AddObjectRef(module, "__file__", path) < 0) || PyState_AddModule(module, definition) < 0)
        return -1;
    definition->m_base.m_init = init;
    PyObject **first_dict = (path ? NULL : own_first_dict(name)) ?: &definition->m_base.m_copy;
    if (definition->m_size == -1 && !*first_dict && !(*first_dict = PyDict_Copy(PyModule_GetDict(module))))
        return -1;
    return find_initialised(init) || vector_push(&initialised_once, definition) ? 0 : (PyErr_NoMemory(), -1);
}

/* Returns a definition (borrowed) or a module. */
static PyObject *run_init(module_init init, PyObject *name, PyObject *path)
{
    const char *outer_name = module_name_being_loaded;
    module_name_being_loaded = PyUnicode_AsUTF8(name);
    PyObject *made = module_name_being_loaded ? init() : NULL;
    module_name_being_loaded = outer_name;
    if (!made)
        return error_occurred()
                   ? NULL
                   : PyErr_Format(PyExc_SystemError, "initialization of %U failed without raising an exception", name);
    if (error_occurred())
        return _PyErr_FormatFromCause(PyExc_SystemError, "initialization of %U raised unreported exception", name);
    if (!Py_TYPE(made))
        return PyErr_Format(PyExc_SystemError, "init function of %U returned uninitialized object", name);
    if (PyObject_TypeCheck(made, &PyModuleDef_Type))
        return made;
    OWNED PyObject *module = made;
    return finish_single_phase(module, name, path, init) < 0 ? NULL : ref_take(&module);
}

static PyObject *run_init_in_main_interpreter(module_init init, PyObject *name, PyObject *path)
{
    PyThreadState *previous = interpreter_enter(&main_interpreter);
    PyObject *made = run_init(init, name, path);
    interpreter_leave(previous);
    return made;
}

static PyObject *refuse_in_subinterpreter(PyObject *name)
{
    return PyErr_Format(PyExc_ImportError, "module %U does not support loading in subinterpreters", name);
}

static PyObject *create_multi_phase(PyModuleDef *definition, PyObject *name, PyObject *spec)
{
    for (const PyModuleDef_Slot *slot = definition->m_slots; slot && slot->slot; slot++) {
        if (slot->slot == Py_mod_multiple_interpreters && slot->value == Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED &&
            current_interpreter->settings.check_multi_interp_extensions)
            return refuse_in_subinterpreter(name);
    }
    return PyModule_FromDefAndSpec(definition, spec);
}

static PyObject *copy_single_phase(PyModuleDef *definition, PyObject *name, PyObject *first_dict)
{
    OWNED PyObject *module = Py_XNewRef(PyImport_AddModuleObject(name));
    if (!module || PyDict_Update(PyModule_GetDict(module), first_dict) < 0 || PyState_AddModule(module, definition) < 0)
        return NULL;
    return ref_take(&module);
}

static PyObject *create(module_init init, PyObject *name, PyObject *path, PyObject *spec)
{
    PyObject **own_dict = path ? NULL : own_first_dict(name);
    PyModuleDef *known = find_initialised(init);
    if (!interpreter_is_main() && !own_dict) {
        /* Only running it tells whether it is single-phase, and what such a one keeps must outlast this interpreter. */
        OWNED PyObject *made = known ? Py_None : run_init_in_main_interpreter(init, name, path);
        if (!made || PyObject_TypeCheck(made, &PyModuleDef_Type))
            return made ? create_multi_phase((PyModuleDef *)ref_take(&made), name, spec) : NULL;
        if (current_interpreter->settings.check_multi_interp_extensions)
            return refuse_in_subinterpreter(name);
        known = find_initialised(init);
    }
    PyObject *first_dict = own_dict ? *own_dict : known ? known->m_base.m_copy : NULL;
    if (first_dict)
        return copy_single_phase(known, name, first_dict);
    OWNED PyObject *made = run_init(init, name, path);
    if (made && PyObject_TypeCheck(made, &PyModuleDef_Type))
        return create_multi_phase((PyModuleDef *)ref_take(&made), name, spec);
    return !made || PyDict_SetItem(runtime.modules, name, made) < 0 ? NULL : ref_take(&made);
}

static PyObject *text_attribute(PyObject *spec, PyObject *attribute)
{
    OWNED PyObject *text = PyObject_GetAttr(spec, attribute);
    if (text && !PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "%U must be string, not %.200s", attribute, Py_TYPE(text)->tp_name);
    return ref_take(&text);
}

PyObject *native_module_create(PyObject *spec)
{
    OWNED PyObject *name = text_attribute(spec, NAME(name));
    module_init init = name ? find_init(name) : NULL;
    return init ? create(init, name, NULL, spec) : name ? Py_None : NULL;
}

int native_module_execute(PyObject *module)
{
    PyModuleDef *definition = PyModule_Check(module) ? PyModule_GetDef(module) : NULL;
    return !definition || PyModule_GetState(module) ? 0 : PyModule_ExecDef(module, definition);
}

PyObject *native_module_import(PyObject *name)
{
    PyObject *existing = PyDict_GetItem(runtime.modules, name);
    if (existing)
        return Py_NewRef(existing);
    module_init init = find_init(name);
    if (!init)
        return PyErr_Format(PyExc_ModuleNotFoundError, "No module named %R", name);
    /* Any object with a name will do as the spec. */
    OWNED PyObject *spec = PyModule_NewObject(name);
    if (!spec || PyModule_AddObjectRef(spec, "name", name) < 0)
        return NULL;
    OWNED PyObject *module = create(init, name, NULL, spec);
    if (!module || PyDict_SetItem(runtime.modules, name, module) < 0 || native_module_execute(module) < 0)
        return NULL;
    return ref_take(&module);
}

/* PyInit_name, or PyInitU_ and the Punycode of a name that is not ASCII. */
static PyObject *init_symbol(PyObject *name)
{
    Py_ssize_t length = PyUnicode_GET_LENGTH(name);
    OWNED PyObject *last = PyUnicode_Substring(name, PyUnicode_FindChar(name, '.', 0, length, -1) + 1, length);
    OWNED PyObject *encoded =
        last ? PyUnicode_AsEncodedString(last, PyUnicode_IS_ASCII(last) ? "ascii" : "punycode", NULL) : NULL;
    PyObject *symbol =
        encoded ? PyBytes_FromFormat("PyInit%s_%s", PyUnicode_IS_ASCII(last) ? "" : "U", PyBytes_AS_STRING(encoded))
                : NULL;
    for (char *dash = symbol ? PyBytes_AS_STRING(symbol) : NULL; dash && (dash = strchr(dash, '-'));)
        *dash = '_';
    return symbol;
}

static PyObject *describe_failure(const char *reason)
{
    OWNED PyObject *text = PyUnicode_DecodeFSDefault(reason);
    if (!text || !(strstr(reason, "undefined symbol: Py") || strstr(reason, "undefined symbol: _Py")))
        return ref_take(&text);
    return PyUnicode_FromFormat("%U (the module was built for another version of Python than 3.14, or needs a part of "
                                "CPython's C API that Krait lacks)",
                                text);
}

PyObject *extension_module_create(PyObject *spec)
{
    OWNED PyObject *name = text_attribute(spec, NAME(name));
    OWNED PyObject *path = name ? text_attribute(spec, NAME(origin)) : NULL;
    OWNED PyObject *symbol = path ? init_symbol(name) : NULL;
    OWNED PyObject *file = NULL;
    if (symbol && (PyUnicode_Contains(name, str_latin1(0)) || PyUnicode_Contains(path, str_latin1(0))))
        return PyErr_Format(PyExc_ValueError, "embedded null character");
    if (!symbol || !PyUnicode_FSConverter(path, &file) ||
        AUDIT("import", "OOOOO", name, path, Py_None, Py_None, Py_None) < 0)
        return NULL;
    if (!strchr(PyBytes_AS_STRING(file), '/')) {
        Py_SETREF(file, PyBytes_FromFormat("./%s", PyBytes_AS_STRING(file)));
        if (!file)
            return NULL;
    }
    void *library = dlopen(PyBytes_AS_STRING(file), extension_dlopen_flags);
    module_init init = library ? (module_init)dlsym(library, PyBytes_AS_STRING(symbol)) : NULL;
    if (!init) {
        OWNED PyObject *message =
            library ? PyUnicode_FromFormat("dynamic module does not define module export function (%s)",
                                           PyBytes_AS_STRING(symbol))
                    : describe_failure(dlerror());
        return message ? PyErr_SetImportError(message, name, path) : NULL;
    }
    /* Extensions build trees out of small blocks from malloc. Its fast bins hand those out again in scattered order,
     * which makes each new tree slower to walk: by a third, with lxml. */
    mallopt(M_MXFAST, 0);
    runtime.loaded_extension = true;
    return create(init, name, path, spec);
}
