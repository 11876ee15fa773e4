/* model/lifetime.c: how objects of any type are born, counted, finalized and destroyed. */
#include "base/vector.h"
#include "model/quiet.h"
#include "model/type.h"

/* Birth. */

ALWAYS_INLINE PyObject *object_start(PyObject *self, PyTypeObject *type)
{
    self->ob_refcnt_full = 1;
    self->ob_type = type;
    if (type->tp_flags & Py_TPFLAGS_HEAPTYPE)
        Py_INCREF(type);
    return self;
}

/* The size of an instance with `count` items, or one that no allocator grants. */
ALWAYS_INLINE size_t size_with_items(PyTypeObject *type, size_t count)
{
    size_t size;
    if (UNLIKELY(__builtin_mul_overflow(count, (size_t)type->tp_itemsize, &size) || size > PY_SSIZE_T_MAX / 2))
        return PY_SSIZE_T_MAX / 2;
    return ROUND_UP(size + type->tp_basicsize, sizeof(void *));
}

ALWAYS_INLINE size_t block_size_for(PyTypeObject *type, size_t size)
{
    size += type_preheader_size(type);
    return PyType_IS_GC(type) && size < HEAP_GRANULE ? HEAP_GRANULE : size;
}

/* An untracked object of `size` bytes, of which the first `zeroed` are cleared. */
ALWAYS_INLINE PyObject *allocate(PyTypeObject *type, size_t size, size_t zeroed)
{
    size_t before = type_preheader_size(type), total = block_size_for(type, size);
    char *block = heap_alloc(total);
    if (UNLIKELY(!block))
        return PyErr_NoMemory();
    if (before)
        memset(block, 0, sizeof(object_preheader));
    if (zeroed > sizeof(PyObject))
        memset(block + before + sizeof(PyObject), 0, zeroed - sizeof(PyObject));
    return object_start((PyObject *)(block + before), type);
}

NOINLINE PyObject *PyType_GenericAlloc(PyTypeObject *type, Py_ssize_t count)
{
    /* Types whose items end with a terminator rely on one spare item. */
    size_t size = size_with_items(type, (size_t)count + 1);
    if (UNLIKELY(type_root_shape(type) && type_root_shape(type)->trial))
        shape_count_trial(type);
    const shape *root = type_root_shape(type);
    PyObject *self = allocate(type, size + (root ? root->capacity * sizeof(PyObject *) : 0), size);
    if (UNLIKELY(!self))
        return NULL;
    if (root)
        *instance_word(self) = shape_word(root);
    if (type->tp_itemsize)
        Py_SET_SIZE(self, count);
    if (PyType_IS_GC(type))
        gc_track_new(self);
    return self;
}

PyObject *PyType_GenericNew(PyTypeObject *type, PyObject *args, PyObject *kwargs) { return type->tp_alloc(type, 0); }
PyObject *_PyObject_New(PyTypeObject *type) { return allocate(type, type->tp_basicsize, 0); }
PyObject *_PyObject_GC_New(PyTypeObject *type) { return allocate(type, type->tp_basicsize, 0); }

PyVarObject *_PyObject_NewVar(PyTypeObject *type, Py_ssize_t count)
{
    PyObject *self = allocate(type, size_with_items(type, count), 0);
    if (self)
        Py_SET_SIZE(self, count);
    return (PyVarObject *)self;
}

PyVarObject *_PyObject_GC_NewVar(PyTypeObject *type, Py_ssize_t count) { return _PyObject_NewVar(type, count); }

PyObject *PyUnstable_Object_GC_NewWithExtraData(PyTypeObject *type, size_t extra)
{
    return allocate(type, type->tp_basicsize + extra, type->tp_basicsize + extra);
}

PyVarObject *_PyObject_GC_Resize(PyVarObject *self, Py_ssize_t count)
{
    PyTypeObject *type = Py_TYPE(self);
    size_t before = type_preheader_size(type);
    heap_set_mark(self, MARK_UNTRACKED);
    char *block = heap_realloc((char *)self - before, block_size_for(type, size_with_items(type, count)));
    if (!block)
        return (PyVarObject *)PyErr_NoMemory();
    Py_SET_SIZE(block + before, count);
    return (PyVarObject *)(block + before);
}

PyObject *PyObject_Init(PyObject *self, PyTypeObject *type)
{
    return self ? object_start(self, type) : PyErr_NoMemory();
}

PyVarObject *PyObject_InitVar(PyVarObject *self, PyTypeObject *type, Py_ssize_t count)
{
    if (self)
        self->ob_size = count;
    return (PyVarObject *)PyObject_Init((PyObject *)self, type);
}

