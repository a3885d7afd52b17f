#!/usr/bin/env bats

load snbus

@test "a subscriber that comes first or last gets every record, and the ledger" {
    start_servers 1 'max_payload: 8192'
    readings 1 20000 >in.sn
    start_bus sub raw >early.sn
    bus pub raw in.sn >said 2>&1
    wait "$PID"
    [ -z "$(said)" ]
    sncat -f csv in.sn >expected
    sncat -f csv early.sn | cmp expected -
    bus sub raw -f csv | cmp expected -
    [ "$(sncat -s sn_ledger -f csv early.sn | grep -c ',snbus,.*,csv,20000,20000,0,0,0,0,0,0,true')" = 2 ]
}

@test "a killed publisher that is fed again adds only what is missing" {
    start_servers 1
    mkfifo in
    start_bus pub raw in
    exec 8>in
    readings 1 5000 >&8
    eventually holds raw 5000
    crash "$PID"
    readings 1 9000 | bus pub raw 2>said
    [ "$(said)" = "snbus: csv: 9000 taken, 5000 duplicate" ]
    readings 1 9000 | bus pub raw
    readings 9001 9100 | bus pub raw
    bus sub raw -f jsonl | numbers | cmp <(seq 9100) -
}

@test "an input that only starts as the last one did is refused, unless it is appended" {
    start_servers 1
    readings 1 10 | bus pub raw
    { readings 1 5 && readings 21 30; } >other.sn
    run -1 bus pub raw other.sn
    [[ $output == *"csv: it starts as the 10 records published before, but differs"* ]]
    bus pub --append raw other.sn
    bus sub raw -f jsonl | numbers | cmp <(seq 10 && seq 5 && seq 21 30) -
}

@test "a killed subscriber resumes its file exactly, as sn or as JSON lines" {
    start_servers 1
    for format in sn jsonl; do
        readings 1 3000 | bus pub "$format"
        start_bus sub --follow --state "$format.state" -f "$format" "$format" >>"out.$format"
        eventually grep -qsE ' [1-9][0-9]{3,}$' "$format.state"
        crash "$PID"
        printf 'half a record' >>"out.$format"
        readings 3001 4000 | bus pub "$format"
        bus sub --state "$format.state" -f "$format" "$format" >>"out.$format"
        bus sub --state "$format.state" -f "$format" "$format" >>"out.$format"
    done
    sncat -f jsonl out.sn | numbers | cmp <(seq 4000) -
    numbers out.jsonl | cmp <(seq 4000) -
    run -2 bus sub --state sn.state jsonl
    [ "$output" = "snbus: sn.state: the state of another stream" ]
}

@test "--new, --trim and remove" {
    start_servers 1
    readings 1 10 | bus pub raw
    bus sub --new --once --state state raw -f jsonl | cmp /dev/null -
    readings 11 13 | bus pub raw
    readings 14 20 | bus pub raw
    bus sub --trim --state state raw -f jsonl | numbers | cmp <(seq 11 20) -
    readings 21 30 | bus pub raw
    bus sub raw -f jsonl 2>said | numbers | tail -n 10 | cmp <(seq 21 30) -
    [ "$(said)" = "snbus: raw: its beginning has been trimmed" ]
    bus remove raw
    run -1 bus sub --state state -f jsonl raw
    [[ $output == *"was the stream removed?" ]]
}

@test "a cut input fails at both ends, after its records" {
    start_servers 1
    readings 1 10 >in.sn
    run -1 bus pub raw <(head -c -16 in.sn)
    bus sub raw -f jsonl >out 2>said || echo "status $?" >>said
    numbers out | cmp <(seq 10) -
    [ "$(said)" = "snbus: raw: its publisher's input was cut short or damaged"$'\nstatus 1' ]
}

@test "a second publisher fences the first" {
    start_servers 1
    mkfifo in
    start_bus pub raw in 2>said
    exec 8<>in # it may find out, and go, before the last readings are written
    readings 1 10 >&8
    eventually holds raw 10
    readings 11 20 | bus pub raw
    readings 21 30 >&8
    wait "$PID" || echo "status $?" >>said
    [ "$(said)" = $'snbus: raw: another publisher has the stream now\nstatus 1' ]
    bus sub raw -f jsonl | numbers | cmp <(seq 20) -
}

@test "misuse, and a bus that stays away" {
    plan_servers 1
    run -2 snbus sub raw
    [[ $output == *"give the bus with --server URL"* ]]
    run -2 bus sub 'a.b'
    [[ $output == *"a name is 1 to 128 letters"* ]]
    run -2 bus pub --follow raw
    run -1 bus sub --timeout 100ms -f jsonl raw
    [[ $output == *"timed out: the bus: No server available"* ]]
}
