/* vm/frames/traceback.c: tracebacks, the chain of frames that an exception has passed through. */
#include "model/signature.h"
#include "types/exception/exception.h"
#include "vm/frames/frame.h"

#define TRACEBACK(object) ((PyTracebackObject *)(object))

enum { LINE_NOT_LOOKED_UP = -1 };

static PyObject *traceback_make(PyObject *next, PyFrameObject *frame, int offset, int line)
{
    PyTracebackObject *self = object_alloc_gc(&PyTraceBack_Type, sizeof *self);
    if (self) {
        self->tb_next = TRACEBACK(Py_XNewRef(next));
        self->tb_frame = (PyFrameObject *)Py_NewRef(frame);
        self->tb_lasti = offset;
        self->tb_lineno = line;
    }
    return (PyObject *)self;
}

int traceback_add(vm_frame *frame)
{
    PyBaseExceptionObject *exception = (PyBaseExceptionObject *)PyErr_GetRaisedException();
    PyFrameObject *object = frame_object_of(frame);
    PyObject *next = exception->traceback == Py_None ? NULL : exception->traceback;
    PyObject *line = object ? traceback_make(next, object, frame_offset(frame),
                                             object->f_lineno > 0 ? object->f_lineno : LINE_NOT_LOOKED_UP)
                            : NULL;
    if (line)
        Py_XSETREF(exception->traceback, line);
    PyErr_SetRaisedException((PyObject *)exception);
    return line ? 0 : -1;
}

int PyTraceBack_Here(PyFrameObject *frame) { return error_occurred() ? traceback_add(frame->frame) : 0; }

static PyObject *get_next(PyObject *self, void *unused)
{
    return TRACEBACK(self)->tb_next ? Py_NewRef(TRACEBACK(self)->tb_next) : Py_None;
}

static int set_next(PyObject *self, PyObject *next, void *unused)
{
    if (!next)
        return error_format(PyExc_TypeError, "can't delete tb_next attribute");
    if (next != Py_None && !PyTraceBack_Check(next))
        return error_format(PyExc_TypeError, "expected traceback object, got '%s'", Py_TYPE(next)->tp_name);
    PyTracebackObject *first = next == Py_None ? NULL : TRACEBACK(next);
    for (const PyTracebackObject *each = first; each; each = each->tb_next) {
        if (each == TRACEBACK(self))
            return error_format(PyExc_ValueError, "traceback loop detected");
    }
    Py_XSETREF(TRACEBACK(self)->tb_next, TRACEBACK(Py_XNewRef(first)));
    return 0;
}

static PyObject *get_line(PyObject *object, void *unused)
{
    const PyTracebackObject *self = TRACEBACK(object);
    int line = self->tb_lineno == LINE_NOT_LOOKED_UP ? PyCode_Addr2Line(self->tb_frame->code, self->tb_lasti)
                                                     : self->tb_lineno;
    return line == -1 ? Py_None : PyLong_FromLong(line);
}

ARG_KIND_CHECKED(frame, PyFrame_Check, "frame")

#define traceback_new_signature(PARAM, MARK) \
    PARAM(object, tb_next) PARAM(frame, tb_frame) PARAM(int, tb_lasti) PARAM(int, tb_lineno)
BUILTIN_NEW(traceback, "One frame that an exception has passed through, and the link to the next inner one.")
{
    if (args.tb_next != Py_None && !PyTraceBack_Check(args.tb_next))
        return PyErr_Format(PyExc_TypeError, "expected traceback object or None, got '%s'",
                            Py_TYPE(args.tb_next)->tp_name);
    return traceback_make(args.tb_next == Py_None ? NULL : args.tb_next, (PyFrameObject *)args.tb_frame, args.tb_lasti,
                          args.tb_lineno);
}

BUILTIN_METHOD_NOARGS(traceback, __dir__, "The names of the four fields.")
{
    return Py_BuildValue("[ssss]", "tb_frame", "tb_next", "tb_lasti", "tb_lineno");
}

static void traceback_dealloc(PyObject *object)
{
    PyTracebackObject self = *TRACEBACK(object);
    object_free_gc(object);
    Py_XDECREF(self.tb_next);
    Py_DECREF(self.tb_frame);
}

static int traceback_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(TRACEBACK(self)->tb_next);
    Py_VISIT(TRACEBACK(self)->tb_frame);
    return 0;
}

PyTypeObject PyTraceBack_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "traceback",
    .tp_doc = traceback_doc,
    .tp_basicsize = sizeof(PyTracebackObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = traceback_new,
    .tp_dealloc = traceback_dealloc,
    .tp_traverse = traceback_traverse,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(traceback, __dir__), {0}},
    .tp_members =
        (PyMemberDef[]){
            {"tb_frame", _Py_T_OBJECT, offsetof(PyTracebackObject, tb_frame), Py_READONLY | Py_AUDIT_READ},
            {"tb_lasti", Py_T_INT, offsetof(PyTracebackObject, tb_lasti), Py_READONLY},
            {0},
        },
    .tp_getset = (PyGetSetDef[]){{"tb_next", get_next, set_next}, {"tb_lineno", get_line}, {0}},
};
CORE_TYPE(PyTraceBack_Type);
