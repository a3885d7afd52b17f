/* Runs a target on the named files, without libFuzzer. */
#include "fuzz.h"

#include "base/file.h"

enum { INPUT_MAX = 1 << 20 };

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        sn_buffer input = {0};
        sn_error err;

        FUZZ_CHECK(sn_file_read(argv[i], INPUT_MAX, &input, &err) == SN_OK);
        fuzz_one(sn_buffer_bytes(&input));
        sn_buffer_free(&input);
    }
    return 0;
}
