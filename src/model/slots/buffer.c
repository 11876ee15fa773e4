/* model/slots/buffer.c: joins the buffer slots to __buffer__ and __release_buffer__. */
#include "types/memory/buffer.h"
#include "model/call.h"
#include "model/slots/table.h"

/* Stands between a consumer of a buffer and its provider, in one of two ways:
 *  - It owns a buffer that was taken from `view`, the result of provider.__buffer__(), and reports its release.
 *  - It offers the buffer of one particular native slot, `get`, so that a memoryview can be made of that. */
typedef struct {
    PyObject_HEAD
    PyObject *provider, *view;
    getbufferproc get;
    int flags;
} buffer_agent;

static PyTypeObject buffer_agent_type;

static buffer_agent *agent_new(PyObject *provider, PyObject *view, getbufferproc get, int flags)
{
    buffer_agent *self = object_alloc_gc(&buffer_agent_type, sizeof *self);
    if (self)
        *self = (buffer_agent){self->ob_base, Py_NewRef(provider), Py_XNewRef(view), get, flags};
    return self;
}

static int agent_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((buffer_agent *)self)->provider);
    Py_VISIT(((buffer_agent *)self)->view);
    return 0;
}

static void agent_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_XDECREF(((buffer_agent *)self)->view);
    Py_DECREF(((buffer_agent *)self)->provider);
    object_free_gc(self);
}

static int agent_get(PyObject *object, Py_buffer *buffer, int flags)
{
    buffer_agent *self = (buffer_agent *)object;
    return self->get ? self->get(self->provider, buffer, self->flags)
                     : PyObject_GetBuffer(self->provider, buffer, flags);
}

/* Calls __release_buffer__ with `view`, or if that is NULL with a memoryview of `buffer` that lasts for the call. */
static void announce_release(PyObject *provider, PyObject *view, const Py_buffer *buffer)
{
    PyObject *pending = PyErr_GetRaisedException();
    OWNED PyObject *shown = view ? Py_NewRef(view) : memoryview_restricted(buffer);
    PyObject *method = shown ? type_lookup(Py_TYPE(provider), NAME(__release_buffer__)) : NULL;
    if (method)
        Py_XDECREF(special_call(method, (PyObject *[]){provider, shown}, 2));
    if (error_occurred())
        PyErr_FormatUnraisable("Exception ignored in __release_buffer__ of %s", Py_TYPE(provider)->tp_name);
    if (shown && !view)
        Py_XDECREF(PyObject_CallMethodNoArgs(shown, NAME(release)));
    if (error_occurred())
        PyErr_FormatUnraisable("Exception ignored in bf_releasebuffer of %s", Py_TYPE(provider)->tp_name);
    PyErr_SetRaisedException(pending);
}

static releasebufferproc release_slot_of(PyTypeObject *type)
{
    return type->tp_as_buffer ? type->tp_as_buffer->bf_releasebuffer : NULL;
}

static void agent_release(PyObject *object, Py_buffer *buffer)
{
    buffer_agent *self = (buffer_agent *)object;
    OWNED PyObject *view = ref_take(&self->view);
    if (!view)
        return;
    /* A view of the provider's own native buffer reports its release when it goes. */
    if (PyMemoryView_GET_BASE(view) != self->provider &&
        release_slot_of(Py_TYPE(self->provider)) == dispatch_release_buffer)
        announce_release(self->provider, view, buffer);
    release_slot_of (&PyMemoryView_Type)(view, buffer);
}

static PyTypeObject buffer_agent_type = {
    TYPE_HEAD("_buffer_wrapper", buffer_agent),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = agent_dealloc,
    .tp_traverse = agent_traverse,
    .tp_as_buffer = &(PyBufferProcs){agent_get, agent_release},
};
CORE_TYPE(buffer_agent_type);

int dispatch_buffer(PyObject *self, Py_buffer *buffer, int flags)
{
    OWNED PyObject *number = PyLong_FromLong(flags);
    PyObject *method = number ? type_lookup(Py_TYPE(self), NAME(__buffer__)) : NULL;
    OWNED PyObject *view = method ? special_call(method, (PyObject *[]){self, number}, 2) : NULL;
    if (view ? !PyMemoryView_Check(view) : !error_occurred())
        PyErr_SetString(PyExc_TypeError, "__buffer__ returned non-memoryview object");
    OWNED buffer_agent *agent = error_occurred() ? NULL : agent_new(self, view, NULL, 0);
    if (!agent || PyObject_GetBuffer(view, buffer, flags) < 0) {
        if (agent)
            Py_CLEAR(agent->view);
        return -1;
    }
    Py_SETREF(buffer->obj, ref_take(&agent));
    return 0;
}

/* Only a native base can have given out a buffer that the instance itself owns, so that base must hear too. */
void dispatch_release_buffer(PyObject *self, Py_buffer *buffer)
{
    announce_release(self, NULL, buffer);
    PyTypeObject *base = Py_TYPE(self);
    while (release_slot_of(base) == dispatch_release_buffer)
        base = base->tp_base;
    if (release_slot_of(base))
        release_slot_of(base)(self, buffer);
}

PyObject *wrap_buffer(PyObject *self, PyObject *const *args, Py_ssize_t count, void *slot)
{
    Py_ssize_t flags = PyNumber_AsSsize_t(args[0], PyExc_OverflowError);
    if (flags == -1 && error_occurred())
        return NULL;
    if (flags != (int)flags)
        return PyErr_Format(PyExc_OverflowError, "buffer flags out of range");
    OWNED buffer_agent *agent = agent_new(self, NULL, slot, (int)flags);
    return agent ? PyMemoryView_FromObject((PyObject *)agent) : NULL;
}

PyObject *wrap_release_buffer(PyObject *self, PyObject *const *args, Py_ssize_t count, void *slot)
{
    if (!PyMemoryView_Check(args[0]))
        return PyErr_Format(PyExc_TypeError, "expected a memoryview object");
    if (!PyMemoryView_GET_BASE(args[0]))
        return Py_None;
    if (PyMemoryView_GET_BASE(args[0]) != self)
        return PyErr_Format(PyExc_ValueError, "memoryview's buffer does not point to this object");
    OWNED PyObject *length = PyObject_GetAttr(args[0], NAME(nbytes));
    if (!length) {
        PyErr_Clear();
        return PyErr_Format(PyExc_ValueError, "memoryview's buffer has already been released");
    }
    return PyObject_CallMethodNoArgs(args[0], NAME(release));
}
