/* modules/random.c: the _random module, which is Matsumoto and Nishimura's Mersenne Twister, MT19937. */
#include "base/random.h"
#include "model/signature.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/int/int.h"

enum { STATE_WORDS = 624, MIDDLE = 397 };

typedef struct {
    PyObject_HEAD
    int used; /* words of the state that have been given out */
    uint32_t state[STATE_WORDS];
} generator;

ALWAYS_INLINE uint32_t twist(uint32_t word, uint32_t next, uint32_t distant)
{
    uint32_t joined = (word & 0x80000000u) | (next & 0x7fffffffu);
    return distant ^ joined >> 1 ^ (-(joined & 1) & 0x9908b0dfu);
}

/* The loops are split so that nothing wraps around inside them, and they vectorise. */
NOINLINE static void refill(generator *self)
{
    uint32_t *state = self->state;
    for (int at = 0; at < STATE_WORDS - MIDDLE; at++)
        state[at] = twist(state[at], state[at + 1], state[at + MIDDLE]);
    for (int at = STATE_WORDS - MIDDLE; at < STATE_WORDS - 1; at++)
        state[at] = twist(state[at], state[at + 1], state[at + MIDDLE - STATE_WORDS]);
    state[STATE_WORDS - 1] = twist(state[STATE_WORDS - 1], state[0], state[MIDDLE - 1]);
    self->used = 0;
}

ALWAYS_INLINE uint32_t draw(PyObject *object)
{
    generator *self = (generator *)object;
    if (UNLIKELY(self->used >= STATE_WORDS))
        refill(self);
    uint32_t word = self->state[self->used++];
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680u;
    word ^= word << 15 & 0xefc60000u;
    return word ^ word >> 18;
}

ALWAYS_INLINE uint32_t spread(uint32_t word, uint32_t multiplier) { return (word ^ word >> 30) * multiplier; }

static void seed_with_words(generator *self, const uint32_t *key, size_t count)
{
    uint32_t *state = self->state;
    state[0] = 19650218;
    for (int at = 1; at < STATE_WORDS; at++)
        state[at] = spread(state[at - 1], 1812433253) + at;
    size_t keyed = Py_MAX(count, STATE_WORDS);
    for (size_t step = 0, at = 1, next = 0; step < keyed + STATE_WORDS - 1; step++) {
        if (step < keyed)
            state[at] = (state[at] ^ spread(state[at - 1], 1664525)) + key[next] + (uint32_t)next;
        else
            state[at] = (state[at] ^ spread(state[at - 1], 1566083941)) - (uint32_t)at;
        next = next + 1 == count ? 0 : next + 1;
        if (++at == STATE_WORDS) {
            state[0] = state[STATE_WORDS - 1];
            at = 1;
        }
    }
    state[0] = 0x80000000u;
    self->used = STATE_WORDS;
}

static int seed(PyObject *self, PyObject *value)
{
    if (value == Py_None) {
        uint32_t key[STATE_WORDS];
        if (os_random(key, sizeof key) < 0)
            return PyErr_SetFromErrno(PyExc_OSError), -1;
        seed_with_words((generator *)self, key, STATE_WORDS);
        return 0;
    }
    Py_hash_t hash = PyLong_Check(value) ? 0 : PyObject_Hash(value);
    OWNED PyObject *number = hash == -1 ? NULL : PyLong_Check(value) ? int_absolute(value) : PyLong_FromSize_t(hash);
    if (!number)
        return -1;
    size_t count = Py_MAX((_PyLong_NumBits(number) + 31) / 32, 1);
    uint32_t *key = PyMem_New(uint32_t, count);
    if (!key)
        return PyErr_NoMemory(), -1;
    _PyLong_AsByteArray((PyLongObject *)number, (unsigned char *)key, count * sizeof *key, true, false, false);
    seed_with_words((generator *)self, key, count);
    PyMem_Free(key);
    return 0;
}

#define Random_init_signature(PARAM, MARK) PARAM(object, seed, None) MARK(/)
BUILTIN_INIT(Random, "A generator of pseudo-random numbers with a state of its own.") { return seed(self, args.seed); }

#define Random_seed_signature(PARAM, MARK) PARAM(object, n, None) MARK(/)
BUILTIN_METHOD(Random, seed, "Start again from an int, an object's hash, or the system's randomness.")
{
    return seed(self, args.n) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(Random, random, "Return a float from 0 up to 1.")
{
    int64_t high = draw(self) >> 5;
    return float_new((high << 26 | draw(self) >> 6) * 0x1p-53);
}

static PyObject *draw_many_bits(PyObject *self, uint64_t bits)
{
    size_t count = (bits - 1) / 32 + 1;
    uint32_t *words = PyMem_New(uint32_t, count);
    if (!words)
        return PyErr_NoMemory();
    for (size_t at = 0; at < count; at++)
        words[at] = draw(self);
    words[count - 1] >>= -bits % 32;
    PyObject *result = _PyLong_FromByteArray((unsigned char *)words, count * sizeof *words, true, false);
    PyMem_Free(words);
    return result;
}

BUILTIN_METHOD_O(Random, getrandbits, k, "Return an int made of k random bits.")
{
    uint64_t bits;
    if (int_is_exact_compact(k) && !int_is_negative(k))
        bits = int_compact_value(k);
    else if (PyLong_AsUInt64(k, &bits) < 0)
        return NULL;
    return bits > 32 ? draw_many_bits(self, bits) : int_from_int64(bits ? draw(self) >> (32 - bits) : 0);
}

BUILTIN_METHOD_NOARGS(Random, getstate, "Return the state, as a tuple.")
{
    OWNED PyObject *state = PyTuple_New(STATE_WORDS + 1);
    for (int at = 0; state && at <= STATE_WORDS; at++) {
        if (!(PyTuple_GET_ITEM(state, at) = int_from_int64(at < STATE_WORDS ? ((generator *)self)->state[at]
                                                                            : (uint32_t)((generator *)self)->used)))
            return NULL;
    }
    return ref_take(&state);
}

BUILTIN_METHOD_O(Random, setstate, state, "Go back to a state that getstate returned.")
{
    if (!PyTuple_Check(state))
        return PyErr_Format(PyExc_TypeError, "state vector must be a tuple");
    if (Py_SIZE(state) != STATE_WORDS + 1)
        return PyErr_Format(PyExc_ValueError, "state vector is the wrong size");
    uint32_t words[STATE_WORDS];
    for (int at = 0; at < STATE_WORDS; at++) {
        words[at] = (uint32_t)PyLong_AsUnsignedLong(PyTuple_GET_ITEM(state, at));
        if (error_occurred())
            return NULL;
    }
    long used = PyLong_AsLong(PyTuple_GET_ITEM(state, STATE_WORDS));
    if (used < 0 || used > STATE_WORDS)
        return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "invalid state");
    memcpy(((generator *)self)->state, words, sizeof words);
    ((generator *)self)->used = (int)used;
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(Random, random),   BUILTIN_ROW(Random, seed),        BUILTIN_ROW(Random, getstate),
    BUILTIN_ROW(Random, setstate), BUILTIN_ROW(Random, getrandbits), {0},
};

static PyTypeObject generator_type = {
    TYPE_HEAD("_random.Random", generator),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_doc = Random_doc,
    .tp_methods = methods,
    .tp_init = Random_init,
    .tp_new = PyType_GenericNew,
};

static int random_exec(PyObject *module) { return PyModule_AddType(module, &generator_type); }

DEFINE_MODULE(_random, "The generator behind the random module.", NULL, random_exec);
