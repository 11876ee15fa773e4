/* types/typing/family.h: what the types of this folder share with each other and with the _typing module.
 *
 * The type parameters and Generic leave their harder cases to helper functions in typing.py. Their classes are heap
 * types, made on first use.
 */
#pragma once

#include "model/signature.h"
#include "types/holder.h"
#include "types/str/str.h"
#include "types/tuple.h"
#include "types/typing/typing.h"

extern struct typing_classes {
    PyTypeObject *TypeVar, *ParamSpec, *TypeVarTuple, *ParamSpecArgs, *ParamSpecKwargs, *Generic;
} typing_classes;

int typing_make_classes(void);

extern PyType_Spec typing_generic_spec;
extern PyObject *const typing_no_default;

/* Calls a function of the typing module. */
PyObject *typing_call(const char *function, PyObject *const *argv, size_t argc, PyObject *kwnames);

/* Returns the form in which typing keeps a type argument, or raises TypeError with the message. */
PyObject *typing_check_type(PyObject *type, PyObject *message);

/* The tp_iter that makes `*value` mean typing.Unpack[value]. */
PyObject *typing_iterate_unpacked(PyObject *self);

/* Returns a tuple like `parameters` in which each TypeVarTuple is unpacked. */
PyObject *typing_unpack_variadics(PyObject *parameters);

/* Returns 1 if a type parameter has a default, 0 if not, and -1 with TypeError set if it is no type parameter. */
int typing_parameter_has_default(PyObject *parameter);

/* Returns the __name__ of the module whose code is running, or None. */
PyObject *typing_calling_module(void);

/* A value that is computed when first asked for. Either part may be NULL. */
typedef struct {
    PyObject *value, *evaluate;
} typing_lazy;

PyObject *typing_lazy_value(typing_lazy *self, PyObject *if_absent);

/* Returns a function from an annotation format to the value, or None. */
PyObject *typing_lazy_evaluator(typing_lazy *self);

/* Returns Union[members], where members is a tuple or a single type. */
PyObject *typing_union_of(PyObject *members);

/* The nb_or slot of what takes any other operand for a type, strings included. */
PyObject *typing_union_or_anything(PyObject *left, PyObject *right);

/* Adds a type as it is written inside brackets. */
int typing_add_repr(text_builder *out, PyObject *type);
int typing_add_reprs(text_builder *out, PyObject *tuple, const char *separator);

/* Returns the type parameters that occur in a tuple of type arguments, computing them into *cache once. Borrowed. */
PyObject *typing_parameters_in(PyObject *arguments, PyObject **cache);

/* Returns alias's arguments with the types in `replacements` put in place of the parameters. */
PyObject *typing_substitute(PyObject *alias, PyObject *arguments, PyObject *parameters, PyObject *replacements);
