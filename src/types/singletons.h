/* types/singletons.h: the types of None and NotImplemented. */
#pragma once

#include "Python.h"

extern PyTypeObject none_type, not_implemented_type;
