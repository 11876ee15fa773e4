/* bytearrayobject.h: a name that extensions include; Python.h declares all of it. */
#pragma once

#include "Python.h"
