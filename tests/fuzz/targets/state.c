/* Statements, a NUL, then the file of snquery --state. */
#include "../fuzz.h"

#define STATE_PATH "fuzz.state"

void fuzz_one(sn_bytes input)
{
    sn_buffer statements = {0};

    sn_buffer_put(&statements, fuzz_take_until(&input, '\0'));
    fuzz_write(STATE_PATH, input);

    /* Without quotes they name no file. */
    const char *text = sn_buffer_string(&statements);
    if (strchr(text, '\'') == NULL)
        fuzz_query((sn_query_settings){
            .texts = &text, .text_count = 1, .state_path = STATE_PATH, .final = true});
    sn_buffer_free(&statements);
}
