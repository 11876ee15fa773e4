/* model/type/internal.h: what the parts of the object model share among themselves. */
#pragma once

#include "model/type.h"

ALWAYS_INLINE bool type_is_heap(const PyTypeObject *type) { return type->tp_flags & Py_TPFLAGS_HEAPTYPE; }
ALWAYS_INLINE PyTypeObject *type_at(PyObject *tuple, Py_ssize_t at)
{
    return (PyTypeObject *)PyTuple_GET_ITEM(tuple, at);
}

/* The members of a heap type, Py_SIZE(type) of them, which follow it in memory. */
ALWAYS_INLINE PyMemberDef *type_own_members(PyTypeObject *type)
{
    return (PyMemberDef *)((char *)type + Py_TYPE(type)->tp_basicsize);
}

/* attribute.c */
int attribute_refuse_name(PyObject *name);
ALWAYS_INLINE int attribute_check_name(PyObject *name)
{
    return LIKELY(PyUnicode_Check(name)) ? 0 : attribute_refuse_name(name);
}

/* hierarchy.c: the tp_subclasses of a type heads a ring of links, one from each direct subclass, oldest first. */
typedef struct subclass_link {
    struct subclass_link *previous, *next;
    PyTypeObject *type;
} subclass_link;

#define EACH_SUBCLASS(link, base)                                                                            \
    for (subclass_link *link##_head = (base)->tp_subclasses, *link = link##_head ? link##_head->next : NULL; \
         link != link##_head; link = link->next)

int type_link_to_bases(PyTypeObject *type);
void type_unlink(PyTypeObject *type);
PyObject *type_subclasses(PyTypeObject *type);
/* The standard linearisation, as a list. */
PyObject *type_linearize(PyTypeObject *type);
/* Sets tp_mro. Returns 1, or 0 if a custom mro() changed the type meanwhile and that result stands, or -1. */
int type_compute_mro(PyTypeObject *type);
int type_replace_bases(PyTypeObject *type, PyObject *bases);

/* layout.c */
PyTypeObject *type_solid_base(PyTypeObject *type);
/* The base whose instances extend those of all the others, or NULL with TypeError set. */
PyTypeObject *type_best_base(PyObject *bases);
/* Checks that an instance of `old` could pass for one of `replacement`. `attribute` is for the message. */
int type_check_interchangeable(PyTypeObject *old, PyTypeObject *replacement, const char *attribute);

/* instance.c: the slots of classes. */
void instance_dealloc(PyObject *self);
int instance_traverse(PyObject *self, visitproc visit, void *arg);
int instance_clear(PyObject *self);
extern PyGetSetDef instance_dict_getset, instance_weakref_getset;
PyObject *class_vectorcall(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames);
PyObject *instance_call_new(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames);
/* Consumes what __init__ returned, which may be NULL, and insists on None. */
int instance_check_init_result(PyObject *result);
/* The __new__ of every native type. */
extern PyMethodDef native_new_method;

/* create.c */
PyHeapTypeObject *heap_type_alloc(PyTypeObject *metatype, Py_ssize_t member_count);
int heap_type_set_doc(PyTypeObject *type, const char *doc);
PyObject *type_new(PyTypeObject *metatype, PyObject *args, PyObject *kwargs);

/* type.c: like type_getattro, but may give NULL with no exception for a missing attribute. */
PyObject *type_get_optional(PyTypeObject *type, PyObject *name);
/* "module.qualname", or tp_name for a builtin, as reprs show it. */
PyObject *type_display_name(PyTypeObject *type);
/* Adds the names in the dict of a class and of its bases to the dict `names`. */
int type_collect_names(PyObject *names, PyObject *type);

/* properties.c */
extern PyGetSetDef type_getsets[];
/* The tp_name for a __name__, which owns it. */
const char *type_name_text(PyObject *name);

/* lookup.c */
/* Assigns to a class variable, and returns true; or does nothing, if `name` and `value` do not qualify. */
bool type_assign_variable(PyTypeObject *type, PyObject *name, PyObject *value);
void type_notify_watchers(PyTypeObject *type);

/* pickle.c */
PyObject *object_get_state(PyObject *self, bool required);
PyObject *object_reduce(PyObject *self, int protocol);

/* protocol/isinstance.c: the checks that ignore __instancecheck__ and __subclasscheck__. */
int object_is_real_instance(PyObject *instance, PyObject *class);
int object_is_real_subclass(PyObject *derived, PyObject *class);
