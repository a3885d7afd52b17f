#!/usr/bin/env bats
# snstore --supersede, and what snalert makes of it.

load common
load site

RULES='CREATE RULE leak ON csv WHEN wet > 0;
       CREATE STREAM minute AS SELECT count(*) AS n FROM csv [TUMBLE 1m] GROUP BY device;
       CREATE STREAM smooth AS SELECT avg(wet) AS wet FROM csv [ROWS 2] GROUP BY device'

# readings DEVICE:MINUTE:WET...
readings() {
    echo time,device,wet
    printf '%s\n' "$@" | sed -E 's/(.*):(.*):/2026-01-01T00:0\2:00Z,\1,/'
}

# record READING...: adds a run to the recording, and writes its live records.
record() {
    readings "$@" | snadapt -a csv --live --record raw
}

# disturbed CONDITION [SNQUERY_OPTION...]: the live run, which loses the records that fail it.
disturbed() {
    snquery -e "CREATE STREAM csv AS SELECT * FROM csv WHERE $1" |
        snquery --pass -e "$RULES" "${@:2}" | snstore sea.db
}

recover() {
    snadapt raw | snquery --pass -e "$RULES" | snstore --supersede "$@"
}

# tell_live READING...: stores the live results of readings that are not in the recording.
tell_live() {
    readings "$@" | snadapt -a csv --live | snquery -e "$RULES" | snstore sea.db
}

# recover_in_two TIME: the spans before and after it, in turn.
recover_in_two() {
    snadapt --to "$1" raw | snquery --pass -e "$RULES" --state state |
        snstore --supersede --to "$1" sea.db
    snadapt --from "$1" raw | snquery --pass -e "$RULES" --state state |
        snstore --supersede --from "$1" --to +1h sea.db
}

same_as_clean() {
    snadapt raw | snquery --pass -e "$RULES" | snstore clean.db
    for stream in csv faults minute smooth; do
        diff <(snhist clean.db $stream -f csv) <(snhist sea.db $stream -f csv)
    done
}

# with_false_alarm: the live run has a fault and results for B that its recording does not bear out.
with_false_alarm() {
    record A:1:0 B:1:0 A:2:1 B:2:0 A:3:1 B:3:0 >live.sn
    snquery -e "CREATE STREAM csv AS SELECT time + 300 AS time, 1 AS wet FROM csv
                WHERE device = 'B'" live.sn | snquery -e "$RULES" | snstore sea.db
}

events() {
    snalert -c routes.xml --once sea.db
    logged notices.jsonl event | xargs
}

@test "results and faults become the replay's, also outside its times and for other devices" {
    with_false_alarm
    disturbed "time != '2026-01-01T00:02:00Z'" <live.sn
    [ "$(snhist sea.db faults | columns device,state | xargs)" = 'A raised B raised' ]
    recover sea.db
    same_as_clean
    [ "$(snhist --ledger sea.db | columns balanced | sort -u)" = 1 ]
}

@test "packed results are superseded, and their summaries follow" {
    record A:1:0 A:2:1 A:3:0 A:4:0 | disturbed 'wet = 0'
    snrollup --keep rows=1s sea.db
    recover sea.db
    same_as_clean
    diff <(snhist clean.db smooth --by day -f csv) <(snhist sea.db smooth --by day -f csv)
}

@test "readings, other devices, other spans and files' results are left alone" {
    record A:1:1 | disturbed true
    rm -r raw
    record B:2:0 A:2:0 >live.sn
    printf 'time,device,wet\n2026-01-01T00:02:30Z,A,1\n' | snadapt -a csv | disturbed true
    printf 'time,device,wet\n2026-01-01T00:02:40Z,C,1\n' | snadapt -a csv --live | disturbed true
    snhist sea.db faults -f csv >before
    recover --to +1h sea.db
    snhist sea.db faults -f csv | diff before -
    recover --from -1h sea.db
    [ "$(snhist sea.db faults | columns time | xargs)" = '2026-01-01T00:02:30Z 2026-01-01T00:02:40Z' ]
    [ "$(snhist sea.db csv | columns device | xargs)" = 'A A B A C' ]
}

@test "a span that has no fault loses its false ones, though its queries start from a state" {
    record A:1:0 >/dev/null
    between=$(date -u +%FT%T.%6NZ)
    record A:2:0 >/dev/null
    tell_live A:3:1
    recover_in_two "$between"
    [ "$(sqlite3 sea.db 'SELECT count(*) FROM faults')" = 0 ]
}

@test "a result that the live run made late outlasts the recovery of the next span" {
    record A:1:1 >/dev/null
    between=$(date -u +%FT%T.%6NZ)
    record B:2:1 A:2:1 >/dev/null
    tell_live A:1:1
    recover_in_two "$between"
    [ "$(snhist sea.db faults | columns device,state | xargs)" = 'A raised B raised' ]
}

@test "an input that is cut short restores readings and supersedes nothing" {
    with_false_alarm
    snadapt raw | snquery --pass -e "$RULES" | head -c -16 >cut.sn
    run -1 snstore --supersede sea.db cut.sn
    [ "$(snhist sea.db faults | columns device)" = B ]
    [ "$(snhist sea.db csv | columns device | wc -l)" = 6 ]
    run -2 snstore --supersede --replace sea.db cut.sn
    run -2 snstore --from -1h sea.db cut.sn
}

@test "a fault whose raise the recovery moves is not notified again, open or not" {
    route_to_file
    record A:1:1 B:1:1 A:2:1 B:2:1 A:3:0 | disturbed "time > '2026-01-01T00:01:00Z'"
    [ "$(events)" = 'raised raised cleared' ]
    recover sea.db
    [ "$(events)" = 'raised raised cleared' ]
}

@test "a fault that the live run missed is notified once, and a false one is withdrawn" {
    route_to_file
    with_false_alarm
    [ "$(events)" = raised ]
    recover sea.db
    [ "$(events)" = 'raised raised cleared' ]
    [ "$(logged notices.jsonl device | xargs)" = 'B A B' ]
    recover sea.db
    [ "$(events)" = 'raised raised cleared' ]
}
