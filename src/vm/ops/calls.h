/* vm/ops/calls.h: calls, as tracing needs them. */
#pragma once

#include "vm/ops/handler.h"

/* Makes the call that a call instruction describes, on the C stack. Releases no operand. */
PyObject *vm_call_natively(vm_instruction *ip, vm_frame *frame);
