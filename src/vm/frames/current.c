/* vm/frames/current.c: questions about the running frame and its callers. */
#include "state/upcalls.h"
#include "types/exception/exception.h"
#include "vm/ops/handler.h"
#include "vm/vm.h"

static vm_frame *frame_at(int depth)
{
    frames_settle();
    vm_frame *frame = thread_current->base.current_frame;
    while (frame && depth-- > 0)
        frame = frame->previous;
    return frame;
}

PyObject *vm_frame_at_depth(int depth)
{
    vm_frame *frame = frame_at(depth);
    return frame ? Py_XNewRef(frame_object_of(frame)) : NULL;
}

PyObject *vm_globals_at_depth(int depth)
{
    const vm_frame *frame = frame_at(depth);
    return frame ? frame->function->func_globals : NULL;
}

int vm_future_flags(void) { return frame_at(0) ? frame_code(frame_at(0))->co_flags & PyCF_MASK : 0; }

void vm_walk_frames(PyThreadState *thread, void (*visit)(PyCodeObject *code, int line, void *context), void *context)
{
    for (const vm_frame *frame = thread->current_frame; frame; frame = frame->previous)
        visit(frame_code(frame), frame_line(frame), context);
}

PyFrameObject *PyEval_GetFrame(void)
{
    PyFrameObject *object = frame_at(0) ? frame_object_of(frame_at(0)) : NULL;
    if (frame_at(0) && !object)
        PyErr_Clear();
    return object;
}

PyObject *PyEval_GetGlobals(void) { return vm_globals_at_depth(0); }
PyObject *PyEval_GetFrameGlobals(void) { return Py_XNewRef(PyEval_GetGlobals()); }
PyObject *PyEval_GetBuiltins(void) { return frame_at(0) ? frame_at(0)->function->func_builtins : runtime_builtins(); }
PyObject *PyEval_GetFrameBuiltins(void) { return Py_XNewRef(PyEval_GetBuiltins()); }

PyObject *PyEval_GetFrameLocals(void)
{
    return frame_at(0) ? frame_locals_snapshot(frame_at(0)) : PyErr_Format(PyExc_SystemError, "frame does not exist");
}

PyObject *PyEval_GetLocals(void)
{
    OWNED PyObject *locals = PyEval_GetFrameLocals();
    if (!locals || locals == frame_at(0)->locals)
        return locals;
    PyFrameObject *object = frame_object_of(frame_at(0));
    if (!object || (object->locals_copy && PyDict_Update(object->locals_copy, locals) < 0))
        return NULL;
    if (!object->locals_copy)
        object->locals_copy = ref_take(&locals);
    return object->locals_copy;
}

const char *PyEval_GetFuncName(PyObject *callable)
{
    while (PyMethod_Check(callable))
        callable = PyMethod_GET_FUNCTION(callable);
    if (PyFunction_Check(callable))
        return PyUnicode_AsUTF8(((PyFunctionObject *)callable)->func_name);
    return PyCFunction_Check(callable) ? ((PyCFunctionObject *)callable)->m_ml->ml_name : Py_TYPE(callable)->tp_name;
}

const char *PyEval_GetFuncDesc(PyObject *callable)
{
    return PyMethod_Check(callable) || PyFunction_Check(callable) || PyCFunction_Check(callable) ? "()" : " object";
}

int vm_super_arguments(PyTypeObject **type, PyObject **self)
{
    vm_frame *frame = frame_at(0);
    if (!frame)
        return error_format(PyExc_RuntimeError, "super(): no current frame");
    const PyCodeObject *code = frame_code(frame);
    if (!code->co_argcount)
        return error_format(PyExc_RuntimeError, "super(): no arguments");
    PyObject *first = frame_variable(frame, 0);
    if (!first)
        return error_format(PyExc_RuntimeError, "super(): arg[0] deleted");
    for (int i = code->co_nlocalsplus - code->co_nfreevars; i < code->co_nlocalsplus; i++) {
        if (PyTuple_GET_ITEM(code->co_localsplusnames, i) != NAME(__class__))
            continue;
        PyObject *found = frame_variable(frame, i);
        if (!found)
            return error_format(PyExc_RuntimeError, "super(): empty __class__ cell");
        if (!PyType_Check(found))
            return error_format(PyExc_RuntimeError, "super(): __class__ is not a type (%s)", Py_TYPE(found)->tp_name);
        *type = (PyTypeObject *)Py_NewRef(found);
        *self = Py_NewRef(first);
        return 0;
    }
    return error_format(PyExc_RuntimeError, "super(): __class__ cell not found");
}

/* A count of 1 may be that of a variable, which operations borrow; so the running instruction must own the object. */
int PyUnstable_Object_IsUniqueReferencedTemporary(PyObject *object)
{
    const vm_frame *frame = frame_at(0);
    if (!frame || Py_REFCNT(object) != 1)
        return false;
    const vm_instruction *ip = frame->ip;
    if (ip->op == VM_CALL || ip->op == VM_CALL_KEYWORDS) {
        for (size_t i = 2; i < ip->c; i++) {
            if (!listed_is_borrowed(ip, i) && frame->slots[ip->b + i] == object)
                return true;
        }
    }
    return (ip->op == VM_BINARY || ip->op == VM_NEGATE) &&
           (((ip->form & FORM_B_OWNED) && frame->slots[ip->b] == object) ||
            ((ip->form & FORM_C_OWNED) && frame->slots[ip->c] == object));
}
