/* modules/marshal.c: the marshal module. */
#include "runtime/marshal/marshal.h"

#include "modules/define.h"

#define marshal_dumps_signature(PARAM, MARK) \
    PARAM(object, value) PARAM(int, version, version, Py_MARSHAL_VERSION) MARK(/) MARK(*) PARAM(truth, allow_code, True)
BUILTIN_FUNCTION(marshal, dumps, "Return the bytes that stand for a value.")
{
    return marshal_dumps(args.value, args.version, args.allow_code);
}

#define marshal_dump_signature(PARAM, MARK) \
    PARAM(object, value)                    \
    PARAM(object, file) PARAM(int, version, version, Py_MARSHAL_VERSION) MARK(/) MARK(*) PARAM(truth, allow_code, True)
BUILTIN_FUNCTION(marshal, dump, "Write a value to a binary file.")
{
    OWNED PyObject *bytes = marshal_dumps(args.value, args.version, args.allow_code);
    return bytes ? PyObject_CallMethodOneArg(args.file, NAME(write), bytes) : NULL;
}

#define marshal_loads_signature(PARAM, MARK) PARAM(buffer, bytes) MARK(/) MARK(*) PARAM(truth, allow_code, True)
BUILTIN_FUNCTION(marshal, loads, "Return the value that some bytes start with.")
{
    return marshal_loads(args.bytes.buf, args.bytes.len, args.allow_code);
}

#define marshal_load_signature(PARAM, MARK) PARAM(object, file) MARK(/) MARK(*) PARAM(truth, allow_code, True)
BUILTIN_FUNCTION(marshal, load, "Read one value from a binary file.")
{
    OWNED PyObject *nothing = PyObject_CallMethod(args.file, "read", "i", 0);
    if (nothing && !PyBytes_Check(nothing))
        return PyErr_Format(PyExc_TypeError, "file.read() returned not bytes but %T", nothing);
    return nothing ? marshal_load(args.file, args.allow_code) : NULL;
}

static int marshal_exec(PyObject *module) { return PyModule_AddIntConstant(module, "version", Py_MARSHAL_VERSION); }

static PyMethodDef functions[] = {BUILTIN_ROW(marshal, dump),
                                  BUILTIN_ROW(marshal, dumps),
                                  BUILTIN_ROW(marshal, load),
                                  BUILTIN_ROW(marshal, loads),
                                  {0}};

DEFINE_MODULE(marshal, "Convert built-in values and code objects to and from bytes.", functions, marshal_exec);
