/* vm/frames/object.c: frame objects, made on demand for frames that Python code or an extension looks at. */
#include "model/signature.h"
#include "state/settle.h"
#include "types/exception/exception.h"
#include "vm/generators/generator.h"
#include "vm/tracing/tracing.h"

#define FRAME(object) ((PyFrameObject *)(object))

/* Its `frame` is left for the caller to set. */
static PyFrameObject *allocate(PyCodeObject *code)
{
    PyFrameObject *self =
        object_alloc_gc(&PyFrame_Type, sizeof *self + sizeof(vm_frame) + code->co_nlocalsplus * sizeof(PyObject *));
    if (self) {
        PyObject header = self->ob_base;
        *self = (PyFrameObject){header, .trace_lines = true, .code = (PyCodeObject *)Py_NewRef(code),
                                .last_offset = FRAME_UNKNOWN_OFFSET};
    }
    return self;
}

PyFrameObject *frame_object_of(vm_frame *frame)
{
    frames_settle();
    if (frame->flags & FRAME_IN_GENERATOR)
        generator_untangle(generator_of(frame));
    if (!frame->object && (frame->object = allocate(frame_code(frame)))) {
        frame->object->frame = frame;
        frame->flags |= FRAME_HAS_EXTRAS;
    }
    return frame->object;
}

static bool has_moved_in(const PyFrameObject *self) { return self->frame == (vm_frame *)self->storage; }

void frame_move_into_object(vm_frame *frame)
{
    PyFrameObject *self = frame->object;
    vm_frame *kept = (vm_frame *)self->storage;
    if (self->last_offset == FRAME_UNKNOWN_OFFSET)
        self->last_offset = frame_offset(frame);
    *kept = *frame;
    for (int i = 0; i < self->code->co_nlocalsplus; i++)
        kept->slots[i] = ref_take(&frame->slots[i]);
    kept->flags = FRAME_IN_OBJECT;
    kept->previous = NULL;
    kept->object = self; /* not owned */
    frame->function = NULL;
    frame->locals = NULL;
    self->frame = kept;
    if (frame->previous) {
        PyObject *raised = PyErr_GetRaisedException();
        Py_XSETREF(self->f_back, FRAME(Py_XNewRef(frame_object_of(frame->previous))));
        PyErr_SetRaisedException(raised);
    }
}

PyFrameObject *PyFrame_New(PyThreadState *thread, PyCodeObject *code, PyObject *globals, PyObject *locals)
{
    OWNED PyObject *builtins = code_load(code) < 0 ? NULL : function_builtins_for(globals);
    OWNED PyObject *function = builtins ? function_new(code, globals, builtins, NULL) : NULL;
    PyFrameObject *self = function ? allocate(code) : NULL;
    if (!self)
        return NULL;
    self->frame = (vm_frame *)self->storage;
    self->last_offset = -1;
    *self->frame = (vm_frame){.function = (PyFunctionObject *)ref_take(&function),
                              .locals = Py_XNewRef(locals),
                              .object = self,
                              .flags = FRAME_IN_OBJECT};
    memset(self->frame->slots, 0, code->co_nlocalsplus * sizeof(PyObject *));
    return self;
}

int frame_offset(const vm_frame *frame)
{
    if (frame->object && frame->object->last_offset != FRAME_UNKNOWN_OFFSET)
        return frame->object->last_offset;
    int offset = (int)vm_place_of(frame->unit, frame->ip)->offset;
    /* A suspended generator stands at the instruction that it will run next. */
    bool is_suspended = (frame->flags & FRAME_IN_GENERATOR) && generator_of(frame)->state != GENERATOR_RUNNING &&
                        (frame->ip->op == VM_YIELD || frame->ip->op == VM_MAKE_GENERATOR);
    return 2 * (offset + is_suspended);
}

int frame_line(const vm_frame *frame)
{
    if (frame->object && frame->object->f_lineno > 0)
        return frame->object->f_lineno;
    int offset = frame_offset(frame);
    if (!(frame->flags & FRAME_IN_OBJECT) && frame->unit->is_traced &&
        2 * (int)frame->unit->places[frame->last_trace].offset == offset)
        return frame->unit->instructions[frame->last_trace].line;
    return PyCode_Addr2Line(frame_code(frame), offset);
}

static vm_frame *settled(const PyFrameObject *self)
{
    frames_settle();
    return self->frame;
}

int PyFrame_GetLineNumber(PyFrameObject *self) { return frame_line(settled(self)); }
int PyFrame_GetLasti(PyFrameObject *self) { return frame_offset(settled(self)); }
PyCodeObject *PyFrame_GetCode(PyFrameObject *self) { return (PyCodeObject *)Py_NewRef(self->code); }
PyObject *PyFrame_GetGlobals(PyFrameObject *self) { return Py_NewRef(self->frame->function->func_globals); }
PyObject *PyFrame_GetBuiltins(PyFrameObject *self) { return Py_NewRef(self->frame->function->func_builtins); }
PyObject *PyFrame_GetLocals(PyFrameObject *self) { return frame_locals_view(settled(self)); }

