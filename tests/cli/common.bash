# Loaded by every pipeline test: puts the built tools on PATH and works in a scratch folder.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
export ROOT
export DATA=$ROOT/tests/data
export ORACLE=$ROOT/tests/oracle
export SHARED=${SN_SHARED:-$ROOT/../shared}
export BUILD=${SN_BUILD:-$ROOT/build}
PATH=$BUILD/bin:$PATH

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

# needs_shared PATH: skips the test unless that recording or case is beside the checkout.
needs_shared() {
    [ -e "$SHARED/$1" ] || skip "no $1 in ../shared"
}

# eventually COMMAND...: retries until the command succeeds, and fails after half a minute.
eventually() {
    local try
    for ((try = 0; try < 600; try++)); do
        "$@" && return
        sleep 0.05
    done
    echo "never succeeded: $*" >&2
    return 1
}
