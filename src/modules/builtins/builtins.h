/* modules/builtins/builtins.h: the groups of functions that make up the builtins module. */
#pragma once

#include "model/signature.h"

extern PyMethodDef builtins_code_functions[], builtins_console_functions[], builtins_loop_functions[];
