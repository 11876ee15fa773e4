/* state/upcalls.h: the only calls that go from a lower folder to a higher one.
 * Besides those declared here, any layer may use these. scripts/layers.py reads both lists.
 *   warning     PyErr_WarnEx, PyErr_WarnFormat, PyErr_WarnExplicitObject, PyErr_ResourceWarning
 *   reporting   PyErr_WriteUnraisable, PyErr_FormatUnraisable, PyErr_ProgramTextObject, _Py_FatalErrorFunc, PySys_Audit
 *   importing   PyImport_Import*, PyImport_GetModule, PySys_GetObject
 *   codecs      PyCodec_*
 *   waiting     PyErr_CheckSignals, PyEval_SaveThread, PyEval_RestoreThread
 *   the frame   PyEval_GetFrame, PyEval_GetFrameLocals, PyEval_GetGlobals, PyEval_GetBuiltins
 *   types       PyGen_Type, PyTraceBack_Type
 *   slow paths  _Py_Dealloc, error_stack_overflow, vm_settle_frames, vm_widen_caller
 */
#pragma once

#include "Python.h"
#include "base/compiler.h"

/* runtime/: serves and clears every bit of the poll word but POLL_COLLECT. Returns -1 if a handler raised. */
int runtime_handle_poll(void);

/* runtime/: the dict of the builtins module and the running sys.modules (both borrowed). */
PyObject *runtime_builtins(void);
PyObject *runtime_modules(void);
/* runtime/: the main interpreter's builtins. Only these outlast every cache, so only these may be made immortal. */
PyObject *runtime_main_builtins(void);
/* runtime/: one of those as it was at start-up (new reference). */
PyObject *runtime_original_builtin(PyObject *name);

/* runtime/: runs a codec that must be a text encoding; PyCodec_Encode and PyCodec_Decode accept any. */
PyObject *codec_run_text(PyObject *object, const char *encoding, const char *errors, bool encodes);

/* runtime/: unmarshals the body of deferred code, in which the first `count` references stand for `labels`. */
PyObject *marshal_read_body(PyObject *body, PyObject *const *labels, int count);

/* vm/: the vectorcall of every Python function. */
PyObject *vm_call_function(PyObject *function, PyObject *const *args, size_t nargsf, PyObject *kwnames);

/* vm/: the class and the first argument (new references) that `super()` stands for in the running frame. */
int vm_super_arguments(PyTypeObject **type, PyObject **self);

/* vm/: visits the variables of the calls that this thread is in. */
void vm_visit_variables(visitproc visit, void *arg);

/* vm/: frees the register code made for a code object. */
struct vm_unit;
void vm_unit_free(struct vm_unit *unit);

/* modules/: the current value of the built-in called `name`, for __reduce__ methods (new reference). */
PyObject *builtins_lookup(PyObject *name);

/* modules/: sum(), where `lost` is what rounding has taken from a `start` that is a float. */
PyObject *builtins_sum_from(PyObject *iterator, PyObject *start, double lost);

/* modules/: when to finalize an object among garbage. 0 unless it is a stream, and later the nearer it is to a file. */
int io_closing_turn(PyTypeObject *type);
