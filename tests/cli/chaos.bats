#!/usr/bin/env bats
# A short round of `make chaos`.

load common

@test "a station that is killed, cut off, filled up and set back recovers to an undisturbed run" {
    needs_plain_build "the round takes too long"
    "$ROOT/tests/chaos/round" "$BUILD" round 1 kill_snquery drop_link jump_devices fill_disk \
        recover set_clock_back 3>&-
}
