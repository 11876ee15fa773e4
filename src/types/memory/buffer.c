/* types/memory/buffer.c: the C API for the shapes and contents of buffers. */
#include "types/memory/buffer.h"

#include "types/exception/exception.h"

static bool is_packed(const Py_buffer *view, bool fortran)
{
    if (view->len == 0 || (!view->strides && !fortran))
        return true;
    Py_ssize_t expected = view->itemsize;
    int long_dimensions = 0;
    for (int step = 0; view->shape && step < view->ndim; step++) {
        int dimension = fortran ? step : view->ndim - 1 - step;
        if (view->shape[dimension] > 1 &&
            (view->strides ? view->strides[dimension] != expected : ++long_dimensions > 1))
            return false;
        expected *= view->shape[dimension];
    }
    return true;
}

int PyBuffer_IsContiguous(const Py_buffer *view, char order)
{
    bool any = order == 'A';
    return !view->suboffsets &&
           (((any || order == 'C') && is_packed(view, false)) || ((any || order == 'F') && is_packed(view, true)));
}

void PyBuffer_FillContiguousStrides(int ndim, Py_ssize_t *shape, Py_ssize_t *strides, int itemsize, char order)
{
    Py_ssize_t stride = itemsize;
    for (int step = 0; step < ndim; step++) {
        int dimension = order == 'F' ? step : ndim - 1 - step;
        strides[dimension] = stride;
        stride *= shape[dimension];
    }
}

void *PyBuffer_GetPointer(const Py_buffer *view, const Py_ssize_t *indices)
{
    char *address = view->buf;
    for (int dimension = 0; dimension < view->ndim; dimension++)
        address = buffer_step(view, dimension, address, indices[dimension]);
    return address;
}

Py_ssize_t PyBuffer_SizeFromFormat(const char *format)
{
    OWNED PyObject *calcsize = PyImport_ImportModuleAttrString("struct", "calcsize");
    OWNED PyObject *size = calcsize ? PyObject_CallFunction(calcsize, "s", format) : NULL;
    return size ? PyLong_AsSsize_t(size) : -1;
}

static void copy_rows(const Py_buffer *to, char *to_row, const Py_buffer *from, char *from_row, int dimension)
{
    for (Py_ssize_t at = 0; at < to->shape[dimension]; at++) {
        char *target = buffer_step(to, dimension, to_row, at), *source = buffer_step(from, dimension, from_row, at);
        if (dimension + 1 < to->ndim)
            copy_rows(to, target, from, source, dimension + 1);
        else if (to->itemsize == 1)
            *target = *source;
        else
            memcpy(target, source, to->itemsize);
    }
}

/* Copies all the items of `view` to packed memory in the given order, or from there if `inward`. */
static void transfer(const Py_buffer *view, char *memory, char order, bool inward)
{
    if (PyBuffer_IsContiguous(view, order)) {
        if (view->len)
            memmove(inward ? view->buf : memory, inward ? memory : view->buf, view->len);
        return;
    }
    Py_ssize_t packed_strides[PyBUF_MAX_NDIM], own_strides[PyBUF_MAX_NDIM];
    Py_buffer strided = *view, packed = {.buf = memory,
                                         .itemsize = view->itemsize,
                                         .ndim = view->ndim,
                                         .shape = view->shape,
                                         .strides = packed_strides};
    PyBuffer_FillContiguousStrides(view->ndim, view->shape, packed_strides, (int)view->itemsize, order);
    if (!view->strides)
        PyBuffer_FillContiguousStrides(view->ndim, view->shape, strided.strides = own_strides, (int)view->itemsize,
                                       'C');
    const Py_buffer *to = inward ? &strided : &packed, *from = inward ? &packed : &strided;
    copy_rows(to, to->buf, from, from->buf, 0);
}

int PyBuffer_ToContiguous(void *memory, const Py_buffer *view, Py_ssize_t size, char order)
{
    if (size != view->len)
        return error_format(PyExc_ValueError, "PyBuffer_ToContiguous: len != view->len");
    transfer(view, memory, order, false);
    return 0;
}

/* Overwrites the first `size` bytes' worth of items, from memory that may overlap them. */
int PyBuffer_FromContiguous(const Py_buffer *view, const void *memory, Py_ssize_t size, char order)
{
    char *staged = PyMem_Malloc(view->len);
    if (!staged)
        return PyErr_NoMemory(), -1;
    if (size < view->len)
        transfer(view, staged, order, false);
    memcpy(staged, memory, Py_MIN(size, view->len));
    transfer(view, staged, order, true);
    PyMem_Free(staged);
    return 0;
}

int buffer_copy(const Py_buffer *to, const Py_buffer *from)
{
    for (const char *order = "CF"; *order; order++) {
        if (PyBuffer_IsContiguous(to, *order) && PyBuffer_IsContiguous(from, *order)) {
            transfer(from, to->buf, *order, false);
            return 0;
        }
    }
    char *staged = PyMem_Malloc(to->len);
    if (!staged)
        return PyErr_NoMemory(), -1;
    if (from->len < to->len)
        transfer(to, staged, 'C', false);
    transfer(from, staged, 'C', false);
    transfer(to, staged, 'C', true);
    PyMem_Free(staged);
    return 0;
}

int PyObject_CopyData(PyObject *target, PyObject *source)
{
    if (!PyObject_CheckBuffer(target) || !PyObject_CheckBuffer(source))
        return error_format(PyExc_TypeError, "both destination and source must be bytes-like objects");
    Py_buffer to __attribute__((cleanup(PyBuffer_Release))) = {0},
                 from __attribute__((cleanup(PyBuffer_Release))) = {0};
    if (PyObject_GetBuffer(target, &to, PyBUF_FULL) < 0 || PyObject_GetBuffer(source, &from, PyBUF_FULL_RO) < 0)
        return -1;
    if (to.len < from.len)
        return error_format(PyExc_BufferError, "destination is too small to receive data from source");
    return buffer_copy(&to, &from);
}
