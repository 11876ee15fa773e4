/* jit/intrinsics.h: what compiled code knows about builtins. */
#pragma once

#include "jit/consumer.h"
#include "jit/profile.h"

typedef struct {
    const char *owner; /* a module or a type; empty for a type itself */
    const char *name;  /* NULL stands for the rest of the owner's */
    uint32_t changes;  /* what a call of the builtin itself may change */
    /* Compiles the usual cases inline, for `least` to `most` arguments, or returns false. May be NULL. */
    bool (*build)(const void *detail);
    uint8_t least, most;
    const void *detail;
    consumption consumes; /* what it does with a generator that is its one argument */
} intrinsic;

extern const intrinsic intrinsics[];

/* The row for a builtin. The first is for one that nothing is known of. */
uint32_t intrinsic_find(const char *owner, const char *name);

/* For `build`: the object whose method is being called. */
ir_ref native_receiver(void);

bool build_len(const void *unused);
