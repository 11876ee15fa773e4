/* modules/ctypes/ctypes.h: the parts of _ctypes, which gives Python the data types and functions of C.
 *
 * A C type is a class whose metatype adds a `ctype` record. An instance is a `cdata`: memory that it owns, or a window
 * on that of a base object. Whatever the memory points into is kept alive in `objects` of the outermost base.
 */
#pragma once

#include "modules/posix/posix.h"
#include "types/tuple.h"

#include <ffi.h>

typedef enum { CTYPE_ABSTRACT, CTYPE_SIMPLE, CTYPE_ARRAY, CTYPE_POINTER, CTYPE_RECORD, CTYPE_FUNCTION } ctype_kind;
enum { FUNCFLAG_CDECL = 1, FUNCFLAG_PYTHONAPI = 4, FUNCFLAG_USE_ERRNO = 8, FUNCFLAG_USE_LASTERROR = 16 };
enum { CTYPES_MAX_ARGCOUNT = 1024 };

/* What a function pointer takes and returns. Any of these may be NULL. */
typedef struct {
    PyObject *argtypes, *converters, *restype, *checker;
} prototype;

typedef struct ctype {
    PyHeapTypeObject base;
    ctype_kind kind;
    char code;     /* of a simple type, as in _type_ */
    bool is_plain; /* a simple type that reads as a Python value; its subclasses read as instances */
    bool is_swapped, has_pointer;
    bool is_final; /* its layout is relied on, so _fields_ can no longer be set */
    int flags;
    uint16_t integer_bytes; /* which of the first 16 bytes hold no float: this decides the registers it is passed in */
    Py_ssize_t size, alignment, length;
    ffi_type ffi, *ffi_parts[3];
    union {
        struct {
            struct ctype *element; /* of an array or pointer */
            PyObject *format;      /* bytes, for the buffer protocol */
            PyObject *shape;       /* bytes that hold an array of Py_ssize_t, or NULL */
            PyObject *fields;      /* a tuple of CField, with those of the bases first */
            PyObject *pointer_type;
            PyObject *arrays; /* length -> weak reference to the array type */
            prototype prototype;
        };
        PyObject *references[10];
    };
} ctype;

typedef union {
    long integer;
    void *pointer;
    long double parts[2];
} scalar;

/* Memory that an instance owns. What resize() outgrows stays, since parts, views and pointers may still be on it. */
typedef struct cdata_block {
    struct cdata_block *outgrown;
    size_t capacity;
    scalar data[];
} cdata_block;

typedef struct cdata {
    PyObject_HEAD
    char *data;
    Py_ssize_t size;
    Py_ssize_t index; /* among the parts of `base` */
    struct cdata *base;
    PyObject *objects;
    PyObject *lender;   /* the memoryview that from_buffer() took `data` from, or NULL */
    cdata_block *block; /* NULL if `room` is enough, or the memory is another's */
    int owns_data;
    scalar room;
} cdata;

/* A value on its way into a call, as from_param() and byref() return it. */
typedef struct {
    PyObject_HEAD
    char code; /* that of a simple type */
    scalar value;
    PyObject *source;
} argument_object;

extern PyTypeObject ctype_metatype, simple_metatype, array_metatype, pointer_metatype, struct_metatype, union_metatype,
    function_metatype;
extern ctype simple_base, array_base, pointer_base, struct_base, union_base, function_base;
extern PyTypeObject cdata_type, field_type, argument_type, thunk_type;
extern PyObject *ctypes_argument_error;
extern __thread int ctypes_errno;

#define CTYPE(object) ((ctype *)(object))
#define CDATA(object) ((cdata *)(object))
#define CTYPE_OF(object) CTYPE(Py_TYPE(object))
#define CDATA_HEAD(metatype, name, layout)                                                           \
    PyVarObject_HEAD_INIT(&(metatype), 0).tp_name = "_ctypes." name, .tp_basicsize = sizeof(layout), \
                                       .tp_base = &cdata_type, .tp_flags = Py_TPFLAGS_BASETYPE
#define METATYPE_HEAD(name) \
    TYPE_HEAD("_ctypes." name, ctype), .tp_base = &ctype_metatype, .tp_flags = Py_TPFLAGS_BASETYPE

