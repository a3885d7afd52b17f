#!/usr/bin/env bats
# A program may use any folders of the library together, so their names must not collide.

load common

@test "no two files of the library export one name" {
    nm -g --defined-only "$BUILD/libsn.a" | awk '$3 ~ /^sn_/ {print $3}' | sort >names
    grep -x sn_batch_new names
    [ -z "$(uniq -d names)" ]
}
