/* modules/sys/sys.h: the parts of the sys module. */
#pragma once

#include "modules/define.h"
#include "runtime/runtime.h"

extern PyMethodDef sys_hook_functions[], sys_execution_functions[], sys_memory_functions[];

/* Adds the attributes that describe this build and this run. */
int sys_add_facts(PyObject *module);
/* The value of sys.flags, whose int_max_str_digits follows the limit in force. */
extern PyObject *sys_flags;
enum { FLAG_INT_MAX_STR_DIGITS = 17 };
