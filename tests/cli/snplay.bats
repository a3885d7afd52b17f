#!/usr/bin/env bats
# shellcheck disable=SC2154

load sources

# stream SECOND...: saves those records as in.sn.
stream() {
    volts "$@" | snadapt -a "$VOLTS" >in.sn
}

# takes_at_least MILLISECONDS COMMAND...
takes_at_least() {
    local before=${EPOCHREALTIME/./}
    "${@:2}"
    [ $((${EPOCHREALTIME/./} - before)) -ge $(($1 * 1000)) ]
}

@test "records keep their pace, and are the same at any speed" {
    stream 0 10 10 11 30
    takes_at_least 600 snplay --speed 50 in.sn >slow.sn
    snplay --speed max <in.sn >fast.sn
    diff <(with_own slow.sn) <(with_own fast.sn)
    with_own fast.sn >out.csv
    [ "$(column 4 <out.csv)" = "$(column 1 <out.csv)" ]
    diff <(sncat -f csv in.sn) <(sncat -f csv fast.sn)
}

@test "a query over the replay gives the same faults at any speed" {
    stream 0 1 2 20 21
    rule='CREATE RULE quiet ON volts WHEN SILENT FOR 5s SEVERITY general KIND offline'
    snplay --speed 40 in.sn | snquery -e "$rule" -f csv >slow.csv
    snplay --speed max in.sn | snquery -e "$rule" -f csv | diff slow.csv -
    grep -q '^2026-01-01T00:00:07Z.*raised' slow.csv
}

@test "a recording is played at the pace of its arrivals" {
    mkfifo in
    start snadapt -a "$VOLTS" --live --record raw in -f csv >out.csv
    exec 7>in
    volts 1 >&7
    eventually has_lines 2 out.csv
    sleep 0.6
    volts 3000 >&7
    exec 7>&-
    wait "$pid"
    takes_at_least 300 snplay --speed 2 raw >played.sn
    diff <(snadapt raw | with_own) <(with_own played.sn)
    [ "$(counted played.sn taken passed)" = "2 2" ]
    [ "$(snplay --by-time --from 2026-01-01T00:01 raw -f csv | column 3)" = 3000 ]
}

@test "--from and --to choose a span, and the rest is counted" {
    stream 1 2 3 4 3000
    snplay --speed 100 --from 2026-01-01T00:00:02 --to 2026-01-01T00:00:04 in.sn >out.sn
    [ "$(sncat -f csv out.sn | column 3)" = "2 3" ]
    [ "$(counted out.sn filtered)" = 3 ]
}

@test "streams are merged by time" {
    stream 1 3 5
    volts 2 4 | snadapt -a "$VOLTS" --set stream=other >other.sn
    [ "$(snplay --speed max in.sn other.sn -f jsonl | grep -o '[0-9]}' | tr -d '}\n')" = 12345 ]
}

@test "each pass follows on from the last" {
    stream 0 2 4
    [ "$(snplay --speed max --repeat 3 in.sn -f csv | cut -c18- | column 1,3)" = \
        "00Z,0 02Z,2 04Z,4 06Z,0 08Z,2 10Z,4 12Z,0 14Z,2 16Z,4" ]
    takes_at_least 500 snplay --speed 20 --repeat 2 in.sn >/dev/null
    run -2 snplay --loop <in.sn
}

@test "--loop goes on until a signal, and then ends cleanly" {
    stream 0 1 2
    start snplay --loop --speed 100 in.sn >out.sn
    has_passes() { sncat -f csv out.sn >seen 2>/dev/null || true; has_lines 10 seen; }
    eventually has_passes
    stop
    sncat out.sn >/dev/null
}

@test "--now moves the first record to the present" {
    stream 0 5
    before=$(date +%s)
    read -r first second < <(snplay --now --speed max in.sn -f csv | column 1)
    [ "$(date -d "$first" +%s)" -ge "$before" ]
    [ "$(date -d "$first" +%s)" -le "$(date +%s)" ]
    [ $(($(date -d "$second" +%s) - $(date -d "$first" +%s))) = 5 ]
}

@test "one wild time does not stall it, and --max-gap crosses a real gap" {
    { volts 1 2 && echo 'V,2099-01-01T00:00:00,990' && volts 3 4; } | snadapt -a "$VOLTS" >in.sn
    [ "$(timeout 30 snplay --speed 100 in.sn -f csv | column 3)" = "1 2 99 3 4" ]
    stream 1 2 3000 3001
    [ "$(timeout 30 snplay --max-gap 10ms in.sn -f csv | column 3)" = "1 2 3000 3001" ]
    # Played once, the gap is full of ticks, which must not each be waited for.
    snplay --speed 5000 in.sn >ticking.sn
    [ "$(timeout 30 snplay --max-gap 100ms ticking.sn -f csv | column 3)" = "1 2 3000 3001" ]
}

@test "input that is out of order, cut or not records is reported" {
    stream 3000 3001 3002 1 2 3
    run -0 snplay --speed max in.sn -f csv
    [[ $output == *"sncat --sort"* ]]
    head -c -8 in.sn >cut.sn
    run -1 snplay --speed max cut.sn -f csv
    run -1 snplay -f csv <<<'time,v'
    [[ $output == *snadapt* ]]
}

@test "a stream larger than what is read ahead comes through whole" {
    seq 400000 | awk 'BEGIN { print "time,v" } { printf "2026-01-01T00:%02d:%02d,%d\n", $1 / 60000, $1 / 1000 % 60, $1 }' |
        snadapt -a csv >in.sn
    snplay --speed max in.sn -f csv | cmp - <(sncat -f csv in.sn)
}
