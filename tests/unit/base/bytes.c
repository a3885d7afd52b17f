/* The checksum, the hash table and UTF-8. */
#include "support/test.h"

#include "base/crc32.h"
#include "base/cursor.h"
#include "base/dict.h"
#include "base/random.h"

#include <zlib.h>

TEST(the_checksum_equals_zlibs_at_every_size_and_alignment)
{
    sn_random random = {1};
    uint8_t data[1024];

    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)sn_random_next(&random);
    for (uint32_t size = 0; size < 1000; size++) {
        const uint8_t *start = data + size % 17;
        assert_int_equal(sn_crc32((sn_bytes){(const char *)start, size}), crc32(0, start, size));
    }
}

TEST(a_dictionary_numbers_keys_in_order_of_first_sight)
{
    sn_dict *dict = sn_dict_new();

    assert_int_equal(sn_dict_find(dict, sn_bytes_of("")), SN_DICT_ABSENT);
    for (uint32_t i = 0; i < 20000; i++) {
        const uint32_t key = i % 5000;
        const sn_bytes bytes = {(const char *)&key, sizeof key};

        assert_int_equal(sn_dict_find(dict, bytes), i < 5000 ? SN_DICT_ABSENT : key);
        assert_int_equal(sn_dict_add(dict, bytes), key);
        assert_true(sn_bytes_equal(sn_dict_text(dict, key), bytes));
    }
    sn_dict_release(dict);
}

TEST(a_cursor_stays_failed_after_a_read_past_the_end)
{
    sn_cursor cursor = {.rest = {"\x01\x02\x03", 3}};

    assert_int_equal(sn_cursor_u16(&cursor), 0x0201);
    assert_int_equal(sn_cursor_u16(&cursor), 0);
    assert_int_equal(sn_cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
}

TEST(only_well_formed_utf8_is_a_character)
{
    static const char *const bad[] = {"\x80",         "\xC0\x80",         "\xE6\xB5",
                                      "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF"};
    uint32_t code = 0;

    assert_int_equal(sn_utf8_next(sn_bytes_of("海"), &code), 3);
    assert_int_equal(code, 0x6D77);
    for (size_t i = 0; i < SN_COUNT(bad); i++)
        assert_int_equal(sn_utf8_next(sn_bytes_of(bad[i]), NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_equals_zlibs_at_every_size_and_alignment),
        cmocka_unit_test(a_dictionary_numbers_keys_in_order_of_first_sight),
        cmocka_unit_test(a_cursor_stays_failed_after_a_read_past_the_end),
        cmocka_unit_test(only_well_formed_utf8_is_a_character),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
