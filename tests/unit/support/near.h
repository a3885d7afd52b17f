/* near.h - comparing floats in tests. */
#ifndef SN_SUPPORT_NEAR_H
#define SN_SUPPORT_NEAR_H

#include "support/test.h"

#include <math.h>

/* Fails on NaN too. */
#define ASSERT_NEAR(actual, expected, tolerance) \
    do { \
        const double near_actual = (double)(actual); \
        const double near_expected = (double)(expected); \
        if (near_actual != near_expected && !(fabs(near_actual - near_expected) <= (tolerance))) \
            FAIL("%s is %.17g, not %.17g", #actual, near_actual, near_expected); \
    } while (0)

#endif
