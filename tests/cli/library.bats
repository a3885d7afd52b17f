#!/usr/bin/env bats
# A program may use any folders of the library together, so their names must not collide.

load common

@test "no two files of the library export one name" {
    nm -g --defined-only "$BUILD/libsn.a" | awk '$3 ~ /^sn_/ {print $3}' | sort >names
    grep -x sn_batch_new names
    [ -z "$(uniq -d names)" ]
}

@test "one program can include every header" {
    (cd "$ROOT/lib" && printf '#include "%s"\n' */*.h) >all.c
    grep -x '#include "record/batch.h"' all.c
    cc -std=c11 -D_GNU_SOURCE -I "$ROOT/lib" -Werror -fsyntax-only all.c
}
