/* capi/compatibility.c: entry points that extensions import and that have no counterpart inside Krait. */
#include "vm/vm.h"

int(Py_IsTrue)(PyObject *object) { return object == Py_True; }
int(Py_IsFalse)(PyObject *object) { return object == Py_False; }

int PyEval_MergeCompilerFlags(PyCompilerFlags *flags) { return (flags->cf_flags |= vm_future_flags()) != 0; }
