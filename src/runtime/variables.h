/* runtime/variables.h: what shutting down needs of the variables that PER_INTERPRETER lists. */
#pragma once

#include "model/object.h"

/* Visits the values of the current interpreter's, as a tp_traverse does. */
int interpreter_visit_variables(visitproc visit, void *arg);
