/* vm/ops/appending.h: makes `text += more` take linear time, wherever the text is kept. */
#pragma once

#include "vm/ops/handler.h"

/* A shorter text is quicker to copy than to trace to its holder. */
enum { VM_LONG_TEXT = 512 };

/* Runs a BINARY that adds two exact strs. */
HANDLER(vm_append_to_long_text);
