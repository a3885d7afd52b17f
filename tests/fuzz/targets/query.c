/* Statements. */
#include "../fuzz.h"

void fuzz_one(sn_bytes input)
{
    sn_buffer copy = {0};

    /* A table is a file, and must not be sought outside the working folder. */
    if (fuzz_contains(input, "'/") || fuzz_contains(input, ".."))
        return;
    sn_buffer_put(&copy, input);

    const char *text = sn_buffer_string(&copy);
    fuzz_query((sn_query_settings){.texts = &text, .text_count = 1});
    sn_buffer_free(&copy);
}