/* Variables are always read and written in place, so there is nothing to copy. */
int PyFrame_FastToLocalsWithError(PyFrameObject *self) { return 0; }
void PyFrame_FastToLocals(PyFrameObject *self) {}
void PyFrame_LocalsToFast(PyFrameObject *self, int clear) {}

PyFrameObject *PyFrame_GetBack(PyFrameObject *self)
{
    return FRAME(Py_XNewRef(self->frame->previous ? frame_object_of(self->frame->previous) : self->f_back));
}

static PyObject *owner_of(PyFrameObject *self)
{
    return self->frame->flags & FRAME_IN_GENERATOR ? Py_NewRef(generator_of(self->frame)) : NULL;
}

PyObject *PyFrame_GetVar(PyFrameObject *self, PyObject *name)
{
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "name must be str, not %s", Py_TYPE(name)->tp_name);
    for (int i = 0; i < self->code->co_nlocalsplus; i++) {
        PyObject *value = frame_variable(settled(self), i);
        if (value && PyUnicode_Equal(PyTuple_GET_ITEM(self->code->co_localsplusnames, i), name))
            return Py_NewRef(value);
    }
    return PyErr_Format(PyExc_NameError, "variable %R does not exist", name);
}

PyObject *PyFrame_GetVarString(PyFrameObject *self, const char *name)
{
    OWNED PyObject *text = PyUnicode_FromString(name);
    return text ? PyFrame_GetVar(self, text) : NULL;
}

/* Extensions read these fields of CPython's record of a frame: greenlet walks that of PyThreadState_GetFrame, and yappi
 * looks at the instruction after PyFrame_GetGenerator, to tell a yield from a return. */
typedef struct {
    void *executable, *previous, *unused[4];
    PyFrameObject *object;
    const char *instruction;
    void *stack_pointer;
    uint16_t return_offset;
    char owner;
    void *first_slot;
} stand_in;

static stand_in *stand_in_of(PyFrameObject *self)
{
    enum { OWNED_BY_GENERATOR = 1 };
    if (!self->stand_in && (self->stand_in = heap_alloc(sizeof(stand_in)))) {
        stand_in *record = self->stand_in;
        *record = (stand_in){.object = self, .stack_pointer = &record->first_slot, .owner = OWNED_BY_GENERATOR};
    }
    return self->stand_in;
}

PyFrameObject *PyThreadState_GetFrame(PyThreadState *thread)
{
    frames_settle();
    PyFrameObject *self = thread->current_frame ? frame_object_of(thread->current_frame) : NULL;
    if (thread->current_frame && !self)
        PyErr_Clear();
    return self && stand_in_of(self) ? FRAME(Py_NewRef(self)) : NULL;
}

PyObject *PyFrame_GetGenerator(PyFrameObject *self)
{
    stand_in *record = self->frame->flags & FRAME_IN_GENERATOR ? stand_in_of(self) : NULL;
    if (record)
        record->instruction = PyBytes_AS_STRING(((code_object *)self->code)->bytecode) + PyFrame_GetLasti(self);
    return record ? owner_of(self) : NULL;
}

static int frame_object_clear(PyObject *object)
{
    PyFrameObject *self = FRAME(object);
    Py_CLEAR(self->f_trace);
    Py_CLEAR(self->extra_locals);
    Py_CLEAR(self->locals_copy);
    if (has_moved_in(self)) {
        Py_CLEAR(self->overwritten);
        for (int i = self->code->co_nlocalsplus; i--;)
            Py_CLEAR(self->frame->slots[i]);
        Py_CLEAR(self->frame->locals);
    }
    return 0;
}

static void frame_object_dealloc(PyObject *object)
{
    PyFrameObject *self = FRAME(object);
    gc_untrack(object);
    frame_object_clear(object);
    if (has_moved_in(self))
        Py_DECREF(self->frame->function);
    Py_XDECREF(self->overwritten);
    Py_XDECREF(self->f_back);
    Py_DECREF(self->code);
    heap_free(self->stand_in);
    object_free_gc(object);
}

static int frame_object_traverse(PyObject *object, visitproc visit, void *arg)
{
    PyFrameObject *self = FRAME(object);
    Py_VISIT(self->f_back);
    Py_VISIT(self->f_trace);
    Py_VISIT(self->extra_locals);
    Py_VISIT(self->locals_copy);
    Py_VISIT(self->overwritten);
    if (!has_moved_in(self))
        return 0;
    Py_VISIT(self->frame->function);
    Py_VISIT(self->frame->locals);
    for (int i = 0; i < self->code->co_nlocalsplus; i++)
        Py_VISIT(self->frame->slots[i]);
    return 0;
}

