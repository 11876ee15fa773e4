/* runtime/import/other_builds.h: errors that name an extension module which was built for another Python. */
#pragma once

#include "runtime/runtime.h"

int other_builds_install(PyObject *importlib);