/* Destroying. Deallocators recurse freely above `floor`, so the common case costs one comparison. The first to go
 * below it becomes an anchor: it allows a little more nesting, and objects that lie deeper still wait for it in a list.
 * Those keep a zero count, so weak references see that they are dead. */

enum { NESTING_ROOM = 24 << 10, FINALIZER_ROOM = 256 << 10 };

static _Thread_local struct {
    uintptr_t floor;
    const void *frame; /* that was running when the floor was last lowered */
    bool is_anchored;
    VECTOR(PyObject *) waiting;
} descent = {.floor = UINTPTR_MAX};

ALWAYS_INLINE uintptr_t stack_position(void) { return (uintptr_t)__builtin_dwarf_cfa(); }

static struct {
    uintptr_t floor; /* not zero while freeing must be quiet */
    VECTOR(PyObject *) put_off;
} quiet;

bool (*object_goes_quietly)(PyObject *self);

static bool dies_quietly(PyObject *self)
{
    const PyTypeObject *type = Py_TYPE(self);
    if (type->tp_weaklistoffset && *(PyObject **)((char *)self + type->tp_weaklistoffset))
        return false;
    if (type->_tp_traits & TYPE_DIES_QUIETLY)
        return true;
    if (type->_tp_traits & TYPE_DIES_QUIETLY_IF_ASKED)
        return object_goes_quietly(self);
    if (type->tp_finalize || type->tp_del)
        return false;
    if (type->_tp_traits & TYPE_IS_PLAIN)
        return true;
    while (type->_tp_traits & TYPE_IS_CLASS)
        type = type->tp_base;
    if (!PyDict_Check(self))
        return (type->_tp_traits & TYPE_DIES_QUIETLY) || (PyExceptionInstance_Check(self) && is_built_in(type));
    /* One with a stamp may be a function's globals, whose values compiled code borrows. */
    const PyDictObject *dict = (PyDictObject *)self;
    return !dict->ma_watch && !dict->ma_layout && !(type->tp_flags & Py_TPFLAGS_HEAPTYPE) &&
           type->tp_dealloc == PyDict_Type.tp_dealloc;
}

ALWAYS_INLINE void dealloc_or_put_off(PyObject *self)
{
    if (LIKELY(dies_quietly(self) && stack_position() > quiet.floor))
        Py_TYPE(self)->tp_dealloc(self);
    else if (!vector_push(&quiet.put_off, self))
        self->ob_refcnt = 1; /* out of memory: it is never freed */
}

size_t object_dealloc_quietly(PyObject *self)
{
    uintptr_t floor = descent.floor;
    descent.floor = UINTPTR_MAX;
    quiet.floor = stack_position() - NESTING_ROOM;
    dealloc_or_put_off(self);
    quiet.floor = 0;
    descent.floor = floor;
    return quiet.put_off.count;
}

const size_t *object_deallocs_put_off(void) { return &quiet.put_off.count; }

void object_finish_deallocs(void)
{
    __auto_type mine = quiet.put_off;
    quiet.put_off = (__typeof__(mine)){0};
    VECTOR_EACH(each, &mine)
        _Py_Dealloc(*each);
    vector_free(&mine);
}

static NOINLINE void dealloc_deeply(PyObject *self)
{
    if (descent.is_anchored && vector_push(&descent.waiting, self)) {
        if (PyObject_IS_GC(self))
            gc_untrack(self);
        return;
    }
    size_t earlier = descent.waiting.count;
    bool was_anchored = descent.is_anchored;
    uintptr_t floor = descent.floor;
    descent.floor = stack_position() - NESTING_ROOM;
    descent.is_anchored = true;
    Py_TYPE(self)->tp_dealloc(self);
    bool went_deep = descent.waiting.count > earlier;
    while (descent.waiting.count > earlier) {
        PyObject *next = vector_pop(&descent.waiting);
        if (PyObject_IS_GC(next))
            PyObject_GC_Track(next); /* a finalizer may bring it back */
        Py_TYPE(next)->tp_dealloc(next);
    }
    descent.is_anchored = was_anchored;
    /* The lower floor stays only if it was the program that had gone this deep, not the deallocators. They can come to
     * the floor with a leaf, time after time, but they stay in one frame. */
    const void *frame = thread_current->base.current_frame;
    if (went_deep || (frame == descent.frame && floor != UINTPTR_MAX) ||
        descent.floor < thread_current->stack_limit + FINALIZER_ROOM)
        descent.floor = floor;
    else
        descent.frame = frame;
    if (went_deep && !earlier)
        vector_free(&descent.waiting);
}

