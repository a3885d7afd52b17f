/* The routes file of snalert. */
#include "../fuzz.h"

#include "alert/routes.h"

void fuzz_one(sn_bytes input)
{
    sn_routes *routes;
    sn_error err;

    /* A secret is a file, and must not be sought outside the working folder. */
    if (fuzz_contains(input, "\"/") || fuzz_contains(input, "'/") || fuzz_contains(input, ".."))
        return;
    fuzz_write("fuzz.xml", input);
    if (sn_routes_load(&routes, "fuzz.xml", &err) == SN_OK)
        sn_routes_free(routes);
}
