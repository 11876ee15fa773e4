/* runtime/record.c: struct sequence types from a string of field names, and their instances from a format. */
#include "runtime/runtime.h"

PyTypeObject *record_type(const char *name, const char *fields, int hidden, const char *doc)
{
    enum { MOST_FIELDS = 31 };
    PyStructSequence_Field rows[MOST_FIELDS + 1] = {0};
    char *names = strdup(fields); /* the type's members point into it for ever */
    if (!names)
        return (PyTypeObject *)PyErr_NoMemory();
    int count = 0;
    for (char *field; (field = strsep(&names, " ")); count++) {
        assert(count < MOST_FIELDS);
        rows[count].name = strcmp(field, "_") ? field : PyStructSequence_UnnamedField;
    }
    return PyStructSequence_NewType(&(PyStructSequence_Desc){name, doc, rows, count - hidden});
}

int record_add_type(PyObject *module, PyTypeObject **type, const char *name, const char *fields, int hidden,
                    const char *doc)
{
    if (!*type && !(*type = record_type(name, fields, hidden, doc)))
        return -1;
    return PyModule_AddType(module, *type);
}

PyObject *record_new(PyTypeObject *type, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    OWNED PyObject *items = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *record = items && type ? PyStructSequence_New(type) : NULL;
    for (Py_ssize_t i = 0; record && i < PyTuple_GET_SIZE(items); i++)
        PyTuple_SET_ITEM(record, i, ref_take(&PyTuple_GET_ITEM(items, i)));
    return record;
}
