#!/usr/bin/env bats
# The console's pages, in one headless Chromium. The steps are in oracle/console.py.

load common
load web

# plant DB COUNT...: 20 seconds of a plant, with a leak and two lesser faults.
plant() {
    snsim "${@:2}" --list | snsite "$1" import -
    snsim "${@:2}" -d 20s -e '2s leak SJ2-3' -e '2s over_voltage SJ1-2' -e '3s over_voltage SJ1-3' |
        snadapt -a seafloor |
        snmon --quiet -o load.sn -- snquery --pass -q "$ROOT/adapters/seafloor/faults.sql" |
        snstore "$1"
    snstore "$1" load.sn
}

setup_file() {
    is_sanitized && return
    cd "$BATS_FILE_TMPDIR" || return
    set -o pipefail
    plant large.db -n main_jbox=10
    plant small.db -n main_jbox=2 -n science_sensor=1
    TMPDIR=$BATS_FILE_TMPDIR chromedriver --port=0 >driver.log 3>&- &
    export DRIVER=$!
    eventually grep -q successfully driver.log
    DRIVER_PORT=$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' driver.log)
    export DRIVER_PORT
    SESSION=$(python3 "$ORACLE/console.py" start)
    export SESSION
}

teardown_file() {
    is_sanitized && return
    python3 "$ORACLE/console.py" quit
    kill "$DRIVER"
}

teardown() {
    stop_console
}

# browse STEPS [DB]: runs them against a console of its own.
browse() {
    needs_plain_build "the browser is costly, and snweb.bats covers the server"
    cp "$BATS_FILE_TMPDIR/${2:-small.db}" sea.db
    cp "$ROOT/adapters/seafloor/faults.sql" .
    SNWEB_PASSWORD=$PASSWORD start_console --stale 1h --rules faults.sql sea.db
    python3 "$ORACLE/console.py" "$1"
}

@test "the front page shows 212 devices, with faults by colour and shape, and leads to a device" {
    browse front_page large.db
}

@test "every page fits a phone, and loads nothing from elsewhere" {
    browse phone
}

@test "faults are searched, charted and acknowledged without scripts" {
    browse faults
}

@test "a rule is checked, tried and saved" {
    browse rules
}

@test "awkward names stay text everywhere, and such a device can be edited" {
    browse awkward_names
}

@test "an open page shows a new leak, and says when it is out of date" {
    browse live
}
