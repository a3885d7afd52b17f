/* Statements, a NUL, then the file of snquery --state. */
#include "../fuzz.h"

#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#define STATE_PATH "fuzz.state"

void fuzz_one(sn_bytes input)
{
    const int fd = open(STATE_PATH, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    sn_buffer statements = {0};
    sn_error err;

    sn_buffer_put(&statements, fuzz_take_until(&input, '\0'));
    FUZZ_CHECK(sn_file_write(fd, STATE_PATH, input, &err) == SN_OK);
    close(fd);

    /* Without quotes they name no file. */
    const char *text = sn_buffer_string(&statements);
    if (strchr(text, '\'') == NULL)
        fuzz_query((sn_query_settings){
            .texts = &text, .text_count = 1, .state_path = STATE_PATH, .final = true});
    sn_buffer_free(&statements);
}
