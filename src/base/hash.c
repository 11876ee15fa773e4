/* base/hash.c: SipHash-1-3, by Aumasson and Bernstein, and the process's key for it. */
#include "base/hash.h"

#include "Python.h"

#include <string.h>
#include <sys/random.h>

/* numba reads the key by this name, to hash as Python does. Only the first two words are used. */
Py_EXPORTED_SYMBOL uint64_t _Py_HashSecret[3];

bool hash_seed_randomly(void)
{
    return getrandom(_Py_HashSecret, sizeof _Py_HashSecret, GRND_INSECURE) == sizeof _Py_HashSecret ||
           getentropy(_Py_HashSecret, sizeof _Py_HashSecret) == 0;
}

void hash_seed(uint32_t seed)
{
    uint8_t key[sizeof _Py_HashSecret] = {0};
    uint32_t state = seed;
    for (size_t i = 0; seed && i < sizeof key; i++) {
        state = state * 214013 + 2531011;
        key[i] = (uint8_t)(state >> 16);
    }
    memcpy(_Py_HashSecret, key, sizeof key);
}

typedef struct {
    uint64_t a, b, c, d;
} sip_state;

ALWAYS_INLINE uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

ALWAYS_INLINE void sip_round(sip_state *s)
{
    s->a += s->b;
    s->c += s->d;
    s->b = rotate(s->b, 13) ^ s->a;
    s->d = rotate(s->d, 16) ^ s->c;
    s->a = rotate(s->a, 32) + s->d;
    s->c += s->b;
    s->b = rotate(s->b, 17) ^ s->c;
    s->d = rotate(s->d, 21) ^ s->a;
    s->c = rotate(s->c, 32);
}

ALWAYS_INLINE void sip_absorb(sip_state *s, uint64_t word)
{
    s->d ^= word;
    sip_round(s);
    s->a ^= word;
}

ALWAYS_INLINE uint64_t load(const uint8_t *at, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, at, size);
    return word;
}

/* Reads the last size % 8 bytes with overlapping loads instead of a loop. */
ALWAYS_INLINE uint64_t load_tail(const uint8_t *data, size_t size)
{
    if (size >= 8)
        return load(data + size - 8, 8) >> 8 >> (56 - size % 8 * 8);
    if (size >= 4)
        return load(data, 4) | load(data + size - 4, 4) << (size - 4) * 8;
    return size ? data[0] | (uint64_t)data[size / 2] << size / 2 * 8 | (uint64_t)data[size - 1] << (size - 1) * 8 : 0;
}

ALWAYS_INLINE uint64_t sip_hash(uint64_t key0, uint64_t key1, const uint8_t *data, size_t size)
{
    sip_state s = {key0 ^ 0x736f6d6570736575, key1 ^ 0x646f72616e646f6d, key0 ^ 0x6c7967656e657261,
                   key1 ^ 0x7465646279746573};
    for (size_t at = 0; at + 8 <= size; at += 8)
        sip_absorb(&s, load(data + at, 8));
    sip_absorb(&s, load_tail(data, size) | (uint64_t)size << 56);
    s.c ^= 0xff;
    sip_round(&s);
    sip_round(&s);
    sip_round(&s);
    return s.a ^ s.b ^ s.c ^ s.d;
}

uint64_t hash_with_key(uint64_t key0, uint64_t key1, const void *data, size_t size)
{
    return sip_hash(key0, key1, data, size);
}

intptr_t hash_bytes(const void *data, size_t size)
{
    if (!size)
        return 0;
    intptr_t hash = (intptr_t)sip_hash(_Py_HashSecret[0], _Py_HashSecret[1], data, size);
    return hash == -1 ? -2 : hash;
}

Py_hash_t Py_HashBuffer(const void *data, Py_ssize_t size) { return hash_bytes(data, size); }

PyHash_FuncDef *PyHash_GetFuncDef(void)
{
    static PyHash_FuncDef definition = {Py_HashBuffer, "siphash13", 64, 128};
    return &definition;
}
