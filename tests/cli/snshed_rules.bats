#!/usr/bin/env bats

load common

PLANT=$ROOT/adapters/seafloor

faults() {
    snquery -q rules.sql -s faults -f csv "$@" | sort
}

# readings V...: a record a second from one device, starting at second $FROM.
readings() {
    local second=${FROM:-0} v
    for v; do
        printf '{"time":%d,"v":%d}\n' $((second++)) "$v"
    done | sn5 write
}

@test "the example plant has the same faults in a hundredth of its records" {
    cat "$PLANT/faults.sql" "$PLANT/outages.sql" >rules.sql
    snsim -d 6m -e '20s leak SJ1-2 for 5s' -e '1m set SJ1-3 max_input_v 300 for 1m' \
        -e '2m outage SJ2-1 for 40s' -e '3m over_voltage MJ3 for 4s' | snadapt -a seafloor >in.sn
    faults in.sn >expected
    grep 'SJ1-3,over_voltage,.*,raised' expected
    grep 'SJ2-1,silent,.*,cleared' expected

    snshed --keep 0.01 --rules "$PLANT/faults.sql" --rules "$PLANT/outages.sql" in.sn >out.sn 2>said
    faults out.sn | diff expected -
    run -1 grep -v 'taken, [0-9]* shed$' said
    (($(sncat -f jsonl out.sn | wc -l) * 5 < $(sncat -f jsonl in.sn | wc -l)))
    [ "$(snshed --keep 0.01 in.sn | faults)" != "$(cat expected)" ]
}

@test "changes and pending records are kept at weight 1, and a held one goes out at 0" {
    echo 'CREATE RULE high ON s WHEN v > 60 FOR 2s CLEAR WHEN v < 55;' >rules.sql
    readings 1 2 3 61 62 63 64 65 59 58 54 53 52 | snshed --keep 1e-9 --rules rules.sql -f csv |
        cut -d, -f3- | paste -sd' ' >got
    [ "$(cat got)" = "_weight,v 1,1 1,61 1,62 1,63 1,59 1,54 0,52" ]
}

@test "a dropped record is released before a silence rule would miss its device" {
    echo 'CREATE RULE quiet ON s WHEN SILENT FOR 4s;' >rules.sql
    readings {0..10} | snshed --keep 1e-9 --rules rules.sql -f csv | cut -d, -f3- | paste -sd' ' >got
    [ "$(cat got)" = "_weight,v 1,0 0,4 0,8 0,10" ]
}

@test "a rule that depends on every record keeps its streams whole, and that is said" {
    readings {1..50} >in.sn
    while read -r rule; do
        echo "$rule" >rules.sql
        snshed --keep 0.01 --rules rules.sql -f jsonl in.sn >out 2>said
        [ "$(grep -c '"_weight":1,' out)" -eq 50 ]
        grep -x 'snshed: rules.sql: .* kept whole: s (for r)' said
    done <<'EOF'
CREATE RULE r ON s WHEN v - lag(v) > 5;
CREATE RULE r ON s WHEN lead(v) > 500;
CREATE RULE r ON s a JOIN s b WITHIN 2s WHEN a.v > b.v + 5;
CREATE VIEW m AS SELECT avg(v) AS v FROM s [TUMBLE 5s]; CREATE RULE r ON m WHEN v > 500;
CREATE VIEW m AS SELECT 'one' AS device, v FROM s; CREATE RULE r ON m WHEN v > 500;
EOF
}

@test "wrong rules are misuse; rules that do not fit the input keep all of it" {
    echo 'CREATE RULE r ON s WHEN;' >rules.sql
    run -2 snshed --rules rules.sql /dev/null
    [[ $output == "snshed: rules.sql"* ]]
    run -2 snshed --rules absent.sql /dev/null

    echo 'CREATE RULE r ON s WHEN w > 1;' >rules.sql
    [ "$(readings {1..50} | snshed --keep 0.01 --rules rules.sql -f jsonl 2>said | wc -l)" -eq 50 ]
    grep "no column 'w'.*every record is kept" said
}

@test "a changed file is followed, and a wrong one changes nothing" {
    echo 'CREATE RULE high ON s WHEN v > 60;' >rules.sql
    mkfifo in
    snshed --keep 1e-9 --rules rules.sql -f jsonl in >out 2>said &
    exec {feed}>in
    readings 1 2 >&"$feed"
    eventually grep '"v":1}' out

    echo 'CREATE RULE low ON s WHEN' >rules.sql
    eventually grep 'going on with the former rules' said
    echo 'CREATE RULE low ON s WHEN v < 0;' >rules.sql
    eventually grep 'the rules have been reloaded' said
    sleep 2
    readings 3 4 5 6 -7 -8 9 10 11 >&"$feed"
    exec {feed}>&-
    wait "$!"
    grep '"_weight":1,"v":-7}' out
    grep '"_weight":1,"v":9}' out
    run -1 grep '"v":\(-8\|10\)}' out
}

@test "the former rules are followed too until SIGHUP, as snquery may still run them" {
    echo 'CREATE RULE high ON s WHEN v > 60;' >rules.sql
    mkfifo in
    snshed --keep 1e-9 --rules rules.sql -f jsonl in >out 2>said &
    exec {feed}>in
    readings 1 2 >&"$feed"
    eventually grep '"v":1}' out

    echo 'CREATE RULE low ON s WHEN v < 0;' >rules.sql
    eventually grep 'the former ones are followed too' said
    sleep 2
    FROM=10 readings 3 4 5 70 71 6 -7 8 >&"$feed"
    eventually grep '"v":8}' out
    kill -HUP "$!"
    eventually grep 'reloaded$' said
    sleep 2
    FROM=20 readings 11 12 13 72 14 -8 15 >&"$feed"
    exec {feed}>&-
    wait "$!"
    [ "$(grep -o '"v":\(7[0-9]\|-[0-9]\)' out | cut -d: -f2 | xargs)" = '70 -7 -8' ]
}