static PyObject *frame_object_repr(PyObject *self)
{
    const PyCodeObject *code = FRAME(self)->code;
    return PyUnicode_FromFormat("<frame at %p, file %R, line %d, code %S>", self, code->co_filename,
                                PyFrame_GetLineNumber(FRAME(self)), code->co_name);
}

BUILTIN_METHOD_NOARGS(frame, clear, "Drop the frame's references to its variables.")
{
    vm_frame *frame = FRAME(self)->frame;
    if (has_moved_in(FRAME(self))) {
        frame_object_clear(self);
        return Py_None;
    }
    OWNED generator *owner = (generator *)owner_of(FRAME(self));
    if (!owner || generator_of(frame)->state == GENERATOR_RUNNING)
        return PyErr_Format(PyExc_RuntimeError, "cannot clear an executing frame");
    if (owner->state != GENERATOR_NEW)
        return PyErr_Format(PyExc_RuntimeError, "cannot clear a suspended frame");
    generator_finalize((PyObject *)owner);
    return Py_None;
}

BUILTIN_METHOD_NOARGS(frame, __sizeof__, "The size of the object and its variables.")
{
    return PyLong_FromSize_t(sizeof(PyFrameObject) + sizeof(vm_frame) +
                             FRAME(self)->code->co_nlocalsplus * sizeof(PyObject *));
}

static PyObject *or_none(void *result) { return result || error_occurred() ? result : Py_None; }

static PyObject *get_back(PyObject *self, void *unused) { return or_none(PyFrame_GetBack(FRAME(self))); }
static PyObject *get_generator(PyObject *self, void *unused) { return or_none(owner_of(FRAME(self))); }
static PyObject *get_locals(PyObject *self, void *unused) { return PyFrame_GetLocals(FRAME(self)); }
static PyObject *get_globals(PyObject *self, void *unused) { return PyFrame_GetGlobals(FRAME(self)); }
static PyObject *get_builtins(PyObject *self, void *unused) { return PyFrame_GetBuiltins(FRAME(self)); }
static PyObject *get_lasti(PyObject *self, void *unused) { return PyLong_FromLong(PyFrame_GetLasti(FRAME(self))); }
static PyObject *get_trace(PyObject *self, void *unused) { return or_none(Py_XNewRef(FRAME(self)->f_trace)); }
static PyObject *get_trace_opcodes(PyObject *self, void *unused) { return bool_from(FRAME(self)->trace_opcodes); }

static PyObject *get_code(PyObject *self, void *unused)
{
    return PySys_Audit("object.__getattr__", "Os", self, "f_code") < 0 ? NULL : Py_NewRef(FRAME(self)->code);
}

static PyObject *get_lineno(PyObject *self, void *unused)
{
    int line = PyFrame_GetLineNumber(FRAME(self));
    return line < 0 ? Py_None : PyLong_FromLong(line);
}

static int set_lineno(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_AttributeError, "cannot delete attribute");
    if (!PyLong_CheckExact(value))
        return error_format(PyExc_ValueError, "lineno must be an integer");
    return tracing_jump(FRAME(self)->frame, value);
}

static int set_trace(PyObject *self, PyObject *value, void *unused)
{
    Py_XSETREF(FRAME(self)->f_trace, value == Py_None ? NULL : Py_XNewRef(value));
    return 0;
}

static int set_trace_opcodes(PyObject *self, PyObject *value, void *unused)
{
    if (!value || !PyBool_Check(value))
        return error_format(PyExc_TypeError, value ? "attribute value type must be bool" : "cannot delete attribute");
    if ((FRAME(self)->trace_opcodes = value == Py_True))
        hooks_want_opcodes();
    return 0;
}

PyTypeObject PyFrame_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "frame",
    .tp_doc = "The state of one call.",
    .tp_basicsize = sizeof(PyFrameObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = frame_object_dealloc,
    .tp_traverse = frame_object_traverse,
    .tp_clear = frame_object_clear,
    .tp_repr = frame_object_repr,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(frame, clear), BUILTIN_ROW(frame, __sizeof__), {0}},
    .tp_members = (PyMemberDef[]){{"f_trace_lines", Py_T_BOOL, offsetof(PyFrameObject, trace_lines)}, {0}},
    .tp_getset =
        (PyGetSetDef[]){
            {"f_back", get_back},
            {"f_builtins", get_builtins},
            {"f_code", get_code},
            {"f_generator", get_generator},
            {"f_globals", get_globals},
            {"f_lasti", get_lasti},
            {"f_lineno", get_lineno, set_lineno},
            {"f_locals", get_locals},
            {"f_trace", get_trace, set_trace},
            {"f_trace_opcodes", get_trace_opcodes, set_trace_opcodes},
            {0},
        },
};
CORE_TYPE(PyFrame_Type);
