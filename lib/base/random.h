/* random.h - seeded pseudo-random numbers. Set `state` to the seed to start. */
#ifndef SN_BASE_RANDOM_H
#define SN_BASE_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t state;
} sn_random;

uint64_t sn_random_next(sn_random *random);
/* In [0, bound), for a bound above 0. */
uint64_t sn_random_below(sn_random *random, uint64_t bound);
/* In [0, 1). */
double sn_random_fraction(sn_random *random);
/* Normal, with mean 0 and deviation 1. */
double sn_random_normal(sn_random *random);

#endif
