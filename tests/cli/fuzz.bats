#!/usr/bin/env bats
# Every input with which a fuzzer once found a fault.

load common

@test "the fuzzers' findings stay mended" {
    "$ROOT/tests/fuzz/furnish"
    for folder in "$ROOT"/tests/fuzz/findings/*; do
        "$BUILD/fuzzers/${folder##*/}" "$folder"/*
    done
}
