#!/usr/bin/env bats
# Joins whose right side is absent, or comes later than the left.

load common
load snquery

RULE='CREATE RULE high ON csv ASOF LEFT JOIN limits l WHEN x > coalesce(l.most, 10)'

# limits SECONDS:MOST: the stream limits, for device A.
limits() {
    TZ=UTC printf 'time,device,most,note\n%(%FT%TZ)T,A,%s,ok\n' "${1%:*}" "${1#*:}" |
        snadapt -a csv --set stream=limits
}

@test "a LEFT JOIN keeps its records when the right stream never appears" {
    records 1 2 | query "SELECT x, l.most, note = 'ok' AS fine, l.x, note FROM csv ASOF LEFT JOIN limits l" >out 2>err
    [ "$(cat out)" = '00:01,A,1,,,, 00:02,A,2,,,,' ]
    grep "the stream 'limits' never appeared" err
    [ "$(records 1 2 | query 'SELECT * FROM csv LEFT JOIN limits WITHIN 1s')" = '00:01,A,1 00:02,A,2' ]
    [ "$(records 1 2 | query 'SELECT x FROM csv ASOF JOIN limits')" = '' ]
}

@test "a rule judges by its fallback until limits come, and then by them" {
    [ "$(records 1:A:5 2:A:11 3:A:5 | changes "$RULE")" = '00:02,A,high,raised 00:03,A,high,cleared' ]
    { records 1:A:11 2:A:5 4:A:11 5:A:21; limits 3:20; } | changes "$RULE" >out
    [ "$(cat out)" = '00:01,A,high,raised 00:02,A,high,cleared 00:05,A,high,raised' ]
}

@test "a live rule raises without the right stream, while its input is open" {
    serve --live -s faults -e "$RULE"
    say 1:A:11
    eventually grep -q high,.*raised out
    hang_up
}

@test "a misspelt column of the right side is still an error once that appears" {
    { records 1; limits 0:20; } >in.sn
    run -2 snquery -f csv -e "${RULE/most/mots}" in.sn
    [[ $output == *"no column 'l.mots'"* ]]
}

@test "state saved before the right stream appeared carries on" {
    records 1:A:11 | changes "$RULE" --state state --final >first
    [ "$(cat first)" = '00:01,A,high,raised' ]
    [ "$({ limits 2:20; records 3:A:15; } | changes "$RULE" --state state --final)" = '00:03,A,high,cleared' ]
}

@test "a key does not stand for its namesake on the other side" {
    local pairs='FROM csv a JOIN csv b ON a.device < b.device WITHIN 5s'
    records 1:A:1 1:B:2 >in.sn
    run -2 snquery -f csv -e "SELECT b.x AS y, count(*) $pairs GROUP BY a.x" in.sn
    [[ $output == *"both sides of the join have 'x', and GROUP BY has the other one"* ]]
    run -2 snquery -f csv -e "SELECT a.x AS y, count(*) $pairs GROUP BY b.x" in.sn
    [ "$(query 'SELECT b.x AS y, count(*) FROM csv a JOIN csv b USING (x) WITHIN 5s GROUP BY a.x' in.sn)" = '00:01,*,1,1 00:01,*,2,1' ]
    [ "$(query 'SELECT a.x AS y, count(*) FROM csv a JOIN csv b ON a.x = b.x WITHIN 5s GROUP BY b.x' in.sn)" = '00:01,*,1,1 00:01,*,2,1' ]
    [ "$({ limits 0:20; records 1; } | query 'SELECT l.most AS y, count(*) FROM csv ASOF JOIN limits l GROUP BY most')" = '00:01,*,20,1' ]
}
