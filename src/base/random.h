/* base/random.h: random bytes from the kernel. */
#pragma once

#include "base/compiler.h"

/* Fills the buffer. Returns -1 with errno set on failure. */
int os_random(void *buffer, size_t size);
