/* state/poll.h: the word through which signals, other threads and the heap ask the running thread to pause. */
#pragma once

#include "base/compiler.h"

enum {
    POLL_SIGNALS = 1,
    POLL_PENDING_CALLS = 2,
    POLL_DROP_GIL = 4,
    POLL_ASYNC_EXCEPTION = 8,
    POLL_COLLECT = 16,
};

extern uint32_t poll_word;

/* These three are safe in a signal handler and without the GIL. */
ALWAYS_INLINE uint32_t poll_pending(void) { return __atomic_load_n(&poll_word, __ATOMIC_RELAXED); }
ALWAYS_INLINE void poll_request(uint32_t bits) { __atomic_fetch_or(&poll_word, bits, __ATOMIC_SEQ_CST); }
ALWAYS_INLINE void poll_clear(uint32_t bits) { __atomic_fetch_and(&poll_word, ~bits, __ATOMIC_SEQ_CST); }
