/* runtime/marshal/bytecode.c: bytecode without its cache entries, which are zeros and take most of its room. */
#include "base/opcodes.h"
#include "runtime/marshal/marshal.h"

PyObject *marshal_pack_bytecode(PyObject *bytecode)
{
    const uint8_t *in = (const uint8_t *)PyBytes_AS_STRING(bytecode), *end = in + PyBytes_GET_SIZE(bytecode);
    OWNED PyObject *packed = PyBytes_FromStringAndSize(NULL, end - in);
    if (!packed)
        return NULL;
    Py_ssize_t size = 0;
    for (int caches = 0; in < end; in += 2) {
        if (caches && (in[0] || in[1]))
            return Py_None;
        if (!caches) {
            memcpy(PyBytes_AS_STRING(packed) + size, in, 2);
            size += 2;
        }
        caches = caches ? caches - 1 : opcode_table[in[0]].caches;
        if (caches && in + 2 == end)
            return Py_None;
    }
    return _PyBytes_Resize(&packed, size) < 0 ? NULL : ref_take(&packed);
}

PyObject *marshal_unpack_bytecode(const uint8_t *packed, Py_ssize_t count)
{
    Py_ssize_t units = count;
    for (Py_ssize_t i = 0; i < count; i++)
        units += opcode_table[packed[2 * i]].caches;
    PyObject *bytecode = PyBytes_FromStringAndSize(NULL, 2 * units);
    char *out = bytecode ? memset(PyBytes_AS_STRING(bytecode), 0, 2 * units) : NULL;
    for (Py_ssize_t i = 0; out && i < count; i++) {
        memcpy(out, &packed[2 * i], 2);
        out += 2 + 2 * opcode_table[packed[2 * i]].caches;
    }
    return bytecode;
}
