/* types/context.h: what the _contextvars module needs beyond the public API. */
#pragma once

#include "Python.h"

/* Token.MISSING. */
extern PyObject context_no_value;
