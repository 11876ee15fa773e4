/* jit/x64/thunks.h: short routines that all regions share. They keep every register but RAX, R11 and XMM15. */
#pragma once

#include "base/compiler.h"

typedef enum {
    THUNK_BOX_INT,   /* RAX, which is not small, to a new reference in RAX, or zero; the zero flag tells */
    THUNK_SPARE_BOX, /* refills heap.spare, and gives it likewise */
    THUNK_ALLOCATE,  /* RAX bytes, likewise */
    THUNK_FREE, /* the object in RAX; the zero flag is clear if finalizers are due. Does not keep the XMM registers. */
    THUNK_FREE_KEEPING_FLOATS,
    THUNK_LEAVE,     /* through exit number RAX of the region that the caller has pushed; gives the next instruction */
    THUNK_ABANDONED, /* where a call out returns to once the frames have been rebuilt */
    THUNK_COUNT,
} thunk;

extern const void *thunks[THUNK_COUNT];

/* A call that frames may be rebuilt under is followed by a NOP whose operand is the address of one of these. */
typedef struct {
    struct jit_region *region;
    int32_t exit;
    int32_t callback_depth; /* for machine_callback_depth */
} call_record;

/* Makes them on first use. */
bool thunks_prepare(void);
