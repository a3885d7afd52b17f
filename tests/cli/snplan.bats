#!/usr/bin/env bats
# Allocating plans to nodes.

load common

# 1 source, 2 clock, 3 filter, 4 window, 5 project, 6 output.
MEANS='CREATE STREAM means AS SELECT avg(v) AS v FROM box [TUMBLE 10s] WHERE v > 0 GROUP BY device'

# pick STREAM FIELDS OPTION...: those fields of snplan's CSV, without the header, on one line.
pick() {
    snplan "${@:3}" -s "$1" -f csv | tail -n +2 | cut -d, -f"$2" | paste -sd ' '
}

# Six equal queries of three operators each, on streams of their own.
write_six() {
    for n in 1 2 3 4 5 6; do
        echo "CREATE STREAM out$n AS SELECT v FROM in$n;"
    done >six.sql
}

@test "rates and loads follow from the declared rate" {
    [ "$(pick assignment 6,8 -e "$MEANS" --nodes 1 --rate box=1000:20)" = \
        '1000,source 1000,clock 500,filter 2,window 2,project 2,output' ]
    [ "$(pick assignment 5 -e "$MEANS" --nodes 1 --rate 1000:20 --cost 4=2e6 | cut -d' ' -f4)" = 1 ]
}

@test "the cut falls on the quietest edge that balances" {
    options=(-e "$MEANS" --nodes 2 --rate 1000:20 --cost box=1e6 --cost means=5e8)
    [ "$(pick allocation 3,4,5 "${options[@]}")" = 6,2,2 ]
    [ "$(pick nodes 7,8 "${options[@]}" --pin box=node2)" = '2,0 0,2' ]
}

@test "nodes get load in proportion to their capacity, by every method" {
    write_six
    for method in multilevel scam kls kl spectral linear scattered; do
        options=(-q six.sql --nodes 'big=2, small' --method "$method" --pin in3=small)
        [ "$(pick nodes 2,4,6,7 "${options[@]}")" = 'big,12,0,0 small,6,0,0' ]
    done
}

@test "a new node takes only its share, and a lost one's operators are placed afresh" {
    write_six
    snplan -q six.sql --nodes 2 -s assignment -f csv >present.csv
    [ "$(pick allocation 5-7 -q six.sql --nodes 2 --present present.csv --seed 9)" = 0,0,0 ]
    [ "$(pick allocation 5-7 -q six.sql --nodes 3 --present present.csv)" = 0,0,6 ]
    [ "$(pick allocation 5-7 -q six.sql --nodes node1,spare --present present.csv 2>log)" = 0,0,0 ]
    grep -q '9 of its 18 rows' log
}

@test "a move is made only if it saves more than its price" {
    write_six
    snplan -q six.sql --nodes 2 --method scattered --no-refine -s assignment -f csv >present.csv
    [ "$(pick allocation 5,7 -q six.sql --nodes 2 --present present.csv --move-price 101)" = 600,0 ]
    [ "$(pick allocation 5,7 -q six.sql --nodes 2 --present present.csv --move-price 99)" = 0,6 ]
}

@test "measurements are averaged by the records that they stand for" {
    read -ra ids < <(pick assignment 2 -e "$MEANS" --nodes 1)
    snadapt -a csv --set stream=sn_load_detail >load.sn <<END
time,device,operator,rate,cost,selectivity
2026-01-01T00:00:01Z,snquery/source,${ids[0]},100,0.001,1
2026-01-01T00:00:01Z,snquery/filter,${ids[2]},100,0.001,0.5
2026-01-01T00:00:02Z,snquery/source,${ids[0]},300,0.005,1
2026-01-01T00:00:02Z,snquery/filter,${ids[2]},300,0.001,0.1
END
    pick assignment 1,5,6 -e "$MEANS" --nodes 1 --measured load.sn 2>log | tr ' ' '\n' >rows
    [ "$(sed -n 1p rows)" = 2026-01-01T00:00:02Z,0.8,200 ]
    [ "$(sed -n 3p rows)" = 2026-01-01T00:00:02Z,0.2,40 ]
    grep -q '4 of the 6 operators have not been measured' log
    run -1 snplan -e 'SELECT v FROM other' --nodes 1 --measured load.sn -f table
    [[ $output == *'no operator of this plan has been measured'* ]]
}

@test "the picture marks the cut, and users' text stays text" {
    snplan -e "SELECT v FROM box WHERE s = '<b>&'" --nodes '<a>,b' --svg plan.svg \
        --pin 1='<a>' --pin 2=b --pin 3=b --pin 4=b >/dev/null 2>log
    python3 -c 'import sys, xml.dom.minidom; xml.dom.minidom.parse(sys.argv[1])' plan.svg
    grep -q 'filter s = .*&lt;b&gt;&amp;' plan.svg
    [ "$(grep -c '<polyline' plan.svg)" = 3 ]
    [ "$(grep -c '<polyline.*#c8405a' plan.svg)" = 1 ]
    grep -q 'the imbalance is 33.3%, not 5%' log
}

@test "--simulate gives a record for each schedule" {
    [ "$(pick schedules 2 -e "$MEANS" --simulate --cores 8)" = 'fifo chain threads cos' ]
}

@test "a bad setting is refused with its cause" {
    echo 'a,b' >other.csv
    while IFS='|' read -r options message; do
        read -ra words <<<"$options"
        run -2 snplan -e "$MEANS" -f table "${words[@]}"
        [[ $output == *"$message"* ]]
    done <<'END'
--seed 1|give --nodes N
--nodes 0|expected 1 to 1024 nodes
--nodes 2.5|expected a count, or names
--nodes a=0,b|'a=0'
--nodes a,a|'a' is there twice
--nodes 2 --method best|expected one of multilevel, scam
--nodes 2 --rate bax=1|no stream or operator 'bax'
--nodes 2 --rate means=1|not an input stream
--nodes 2 --rate -1|expected records a second
--nodes 2 --cost 7=1|no stream or operator '7'
--nodes 2 --pin box=shore|no node 'shore'
--nodes 2 --pin box=node1 --pin 1=node2|already pinned
--nodes 2 --present other.csv|expected the columns device and node
--nodes 2 --cores 2|needs --simulate
END
}

@test "a measurement counts for the time that it covers" {
    read -ra ids < <(pick assignment 2 -e "$MEANS" --nodes 1)
    snadapt -a csv --set stream=sn_load_detail >load.sn <<END
time,device,pid,operator,taken,rate,cost,selectivity
2026-01-01T00:00:05Z,snquery/source,7,${ids[0]},500,100,0.001,1
2026-01-01T00:00:07Z,snquery/source,7,${ids[0]},500,0,,
2026-01-01T00:00:08Z,snquery/source,7,${ids[0]},1500,1000,0.004,1
2026-01-02T00:00:02Z,snquery/source,8,${ids[0]},500,250,0.001,1
END
    # 2,000 records and 5 s of CPU, in 10 s.
    pick assignment 5,6 -e "$MEANS" --nodes 1 --measured load.sn 2>/dev/null >rows
    [ "$(cut -d' ' -f1 rows)" = 0.5,200 ]
}