static inline bool is_ctype(PyObject *object) { return PyObject_TypeCheck(object, &ctype_metatype); }
static inline bool is_cdata(PyObject *object)
{
    return is_ctype((PyObject *)Py_TYPE(object)) && PyObject_TypeCheck(object, &cdata_type);
}
/* The object as a concrete C type, or NULL. */
static inline ctype *as_ctype(PyObject *object)
{
    return is_ctype(object) && CTYPE(object)->kind ? CTYPE(object) : NULL;
}
static inline ctype_kind kind_of(PyObject *object)
{
    return is_cdata(object) ? CTYPE_OF(object)->kind : CTYPE_ABSTRACT;
}
static inline const char *name_of(const void *type) { return ((const PyTypeObject *)type)->tp_name; }
static inline char element_code(const ctype *type)
{
    return type->element && type->element->kind == CTYPE_SIMPLE ? type->element->code : 0;
}

/* What a pointer or function pointer holds. */
static inline void *address_in(PyObject *self)
{
    void *address;
    memcpy(&address, CDATA(self)->data, sizeof address);
    return address;
}

/* scalars.c */

/* NULL if there is no such code. */
ffi_type *scalar_ffi_type(char code);
PyObject *scalar_load(char code, bool swapped, const void *from);
/* Returns what must stay alive for the stored value to be good; None if nothing. */
PyObject *scalar_store(char code, bool swapped, void *to, PyObject *value);
/* The text in an array of char ('c') or wchar_t ('u'), which ends at the first NUL. */
PyObject *text_load(char code, const void *from, Py_ssize_t size);
int text_store(char code, void *to, Py_ssize_t size, PyObject *value, bool is_field);

/* types.c */

/* Starts the __init__ of a metatype. */
int ctype_begin(PyObject *self, PyObject *args, PyObject *kwargs);
/* Completes a type that is passed to functions as one simple value. */
int ctype_finish(ctype *self, ctype_kind kind, char passed_as, PyObject *format);
/* An attribute that the class must have; `complaint` is the message if it lacks it. */
PyObject *ctype_require(PyObject *self, PyObject *name, const char *complaint);
/* The C function behind a from_param() that no class has replaced. */
extern const PyCFunction ctype_standard_converter;
PyObject *array_type_of(PyObject *element, Py_ssize_t length);

/* data.c */

/* An instance on `data`, or on zeroed memory of its own if that is NULL. */
cdata *cdata_new(ctype *type, void *data);
/* For an instance that owns its memory. New bytes are zero. */
int cdata_resize(cdata *self, Py_ssize_t size);
PyObject *cdata_construct(PyTypeObject *type, PyObject *args, PyObject *kwargs);
/* Reads or writes part `index` of `owner`, which is a `type` at `place`. */
PyObject *cdata_load(cdata *owner, Py_ssize_t index, ctype *type, char *place);
int cdata_store(cdata *owner, Py_ssize_t index, ctype *type, char *place, PyObject *value);
/* Keeps an object alive for part `index`. Consumes `kept`, which may be NULL after a failure. */
int cdata_keep(cdata *self, Py_ssize_t index, PyObject *kept);
/* Whether what is kept for part `index` is an instance of a C type. */
int cdata_keeps_instance(cdata *self, Py_ssize_t index);
/* All that is kept alive for this object's memory. */
PyObject *cdata_kept(cdata *self);

/* arguments.c */

/* Consumes `source`. */
PyObject *argument_new(char code, scalar value, PyObject *source);
PyObject *ctype_from_param(PyObject *type, PyObject *value);
PyObject *simple_from_param(PyObject *type, PyObject *value);
PyObject *pointer_from_param(PyObject *type, PyObject *value);

/* call.c */
PyObject *foreign_call(void *address, int flags, const prototype *signature, PyObject *const *argv, Py_ssize_t argc);
/* Returns an object that owns a C function that calls `callable`. */
PyObject *thunk_new(PyObject *callable, int flags, const prototype *signature, void **address);

/* module.c */
void *library_symbol(PyObject *library, const char *name, PyObject *error_type);
