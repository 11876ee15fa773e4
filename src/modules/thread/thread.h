/* modules/thread/thread.h: the parts of the _thread module. */
#pragma once

#include "modules/define.h"
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"

extern PyTypeObject thread_lock_type, thread_rlock_type, thread_local_type, thread_handle_type;
extern PyMethodDef thread_starting_functions[];
