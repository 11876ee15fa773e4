/* jit/rebuild.h: from the state of compiled code to that of the interpreter. */
#pragma once

#include "jit/region.h"

/* Rebuilds the frames of a region and of those that have called it. No exception may be set. If memory runs out, one
 * is; the result then says whether there are all the frames. Finalizers that fall due are put off. */
bool rebuild_frames(activation innermost, const int64_t *registers);
