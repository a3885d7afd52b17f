#!/usr/bin/env bats
# Balance first, shed last. The input is paced by what it costs on this machine.

load common
load nats
load cluster

teardown() {
    stop_cluster
}

# heavy N: a query that may be shed, on the stream sN.
heavy() {
    echo "CREATE STREAM smooth$1 WEIGHT 1 AS SELECT median(x) AS m FROM s$1 [ROWS $1];"
}

# play N: publishes sN, live, for about three seconds, at a pace that costs its query a sixth of a
# core. It is also kept in played.sn.
play() {
    local seconds TIMEFORMAT=%U
    awk 'BEGIN {
        print "time,device,x,leak"
        for (n = 0; n < 10000; n++)
            printf "2026-01-01T00:00:%02d.%03dZ,d%d,%d,%d\n", n / 1000, n % 1000, n % 5,
                rand() * 1000, n % 97 == 0
    }' | snadapt -a csv --set stream="s$1" >once.sn
    seconds=$({ time snquery -e "$(heavy "$1")" once.sn >/dev/null; } 2>&1)
    snplay --by-time --speed "$(awk "BEGIN { print 10 / 6 / $seconds }")" \
        --repeat "$(awk "BEGIN { print int(1 + 0.5 / $seconds) }")" once.sn |
        tee played.sn | snbus pub --server "$SERVERS" in
}

@test "work leaves a hot node for a cold one, and nothing is shed" {
    for n in {201..212}; do heavy "$n"; done >load.sql
    start_bus
    start_node cold
    until_shown nodes manager
    start_node small --cpu 0.09
    until_shown nodes true 2
    submit -q load.sql
    until_shown operators "node = 'small' AND kind = 'running'"
    chosen=$(shown operators "SELECT last(device || ' ' || definition) FROM shown
                              WHERE node = 'small' AND kind = 'running'")
    [[ $chosen =~ ([0-9]+)\ .*ROWS\ ([0-9]+) ]]
    operator=${BASH_REMATCH[1]}
    play "${BASH_REMATCH[2]}"
    until_shown moves "device = '$operator' AND \"from\" = 'small' AND \"to\" = 'cold'"
    same_as_snquery played.sn -q load.sql
}

@test "when all nodes are hot, status records are shed and no fault is lost" {
    { heavy 200 && echo 'CREATE RULE leak ON s200 WHEN leak > 0'; } >load.sql
    start_bus
    for node in a b c; do start_node $node --cpu 0.06 -q load.sql; done
    play 200
    results
    snquery -q load.sql played.sn >whole.sn
    sncat -f csv -s faults whole.sn >expected
    (($(wc -l <expected) > 100))
    sncat -f csv -s faults results.sn | cmp - expected
    count() { snquery -f csv -e "SELECT $1" "$2" | tail -n 1 | cut -d, -f3; }
    shed=$(count "last(shed) FROM sn_ledger WHERE device = 'snnode'" results.sn)
    kept=$(($(sncat -f csv -s smooth200 results.sn | wc -l) - 1))
    ((shed > 0 && kept + shed == $(count 'count(*) FROM smooth200' whole.sn)))
}
