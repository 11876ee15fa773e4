/* jit/rebuild.h: from the state of compiled code to that of the interpreter. */
#pragma once

#include "jit/region.h"

/* Rebuilds the frames of a region and of those that have called it. No exception may be set. If memory runs out, one
 * is. Finalizers that fall due are put off. */
rebuilding rebuild_frames(activation innermost, const int64_t *registers);
