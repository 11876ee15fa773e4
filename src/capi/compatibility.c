/* capi/compatibility.c: entry points that extensions import and that have no counterpart inside Krait. */
#include "vm/vm.h"

/* Nothing traces allocations, which is what -2 says. */
int PyTraceMalloc_Track(unsigned domain, uintptr_t block, size_t size) { return -2; }
int PyTraceMalloc_Untrack(unsigned domain, uintptr_t block) { return -2; }

int(Py_IsTrue)(PyObject *object) { return object == Py_True; }
int(Py_IsFalse)(PyObject *object) { return object == Py_False; }

int PyEval_MergeCompilerFlags(PyCompilerFlags *flags) { return (flags->cf_flags |= vm_future_flags()) != 0; }
