/* modules/define.h: short ways to define a native module and its constants. */
#pragma once

#include "model/signature.h"

/* A module with a table of functions and an `int exec(PyObject *module)` that adds the rest; either may be NULL. */
#define DEFINE_MODULE(name, doc, functions, exec)                                                 \
    static PyObject *init_module_##name(void)                                                     \
    {                                                                                             \
        static int (*const run)(PyObject *) = exec;                                               \
        static PyModuleDef_Slot slots[2];                                                         \
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, #name, doc, 0, functions, slots}; \
        slots[0] = (PyModuleDef_Slot){run ? Py_mod_exec : 0, run};                                \
        return PyModuleDef_Init(&definition);                                                     \
    }                                                                                             \
    LINKER_LIST_ADD(krait_native_modules, name##_module, (&(const native_module){#name, init_module_##name}))

typedef struct {
    const char *name;
    long value;
} int_constant;

/* A row for a constant that Python and C call by the same name. */
// clang-format off
#define CONSTANT(name) {#name, name}
// clang-format on

static inline int dict_add_constants(PyObject *dict, const int_constant *constants, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        OWNED PyObject *value = PyLong_FromLong(constants[i].value);
        if (!value || PyDict_SetItemString(dict, constants[i].name, value) < 0)
            return -1;
    }
    return 0;
}
#define module_add_constants(module, table) dict_add_constants(PyModule_GetDict(module), table, COUNT_OF(table))

/* Gives a type that is ready more methods than its own table has. */
static inline int type_add_methods(PyTypeObject *type, PyMethodDef *rows)
{
    for (; rows->ml_name; rows++) {
        OWNED PyObject *method = PyDescr_NewMethod(type, rows);
        if (!method || PyDict_SetItemString(type->tp_dict, rows->ml_name, method) < 0)
            return -1;
    }
    PyType_Modified(type);
    return 0;
}

/* A second name for a builtin. */
// clang-format off
#define BUILTIN_ALIAS(alias, owner, name) \
    {#alias, (PyCFunction)(void (*)(void))builtin_##owner##_##name##_entry, builtin_##owner##_##name##_flags, builtin_##owner##_##name##_doc}
// clang-format on
