#!/usr/bin/env bats

load snbus

# The index of the server that leads the stream raw.
leader() {
    grep -H "new stream leader for '.* > sn_log_raw'" server?.log |
        sort -k 2,3 | tail -n 1 | cut -c 7
}

@test "killing the leader of three servers causes no gap or duplicate" {
    needs_plain_build "too slow"
    start_servers 3
    mkfifo in
    start_bus sub raw -f jsonl >out
    subscriber=$PID
    start_bus pub raw in
    exec 8>in
    readings 1 10000 >&8
    eventually has_lines out 10000
    readings 10001 60000 >&8
    kill_server "$(leader)"
    readings 60001 70000 >&8
    exec 8>&-
    wait "$PID"
    wait "$subscriber"
    numbers out | cmp <(seq 70000) -
}
