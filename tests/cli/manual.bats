#!/usr/bin/env bats
# What holds for every tool.

load common

@test "every tool has a version, an example and a page that names each of its options" {
    for path in "$BUILD"/bin/sn*; do
        tool=${path##*/}
        "$tool" --version | grep -x "$tool (sntools) [0-9.]*"
        "$tool" --help >help
        grep -x Example: help
        cat "$ROOT/man/$tool.1" "$ROOT/man/sntools.7" >pages
        sed -nE 's/^  (-., |    )--([a-z-]+).*/\2/p' help | while read -r option; do
            echo "$tool --$option"
            grep -qE -- "Fl \\\\?-$option( |$)" pages
        done
    done
}

@test "snquery and snshed load only the C library and zlib" {
    for tool in snquery snshed; do
        readelf -d "$BUILD/bin/$tool" | grep NEEDED >needed
        run -1 grep -vE '\[(lib(c|m|z|asan|ubsan)\.so|ld-linux)' needed
    done
}
