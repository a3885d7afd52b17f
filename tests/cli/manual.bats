#!/usr/bin/env bats
# What holds for every tool.

load common

options_in() {
    grep -E '^\.' | grep -oE '(Fl|,) \\?-[a-z][a-z-]+' | sed -E 's/^[^-]*-//' | sort -u
}

@test "every tool has a version, an example and a page that names the same options as --help" {
    for path in "$BUILD"/bin/sn*; do
        tool=${path##*/}
        "$tool" --version | grep -x "$tool (sntools) [0-9.]*"
        "$tool" --help >help
        grep -x Example: help
        cat "$ROOT/man/$tool.1" "$ROOT/man/sntools.7" >pages
        sed -nE 's/^  (-., |    )--([a-z-]+).*/\2/p' help | sort -u >offered
        grep '^\.It Fl' "$ROOT/man/$tool.1" | options_in >listed
        options_in <pages >mentioned
        [ -z "$(comm -23 offered mentioned | tee /dev/stderr)" ]
        [ -z "$(comm -13 offered listed | tee /dev/stderr)" ]
    done
}

@test "snquery and snshed load only the C library and zlib" {
    for tool in snquery snshed; do
        readelf -d "$BUILD/bin/$tool" | grep NEEDED >needed
        run -1 grep -vE '\[(lib(c|m|z|asan|ubsan)\.so|ld-linux)' needed
    done
}
