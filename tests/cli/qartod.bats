#!/usr/bin/env bats
# The QARTOD functions of sn-expr(5), against the flags of ioos_qc.

load common

@test "every QARTOD vector gives the reference flags" {
    needs_shared seadata/qartod
    run -0 python3 "$ORACLE/qartod.py" vectors "$SHARED/seadata/qartod"
    [ "$output" = "72 vectors agree" ]
}

@test "a year of water temperatures gives the reference flags" {
    needs_shared seadata/qartod
    run -0 python3 "$ORACLE/qartod.py" series "$SHARED/seadata/qartod"
    [ "$output" = "8770 rows agree" ]
}
