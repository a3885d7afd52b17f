/* An adapter's XML, a NUL, then bytes for it to decode. */
#include "../fuzz.h"

void fuzz_one(sn_bytes input)
{
    const sn_bytes xml = fuzz_take_until(&input, '\0');
    const sn_setting start = {"start", "2026-01-01"};
    const sn_adapter_options options = {&start, .setting_count = 1};
    sn_adapter *adapter;
    sn_error err;

    if (sn_adapter_compile(&adapter, xml, "fuzz", &options, &err) != SN_OK)
        return;
    fuzz_decode(adapter, input);
    sn_adapter_free(adapter);
}
