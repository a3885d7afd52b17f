#!/usr/bin/env bats

load snbus

is_cleared() {
    cmp -s "$1" <<<"snbus spool 1 raw"
}

@test "the spool outlives its publisher and the server, and is sent once" {
    needs_plain_build "too slow"
    start_servers 1
    mkfifo in
    start_bus pub --spool spool raw in 2>said
    exec 8>in
    readings 1 100 >&8
    eventually holds raw 100
    kill_server 0
    readings 101 200 >&8
    eventually grep -q 'waiting for it' said
    exec 8>&-
    kill -TERM "$PID"
    wait "$PID" || echo "status $?" >>said
    [ "$(said | tail -n 2)" = $'snbus: spool: the next run will send what is left here\nstatus 1' ]

    printf 'torn' >>spool
    cp spool uncleared
    start_server 0
    sn5 write </dev/null >nothing.sn
    bus pub --spool spool raw nothing.sn
    is_cleared spool
    readings 201 300 | bus pub --spool spool raw
    bus sub raw -f jsonl | numbers | cmp <(seq 300) -
    run -2 bus pub --spool uncleared other nothing.sn
    [ "$output" = "snbus: uncleared: the spool of another stream" ]
}

@test "what a killed publisher had sent of its spool is not sent again" {
    needs_plain_build "too slow"
    plan_servers 1
    readings 1 20000 >in.sn
    start_bus pub --spool spool raw in.sn 2>said
    eventually grep -q 'waiting for it' said
    kill -TERM "$PID"
    wait "$PID" || true
    cp spool before
    start_server 0
    mkfifo in
    start_bus pub --spool spool raw in
    eventually is_cleared spool
    crash "$PID"
    bus pub --spool before raw in.sn 2>said
    grep -E '^snbus: csv: 20000 taken' said
    bus sub raw -f jsonl | numbers | cmp <(seq 20000) -
}

@test "a full spool holds the input back until the bus comes" {
    needs_plain_build "too slow"
    plan_servers 1
    readings 1 100000 >in.sn
    start_bus pub --spool spool --spool-size 1K raw <(cat in.sn) 2>said
    eventually grep -q 'the spool is full' said
    (($(wc -c <spool) < $(wc -c <in.sn)))
    start_server 0
    wait "$PID"
    bus sub raw -f jsonl | numbers | cmp <(seq 100000) -
}

@test "a spool that is damaged, or of a newer version, is refused and kept" {
    plan_servers 1
    printf 'snbus spool 2 raw\n' >newer
    run -2 bus pub --spool newer raw /dev/null
    [ "$output" = "snbus: newer: a spool of a newer version" ]
    printf 'snbus spool 1 raw\nnot the head of an entry' | tee damaged >expected
    run -1 bus pub --spool damaged raw /dev/null
    [[ $output == "snbus: damaged: byte 18: damaged"* ]]
    cmp expected damaged
}

@test "a frozen server causes no gap or duplicate" {
    needs_plain_build "too slow"
    start_servers 1
    mkfifo in
    start_bus pub raw in 2>said
    exec 8>in
    readings 1 100 >&8
    eventually holds raw 100
    kill -STOP "${SERVER_PIDS[0]}"
    readings 101 200 >&8
    eventually grep -q 'waiting for it' said
    kill -CONT "${SERVER_PIDS[0]}"
    exec 8>&-
    wait "$PID"
    bus sub raw -f jsonl | numbers | cmp <(seq 200) -
}
