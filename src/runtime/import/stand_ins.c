/* runtime/import/stand_ins.c: puts native functions into a library module that has just been imported. */
#include "runtime/import/stand_ins.h"

LINKER_LIST_DECLARE(krait_stand_ins);

static int replace_functions(PyObject *globals, PyMethodDef *functions)
{
    for (PyMethodDef *each = functions; each->ml_name; each++) {
        PyObject *original = PyDict_GetItemString(globals, each->ml_name);
        if (!original || !PyFunction_Check(original))
            continue;
        OWNED PyObject *stand_in = PyCFunction_NewEx(each, original, PyFunction_GET_MODULE(original));
        if (!stand_in || PyDict_SetItemString(globals, each->ml_name, stand_in) < 0)
            return -1;
    }
    return 0;
}

int stand_ins_install(PyObject *name, PyObject *module)
{
    for (const void *const *entry = LINKER_LIST_BEGIN(krait_stand_ins); entry < LINKER_LIST_END(krait_stand_ins);
         entry++) {
        const stand_in_list *list = *entry;
        if (PyUnicode_EqualToUTF8(name, list->module) && PyModule_Check(module) &&
            replace_functions(PyModule_GetDict(module), list->functions) < 0)
            return -1;
    }
    return 0;
}
