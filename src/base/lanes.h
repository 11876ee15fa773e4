/* base/lanes.h: tests on 16 bytes at a time, as lanes of 1, 2 or 4 bytes. */
#pragma once

#include "base/compiler.h"

#include <string.h>

enum { LANES_SIZE = 16 };

typedef uint8_t lanes __attribute__((vector_size(LANES_SIZE)));
typedef uint16_t lanes16 __attribute__((vector_size(LANES_SIZE)));
typedef uint32_t lanes32 __attribute__((vector_size(LANES_SIZE)));

ALWAYS_INLINE lanes lanes_load(const void *address)
{
    lanes loaded;
    memcpy(&loaded, address, sizeof loaded);
    return loaded;
}

/* All ones in each lane of `width` bytes that holds `value`. */
ALWAYS_INLINE lanes lanes_equal(size_t width, lanes block, uint32_t value)
{
    return width == 1   ? (lanes)(block == (uint8_t)value)
           : width == 2 ? (lanes)((lanes16)block == (uint16_t)value)
                        : (lanes)((lanes32)block == value);
}

/* The top bit of each byte. */
ALWAYS_INLINE unsigned lanes_mask(lanes block)
{
#ifdef __SSE2__
    return (unsigned)__builtin_ia32_pmovmskb128((char __attribute__((vector_size(LANES_SIZE))))block);
#else
    unsigned mask = 0;
    for (int i = 0; i < LANES_SIZE; i++)
        mask |= (unsigned)(block[i] >> 7) << i;
    return mask;
#endif
}

ALWAYS_INLINE bool lanes_are_ascii(size_t width, lanes block)
{
    return !lanes_mask(width == 1   ? block
                       : width == 2 ? (lanes)((lanes16)block >> 7 != 0)
                                    : (lanes)((lanes32)block >> 7 != 0));
}

ALWAYS_INLINE void lanes_store(void *address, lanes block) { memcpy(address, &block, sizeof block); }

/* As lanes_mask, with one bit for each lane: that of its first byte. */
ALWAYS_INLINE unsigned lanes_mask_by_lane(size_t width, lanes block)
{
    return lanes_mask(block) & (width == 1 ? 0xffff : width == 2 ? 0x5555 : 0x1111);
}
