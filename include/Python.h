/* Python.h: Krait's public C interface, which has the layouts and symbols of CPython 3.14 (cp314). */
#pragma once

#define Py_PYTHON_H

#include "patchlevel.h"
#include "pyconfig.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>
#include <wchar.h>

// clang-format off
/* Each topic builds on those above it. */
#include "krait/base.h"
#include "krait/object.h"
#include "krait/buffer.h"
#include "krait/type.h"
#include "krait/memory.h"
#include "krait/gc.h"
#include "krait/hash.h"
#include "krait/long.h"
#include "krait/float.h"
#include "krait/bytes.h"
#include "krait/codecs.h"
#include "krait/unicode.h"
#include "krait/tuple.h"
#include "krait/list.h"
#include "krait/dict.h"
#include "krait/set.h"
#include "krait/slice.h"
#include "krait/method.h"
#include "krait/descriptor.h"
#include "krait/module.h"
#include "krait/weakref.h"
#include "krait/report.h"
#include "krait/error.h"
#include "krait/call.h"
#include "krait/sys.h"
#include "krait/protocol.h"
#include "krait/code.h"
#include "krait/function.h"
#include "krait/frame.h"
#include "krait/state.h"
#include "krait/thread.h"
#include "krait/context.h"
#include "krait/run.h"
#include "krait/eval.h"
#include "krait/monitoring.h"
#include "krait/arguments.h"
#include "krait/import.h"
#include "krait/lifecycle.h"
#include "krait/config.h"
#include "krait/legacy.h"
#ifndef KRAIT_CORE
#include "krait/aliases.h"
#include "krait/uncommon.h"
#endif
// clang-format on
