/* capi/frames.c: runs the frames that an extension makes with PyFrame_New. */
#include "types/exception/exception.h"

#include "vm/interpreter.h"

#include "krait/uncommon.h"

/* The call runs in a frame of its own, which starts with the variables that `made` has been given. */
PyObject *PyEval_EvalFrameEx(PyFrameObject *made, int throws)
{
    const vm_frame *model = made->frame;
    if (model->unit)
        return PyErr_Format(PyExc_ValueError, "only a frame made by PyFrame_New can be run");
    if (made->code->co_nfreevars)
        return PyErr_Format(PyExc_ValueError, "a frame whose code has free variables cannot be run");
    if (throws) {
        PyTraceBack_Here(made);
        return NULL;
    }
    int flags = made->code->co_flags;
    int parameters =
        made->code->co_argcount + made->code->co_kwonlyargcount + !!(flags & CO_VARARGS) + !!(flags & CO_VARKEYWORDS);
    for (int i = 0; i < parameters; i++) {
        if (!model->slots[i])
            return PyErr_Format(PyExc_UnboundLocalError, "parameter %R of the frame has no value",
                                PyTuple_GET_ITEM(made->code->co_localsplusnames, i));
    }
    vm_frame *frame = stack_check("") < 0 ? NULL : frame_push((PyObject *)model->function);
    if (!frame)
        return NULL;
    for (int i = 0; i < made->code->co_nlocalsplus; i++)
        frame->slots[i] = Py_XNewRef(model->slots[i]);
    if (model->locals)
        Py_XSETREF(frame->locals, Py_NewRef(model->locals));
    frame->flags |= FRAME_FROM_C | FRAME_HAS_EXTRAS;
    frame->previous = thread_current->base.current_frame;
    thread_current->base.current_frame = frame;
    return vm_run(frame->ip);
}

PyObject *PyEval_EvalFrame(PyFrameObject *made) { return PyEval_EvalFrameEx(made, false); }

static PyObject *make_generator(PyFrameObject *made, int kind, PyObject *name, PyObject *qualname)
{
    OWNED PyFrameObject *consumed = made;
    if (!(made->code->co_flags & kind))
        return PyErr_Format(PyExc_ValueError, "the code of the frame is not that of such a generator");
    OWNED PyObject *result = PyEval_EvalFrame(made);
    if (!result || (name && PyObject_SetAttr(result, NAME(__name__), name) < 0) ||
        (qualname && PyObject_SetAttr(result, NAME(__qualname__), qualname) < 0))
        return NULL;
    return ref_take(&result);
}

PyObject *PyGen_New(PyFrameObject *made) { return make_generator(made, CO_GENERATOR, NULL, NULL); }

PyObject *PyGen_NewWithQualName(PyFrameObject *made, PyObject *name, PyObject *qualname)
{
    return make_generator(made, CO_GENERATOR, name, qualname);
}

PyObject *PyCoro_New(PyFrameObject *made, PyObject *name, PyObject *qualname)
{
    return make_generator(made, CO_COROUTINE, name, qualname);
}

PyObject *PyAsyncGen_New(PyFrameObject *made, PyObject *name, PyObject *qualname)
{
    return make_generator(made, CO_ASYNC_GENERATOR, name, qualname);
}
