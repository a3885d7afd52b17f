/* A line that names a shipped adapter, then bytes for it to decode. */
#include "../fuzz.h"

#include "base/memory.h"

enum { ADAPTERS_MAX = 64 };

/* Compiling for every input would take most of the time. */
static struct {
    char *name;
    sn_adapter *adapter;
} shipped[ADAPTERS_MAX];

static void load(void *context, const char *name, const sn_adapter *listed)
{
    const sn_setting start = {"start", "2026-01-01"};
    const sn_adapter_options options = {&start, .setting_count = 1};
    size_t *count = context;
    sn_error err;

    FUZZ_CHECK(*count + 1 < ADAPTERS_MAX);
    FUZZ_CHECK(sn_adapter_compile(&shipped[*count].adapter, sn_adapter_xml(listed), name, &options,
                                  &err) == SN_OK);
    shipped[(*count)++].name = sn_strdup(name);
}

void fuzz_one(sn_bytes input)
{
    const sn_bytes name = fuzz_take_until(&input, '\n');
    size_t count = 0;
    sn_error err;

    if (shipped[0].name == NULL)
        FUZZ_CHECK(sn_adapter_list(load, &count, &err) == SN_OK && count > 0);
    for (size_t i = 0; shipped[i].name != NULL; i++)
        if (sn_bytes_equal(name, sn_bytes_of(shipped[i].name)))
            fuzz_decode(shipped[i].adapter, input);
}
