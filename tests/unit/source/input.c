/* Inputs, plain and gzipped, through a pipe that gives one byte at a time. */
#include "support/test.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "source/input.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

static void put_gzipped(sn_buffer *out, sn_bytes plain)
{
    enum { ROOM = 1 << 16 };
    z_stream zlib = {.next_in = sn_unconst(plain.data),
                     .avail_in = (uInt)plain.size,
                     .next_out = (Bytef *)sn_buffer_reserve(out, ROOM),
                     .avail_out = ROOM};

    assert_int_equal(deflateInit2(&zlib, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    out->size += zlib.total_out;
    deflateEnd(&zlib);
}

/* Returns the status that ended the input. */
static sn_status trickle(sn_bytes bytes, sn_buffer *out, sn_error *err)
{
    int ends[2];
    sn_bytes got;
    sn_status st = SN_AGAIN;

    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);

    sn_input *input = sn_input_adopt(ends[0], "pipe");
    for (size_t at = 0; st == SN_OK || st == SN_AGAIN; at++) {
        if (at < bytes.size)
            assert_int_equal(write(ends[1], bytes.data + at, 1), 1);
        else if (at == bytes.size)
            close(ends[1]);
        if ((st = sn_input_read(input, &got, err)) == SN_OK)
            sn_buffer_put(out, got);
    }
    sn_input_close(input);
    return st;
}

TEST(gzip_members_and_plain_bytes_follow_one_another)
{
    sn_buffer in = {0}, out = {0}, expected = {0};
    sn_error err;

    sn_buffer_fill(&expected, 'a', 1000000);
    put_gzipped(&in, sn_buffer_bytes(&expected));
    put_gzipped(&in, sn_bytes_of("second"));
    sn_buffer_put_string(&in, "\x1F plain");
    sn_buffer_put_string(&expected, "second\x1F plain");
    assert_int_equal(trickle(sn_buffer_bytes(&in), &out, &err), SN_END);
    assert_true(sn_bytes_equal(sn_buffer_bytes(&out), sn_buffer_bytes(&expected)));
    sn_buffer_free(&in);
    sn_buffer_free(&out);
    sn_buffer_free(&expected);
}

TEST(a_cut_gzip_gives_what_it_has_and_then_fails)
{
    sn_buffer in = {0}, out = {0};
    sn_error err;

    put_gzipped(&in, sn_bytes_of("readings"));
    in.size -= 3;
    assert_int_equal(trickle(sn_buffer_bytes(&in), &out, &err), SN_EDATA);
    ASSERT_CONTAINS(err.text, "the gzip data is cut short");
    assert_string_equal(sn_buffer_string(&out), "readings");
    sn_buffer_free(&in);
    sn_buffer_free(&out);
}

TEST(an_input_that_ends_within_the_gzip_magic_is_plain)
{
    sn_buffer out = {0};
    sn_error err;

    assert_int_equal(trickle(sn_bytes_of("\x1F\x8B"), &out, &err), SN_END);
    assert_string_equal(sn_buffer_string(&out), "\x1F\x8B");
    sn_buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_members_and_plain_bytes_follow_one_another),
        cmocka_unit_test(a_cut_gzip_gives_what_it_has_and_then_fails),
        cmocka_unit_test(an_input_that_ends_within_the_gzip_magic_is_plain),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
