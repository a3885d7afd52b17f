/* test.h - cmocka, with the headers that it needs first. */
#ifndef SN_SUPPORT_TEST_H
#define SN_SUPPORT_TEST_H

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Defines a test that needs no fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Fails the test. Unlike cmocka's own macros, it tells static analysis that it does not return. */
#define FAIL(...) \
    do { \
        fail_msg(__VA_ARGS__); \
        abort(); \
    } while (0)

/* Asserts that a call succeeds; `err` is the sn_error that it fills in. */
#define ASSERT_OK(call, err) \
    do { \
        if ((call) != SN_OK) \
            FAIL("%s: %s", #call, (err).text); \
    } while (0)

#define ASSERT_CONTAINS(text, part) \
    do { \
        if (strstr((text), (part)) == NULL) \
            FAIL("\"%s\" lacks \"%s\"", (text), (part)); \
    } while (0)

#endif
