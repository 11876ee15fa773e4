/* compiler/constants.c: keeps one copy of each constant in a compilation.
 *
 * Equality will not do, since 0, 0.0, -0.0 and False are equal. Two constants merge when they have the same type and
 * bits, or are containers of identical (already merged) items.
 */
#include "compiler/job.h"

struct constant_slot {
    PyObject *value;
    size_t hash;
};

static size_t mix(size_t hash, size_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 32;
}

/* Returns the bytes that stand for a value whose items are merged; the length is 0 if it has no such form. */
static const void *value_bits(PyObject *value, size_t *length)
{
    if (PyTuple_CheckExact(value))
        return *length = PyTuple_GET_SIZE(value) * sizeof(PyObject *), &PyTuple_GET_ITEM(value, 0);
    if (PySlice_Check(value))
        return *length = 3 * sizeof(PyObject *), &((PySliceObject *)value)->start;
    if (PyFloat_CheckExact(value))
        return *length = sizeof(double), &((PyFloatObject *)value)->ob_fval;
    if (PyComplex_CheckExact(value))
        return *length = sizeof(Py_complex), &((PyComplexObject *)value)->cval;
    return *length = 0, NULL;
}

static size_t value_hash(job *job, PyObject *value)
{
    size_t length, hash = 0, word;
    const char *bits = value_bits(value, &length);
    if (!bits) {
        Py_hash_t own = PyObject_Hash(value);
        if (own == -1)
            job_fail(job);
        return mix(0, own);
    }
    for (size_t at = 0; at < length; at += sizeof word) {
        memcpy(&word, bits + at, sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

static PyObject *set_items(job *job, PyObject *set) { return job_keep(job, PySequence_Tuple(set)); }

static bool same_members(job *job, PyObject *left, PyObject *right)
{
    left = set_items(job, left), right = set_items(job, right);
    table members = {0};
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(left); i++)
        table_add(job, &job->memory, &members, PyTuple_GET_ITEM(left, i));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(right); i++)
        if (table_find(&members, PyTuple_GET_ITEM(right, i)) < 0)
            return false;
    return PyTuple_GET_SIZE(left) == PyTuple_GET_SIZE(right);
}

static bool same_value(job *job, PyObject *left, PyObject *right)
{
    if (left == right)
        return true;
    if (Py_TYPE(left) != Py_TYPE(right))
        return false;
    if (PyFrozenSet_CheckExact(left))
        return same_members(job, left, right);
    size_t left_length, right_length;
    const void *left_bits = value_bits(left, &left_length), *right_bits = value_bits(right, &right_length);
    if (left_bits)
        return left_length == right_length && memcmp(left_bits, right_bits, left_length) == 0;
    return job_check(job, PyObject_RichCompareBool(left, right, Py_EQ));
}

/* Returns a tuple of the merged items, which is the same tuple if they all are merged already. */
static PyObject *merge_items(job *job, PyObject *tuple)
{
    job_check_stack(job);
    PyObject *merged = tuple;
    Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = job_constant(job, PyTuple_GET_ITEM(tuple, i));
        if (item == PyTuple_GET_ITEM(tuple, i))
            continue;
        if (merged == tuple)
            merged = job_tuple(job, &PyTuple_GET_ITEM(tuple, 0), count);
        Py_SETREF(PyTuple_GET_ITEM(merged, i), Py_NewRef(item));
    }
    return merged;
}

static PyObject *with_merged_items(job *job, PyObject *value)
{
    if (PyTuple_CheckExact(value))
        return merge_items(job, value);
    if (PyFrozenSet_CheckExact(value)) {
        PyObject *items = set_items(job, value), *merged = merge_items(job, items);
        return merged == items ? value : job_keep(job, PyFrozenSet_New(merged));
    }
    return value;
}

static void grow_slots(job *job)
{
    size_t capacity = job->constant_capacity ? 4 * job->constant_capacity : 32;
    struct constant_slot *slots = JOB_ZEROED(job, memory, struct constant_slot, capacity);
    for (size_t i = 0; i < job->constant_capacity; i++) {
        if (!job->constants[i].value)
            continue;
        size_t at = job->constants[i].hash;
        while (slots[at & (capacity - 1)].value)
            at++;
        slots[at & (capacity - 1)] = job->constants[i];
    }
    job->constants = slots;
    job->constant_capacity = capacity;
}

static bool is_nan(PyObject *value)
{
    if (PyComplex_CheckExact(value))
        return isnan(PyComplex_RealAsDouble(value)) || isnan(PyComplex_ImagAsDouble(value));
    return PyFloat_CheckExact(value) && isnan(PyFloat_AS_DOUBLE(value));
}

PyObject *job_constant(job *job, PyObject *value)
{
    /* Containers tell one NaN from another by identity, so NaNs stay apart. */
    if (value == Py_None || value == Py_Ellipsis || PyBool_Check(value) || PyCode_Check(value) || is_nan(value))
        return value;
    value = with_merged_items(job, value);
    if (2 * job->constant_count >= job->constant_capacity)
        grow_slots(job);
    size_t hash = value_hash(job, value);
    for (size_t at = hash;; at++) {
        struct constant_slot *slot = &job->constants[at & (job->constant_capacity - 1)];
        if (!slot->value) {
            *slot = (struct constant_slot){value, hash};
            job->constant_count++;
            return value;
        }
        if (slot->hash == hash && same_value(job, slot->value, value))
            return slot->value;
    }
}
