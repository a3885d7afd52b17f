/* hash.h - a 64-bit hash, for tables, sampling and digests. Not for secrets.
 *
 * Samples and stored digests depend on these values, so they never change. sn(5) defines them. */
#ifndef SN_BASE_HASH_H
#define SN_BASE_HASH_H

#include "base/bytes.h"

/* Scrambles one word, one to one (the SplitMix64 finaliser). */
static inline uint64_t sn_hash_mix(uint64_t x)
{
    x = (x ^ (x >> 30U)) * UINT64_C(0xBF58476D1CE4E5B9);
    x = (x ^ (x >> 27U)) * UINT64_C(0x94D049BB133111EB);
    return x ^ (x >> 31U);
}

/* Folds `word` into `hash`. */
static inline uint64_t sn_hash_word(uint64_t hash, uint64_t word)
{
    return sn_hash_mix((hash + UINT64_C(0x9E3779B97F4A7C15)) ^ word);
}

/* Folds `bytes`, and their size, into `hash`. */
uint64_t sn_hash_bytes(uint64_t hash, sn_bytes bytes);

/* A hash as a number in [0, 1). */
static inline double sn_hash_fraction(uint64_t hash)
{
    return (double)(hash >> 11U) * 0x1p-53;
}

#endif