static NOINLINE void dealloc_below_floor(PyObject *self)
{
    if (PyUnicode_CheckExact(self)) /* it must not wait, since interning would find it and bring it back */
        Py_TYPE(self)->tp_dealloc(self);
    else if (quiet.floor)
        dealloc_or_put_off(self);
    else
        dealloc_deeply(self);
}

void _Py_Dealloc(PyObject *self)
{
    if (UNLIKELY(stack_position() < descent.floor))
        dealloc_below_floor(self);
    else
        Py_TYPE(self)->tp_dealloc(self);
}

void object_run_cleanup(destructor cleanup, PyObject *self)
{
    if (LIKELY(!descent.is_anchored) || stack_position() < thread_current->stack_limit + FINALIZER_ROOM) {
        cleanup(self);
        return;
    }
    uintptr_t floor = descent.floor;
    descent.is_anchored = false;
    cleanup(self);
    descent.is_anchored = true;
    descent.floor = floor;
}

/* Finalizing. */

int PyObject_IS_GC(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    return PyType_IS_GC(type) && (!type->tp_is_gc || type->tp_is_gc(self));
}

void PyObject_CallFinalizer(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    if (!type->tp_finalize)
        return;
    if (PyType_IS_GC(type)) {
        uint8_t mark = heap_mark(self);
        if (mark & MARK_FINALIZED)
            return;
        heap_set_mark(self, mark | MARK_FINALIZED);
    }
    object_run_cleanup(type->tp_finalize, self);
}

int PyObject_CallFinalizerFromDealloc(PyObject *self)
{
    self->ob_refcnt = 1;
    PyObject_CallFinalizer(self);
    return _Py_IsImmortal(self) || --self->ob_refcnt ? -1 : 0;
}

/* Counting, for callers that cannot use the macros. */

void Py_IncRef(PyObject *self) { Py_XINCREF(self); }
void Py_DecRef(PyObject *self) { Py_XDECREF(self); }
void _Py_IncRef(PyObject *self) { Py_INCREF(self); }
void _Py_DecRef(PyObject *self) { Py_DECREF(self); }
void _Py_SetRefcnt(PyObject *self, Py_ssize_t count) { Py_SET_REFCNT(self, count); }
void _Py_NewReference(PyObject *self) { self->ob_refcnt_full = 1; }
void _Py_NewReferenceNoTotal(PyObject *self) { self->ob_refcnt_full = 1; }
void _Py_ResurrectReference(PyObject *self) {}
PyObject *(Py_NewRef)(PyObject *self) { return Py_NewRef(self); }
PyObject *(Py_XNewRef)(PyObject *self) { return Py_XNewRef(self); }
Py_ssize_t(Py_REFCNT)(PyObject *self) { return Py_REFCNT(self); }
PyTypeObject *(Py_TYPE)(PyObject *self) { return Py_TYPE(self); }
int(Py_Is)(PyObject *left, PyObject *right) { return left == right; }
int(Py_IsNone)(PyObject *self) { return self == Py_None; }
int PyUnstable_IsImmortal(PyObject *self) { return _Py_IsImmortal(self); }
int PyUnstable_Object_IsUniquelyReferenced(PyObject *self) { return Py_REFCNT(self) == 1; }
int PyUnstable_Object_EnableDeferredRefcount(PyObject *self) { return 0; }
void PyUnstable_EnableTryIncRef(PyObject *self) {}
int PyUnstable_TryIncRef(PyObject *self) { return Py_REFCNT(self) > 0 && Py_NewRef(self); }

void _Py_SetImmortal(PyObject *self)
{
    if (PyObject_IS_GC(self))
        gc_untrack(self);
    self->ob_refcnt = _Py_IMMORTAL_INITIAL_REFCNT;
}

PyObject *Py_GetConstant(unsigned int id)
{
    switch (id) {
    case Py_CONSTANT_NONE: return Py_None;
    case Py_CONSTANT_FALSE: return Py_False;
    case Py_CONSTANT_TRUE: return Py_True;
    case Py_CONSTANT_ELLIPSIS: return Py_Ellipsis;
    case Py_CONSTANT_NOT_IMPLEMENTED: return Py_NotImplemented;
    case Py_CONSTANT_ZERO: return PyLong_FromLong(0);
    case Py_CONSTANT_ONE: return PyLong_FromLong(1);
    case Py_CONSTANT_EMPTY_STR: return PyUnicode_New(0, 0);
    case Py_CONSTANT_EMPTY_BYTES: return PyBytes_FromStringAndSize(NULL, 0);
    case Py_CONSTANT_EMPTY_TUPLE: return PyTuple_New(0);
    default: PyErr_BadInternalCall(); return NULL;
    }
}

PyObject *Py_GetConstantBorrowed(unsigned int id) { return Py_GetConstant(id); /* they are all immortal */ }
