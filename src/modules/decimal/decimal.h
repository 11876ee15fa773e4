/* modules/decimal/decimal.h: what the files of the _decimal module share. libmpdec does the arithmetic.
 *
 * Only libmpdec's quiet functions are used: they report conditions in a status word, which context_report turns into
 * flags and exceptions.
 */
#pragma once

#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/str/str.h"

#include <mpdecimal.h>

/* libmpdec has no use for this condition, so it stands for the mixing of floats and decimals. */
#define MPD_Float_operation MPD_Not_implemented

enum { DECIMAL_INLINE_WORDS = 4 };

typedef struct {
    PyObject_HEAD
    Py_hash_t hash;
    mpd_t value;
    mpd_uint_t words[DECIMAL_INLINE_WORDS];
} decimal_object;

typedef struct {
    PyObject_HEAD
    mpd_context_t settings;
    int capitals;
    PyObject *flags, *traps; /* mappings over the settings, or NULL until asked for */
} context_object;

extern PyTypeObject decimal_type, context_type;

ALWAYS_INLINE bool is_decimal(PyObject *object) { return PyObject_TypeCheck(object, &decimal_type); }
ALWAYS_INLINE mpd_t *value_of(PyObject *decimal) { return &((decimal_object *)decimal)->value; }
ALWAYS_INLINE mpd_context_t *settings_of(PyObject *context) { return &((context_object *)context)->settings; }

/* signals.c */

int signals_add_to_module(PyObject *module);
/* A live mapping over one of a context's two words of conditions. */
PyObject *signal_dict_new(uint32_t *conditions);
/* Consumes the mapping, which may be NULL, and leaves it a copy of the word, whose context is going. */
void signal_dict_detach(PyObject *self);
/* Reads a mapping with every signal as a key, or if `accept_list` a list of those that are on. */
int signals_read(PyObject *given, bool accept_list, uint32_t *conditions);
PyObject *signals_list(uint32_t conditions);
void signals_add_names(text_builder *out, uint32_t conditions);
int signals_raise(uint32_t conditions);

/* Records the conditions in the context's flags, and raises if any is trapped. */
ALWAYS_INLINE int context_report(PyObject *context, uint32_t status)
{
    settings_of(context)->status |= status;
    uint32_t trapped = status & (settings_of(context)->traps | MPD_Malloc_error);
    return UNLIKELY(trapped) ? signals_raise(trapped) : 0;
}

/* context.c */

extern PyMethodDef context_functions[];
int context_add_to_module(PyObject *module);
/* A new reference to `given`, or to the current context if that is None. */
PyObject *context_or_current(PyObject *given);
/* Leaves *mode as it is for None. */
int rounding_read(PyObject *name, int *mode);

/* convert.c. These are exact, and ignore the context's precision. */

/* With no value yet. */
PyObject *decimal_alloc(PyTypeObject *type);
/* Consumes `result`, which may be NULL, and returns it unless the status is trapped. */
PyObject *decimal_finish(PyObject *result, PyObject *context, uint32_t status);
/* A Decimal or an int as a Decimal. Anything else gives NotImplemented, or TypeError if `required`. */
PyObject *decimal_operand(PyObject *object, bool required);
PyObject *decimal_from_int(PyTypeObject *type, PyObject *integer);
PyObject *decimal_from_double(PyTypeObject *type, double value);
/* Decimal(object, context), or context.create_decimal(object) if `rounded`. */
PyObject *decimal_from_object(PyTypeObject *type, PyObject *object, PyObject *context, bool rounded);
PyObject *decimal_to_int(PyObject *self, int rounding);
PyObject *decimal_to_ratio(PyObject *self);
PyObject *decimal_to_tuple(PyObject *self);
PyObject *decimal_to_float(PyObject *self);
PyObject *decimal_to_text(PyObject *self, PyObject *context, bool engineering);
PyObject *decimal_format(PyObject *self, PyObject *specification, PyObject *overrides);
extern PyObject *decimal_tuple_class;

/* operations.c */

extern PyMethodDef decimal_operation_methods[], context_operation_methods[];
extern PyNumberMethods decimal_as_number;
PyObject *decimal_rounded(PyObject *self, PyObject *context);
PyObject *decimal_quantize(PyObject *self, PyObject *pattern, PyObject *rounding, PyObject *context);
