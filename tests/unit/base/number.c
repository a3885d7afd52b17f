/* Numbers against libc, which is slow but exact. */
#include "support/test.h"

#include "base/number.h"
#include "base/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { TRIALS = 50000 };

static const char *printed(char text[static SN_NUMBER_TEXT_MAX], double value)
{
    text[sn_print_float(text, value)] = '\0';
    return text;
}

static uint64_t bits_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void random_decimal(sn_random *random, char *text, size_t size)
{
    const uint64_t whole = sn_random_next(random) >> sn_random_below(random, 64);
    const uint64_t fraction = sn_random_below(random, 1000000);
    const int used = snprintf(text, size, "%s%" PRIu64 ".%0*" PRIu64, whole % 2 != 0 ? "-" : "",
                              whole / 2, (int)sn_random_below(random, 9), fraction);

    if (fraction % 4 == 0)
        snprintf(text + used, size - (size_t)used, "e%d", (int)sn_random_below(random, 80) - 40);
}

TEST(decimals_parse_to_the_same_bits_as_strtod)
{
    sn_random random = {1};

    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        char text[80];
        double value;

        random_decimal(&random, text, sizeof text);
        assert_true(sn_parse_float(sn_bytes_of(text), &value));
        assert_int_equal(bits_of(value), bits_of(strtod(text, NULL)));
    }
}

TEST(anything_but_a_whole_decimal_is_refused)
{
    static const char *const bad[] = {"",     "-",   ".",   "37x.2", " 1",    "1 ",  "1e", "e5",
                                      "0x10", "nan", "inf", "1e400", "1.2.3", "--1", "1,5"};
    double value;

    for (size_t i = 0; i < SN_COUNT(bad); i++)
        if (sn_parse_float(sn_bytes_of(bad[i]), &value))
            FAIL("took '%s'", bad[i]);
}

TEST(integers_parse_up_to_their_limits)
{
    int64_t value;

    assert_true(sn_parse_int(sn_bytes_of("-9223372036854775808"), &value));
    assert_true(value == INT64_MIN);
    assert_true(sn_parse_int(sn_bytes_of("+000009223372036854775807"), &value));
    assert_true(value == INT64_MAX);
    assert_false(sn_parse_int(sn_bytes_of("9223372036854775808"), &value));
    assert_false(sn_parse_int(sn_bytes_of("18446744073709551617"), &value));
    assert_false(sn_parse_int(sn_bytes_of("1.0"), &value));
    assert_false(sn_parse_int(sn_bytes_of("-"), &value));
}

TEST(integers_print_as_printf_does)
{
    sn_random random = {2};

    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        const int64_t value =
            trial == 0 ? INT64_MIN : (int64_t)sn_random_next(&random) >> (trial % 64);
        char ours[SN_NUMBER_TEXT_MAX], libc[SN_NUMBER_TEXT_MAX];

        ours[sn_print_int(ours, value)] = '\0';
        snprintf(libc, sizeof libc, "%" PRId64, value);
        assert_string_equal(ours, libc);
    }
}

static int significant_digits(const char *text)
{
    const char *first = strpbrk(text, "123456789");
    int count = 0, through_last_nonzero = 0;

    for (const char *at = first; at != NULL && *at != '\0' && *at != 'e'; at++) {
        count += sn_is_digit(*at);
        if (*at >= '1' && *at <= '9')
            through_last_nonzero = count;
    }
    return through_last_nonzero;
}

TEST(floats_read_back_and_one_digit_fewer_does_not)
{
    sn_random random = {3};

    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        const uint64_t bits = sn_random_next(&random);
        char text[80];
        double value;

        memcpy(&value, &bits, sizeof value);
        if (trial % 2 == 0)
            value = (double)(bits >> (trial / 2 % 64)) / sn_powers_of_ten[bits % SN_EXACT_POWERS];
        if (!isfinite(value))
            continue;
        assert_int_equal(bits_of(strtod(printed(text, value), NULL)), bits_of(value));

        const int digits = significant_digits(text);
        snprintf(text, sizeof text, "%.*e", digits - 2, value);
        assert_true(digits <= 1 || strtod(text, NULL) != value);
    }
}

TEST(floats_are_laid_out_plainly_unless_very_large_or_small)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{10, "10"},
                 {-0.0, "-0"},
                 {0.1, "0.1"},
                 {-375.25, "-375.25"},
                 {0.000123, "0.000123"},
                 {1e-7, "1e-07"},
                 {1e20, "100000000000000000000"},
                 {1.5e21, "1.5e+21"},
                 {5e-324, "5e-324"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {0x1p-44, "5.684341886080802e-14"},
                 {-INFINITY, "-1e999"}};
    char text[SN_NUMBER_TEXT_MAX];

    for (size_t i = 0; i < SN_COUNT(cases); i++)
        assert_string_equal(printed(text, cases[i].value), cases[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_parse_to_the_same_bits_as_strtod),
        cmocka_unit_test(anything_but_a_whole_decimal_is_refused),
        cmocka_unit_test(integers_parse_up_to_their_limits),
        cmocka_unit_test(integers_print_as_printf_does),
        cmocka_unit_test(floats_read_back_and_one_digit_fewer_does_not),
        cmocka_unit_test(floats_are_laid_out_plainly_unless_very_large_or_small),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
