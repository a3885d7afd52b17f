/* A CSV file. */
#include "../fuzz.h"

static sn_adapter *adapter;

void fuzz_one(sn_bytes input)
{
    const sn_adapter_options options = {0};
    sn_error err;

    if (adapter == NULL)
        FUZZ_CHECK(sn_adapter_load(&adapter, "csv", &options, &err) == SN_OK);
    fuzz_decode(adapter, input);
}
