#!/usr/bin/env bats
# snadapt -c: the file of sources, and changes to it.
# shellcheck disable=SC2154

load sources

# sources ELEMENT...: writes sources.xml, with an element a line from line 2.
sources() {
    printf '%s\n' '<sources>' "$@" '</sources>' >sources.xml
}

# listener PORT DEVICE [ADAPTER]
listener() {
    echo "<source url='tcp-listen://$HOST:$1' device='$2' adapter='${3:-$VOLTS}'/>"
}

# refused PART ELEMENT...
refused() {
    sources "${@:2}"
    run -2 snadapt --check -c sources.xml
    [[ $output == *"sources.xml: line "*"$1"* ]]
}

@test "two ports with one layout and two scales" {
    read -r first second < <(free_ports 2)
    sed 's/scale="0.1"/scale="0.01"/' "$VOLTS" >fine.xml
    sources "$(listener "$first" A)" "$(listener "$second" B fine.xml)"
    start snadapt -c sources.xml -f csv >out.csv
    eventually is_bound tcp "$second"
    echo 'V,2026-01-01T00:00:00,4800' | tee "first" >"/dev/tcp/$HOST/$second"
    cat first >"/dev/tcp/$HOST/$first"
    eventually has_lines 3 out.csv
    stop
    [ "$(sort out.csv | cut -d, -f2,3 | head -2 | paste -sd' ')" = "A,480 B,48" ]
}

@test "files are found beside it and read in turn, with their own settings" {
    mkdir site
    many_volts 30000 >site/a.log
    printf 'time,v\n2026-07-01 12:00,5\n' >site/b.csv
    cp "$VOLTS" site
    sources "<source url='a.log' adapter='volts.xml' device='A'/>" \
        "<source url='b.csv' adapter='csv' device='B' name='second'>" \
        "<set name='stream' value='volts'/><set name='zone' value='Europe/Paris'/></source>"
    mv sources.xml site
    snadapt -c site/sources.xml >out.sn
    [ "$(sncat -f csv out.sn | tail -1)" = "2026-07-01T10:00:00Z,B,5" ]
    sncat -s sn_ledger -f csv out.sn | grep -q ',second,'
}

@test "SIGHUP adds, changes and removes sources, and does not disturb the rest" {
    read -r kept changed removed added < <(free_ports 4)
    sources "$(listener "$kept" A)" "$(listener "$changed" B)" "$(listener "$removed" C)"
    start snadapt -c sources.xml -f csv --record raw >out.csv
    eventually is_bound tcp "$removed"
    exec 7<>"/dev/tcp/$HOST/$kept"
    printf 'V,2026-01-01T00:00:01,1' >&7
    volts 2 >"/dev/tcp/$HOST/$changed"
    eventually has_lines 2 out.csv

    sources "$(listener "$added" D)" "$(listener "$changed" E)" "$(listener "$kept" A)"
    kill -HUP "$pid"
    eventually is_bound tcp "$added"
    volts 3 >"/dev/tcp/$HOST/$added"
    eventually has_lines 3 out.csv
    run ! is_bound tcp "$removed"
    volts 4 >"/dev/tcp/$HOST/$changed"
    eventually has_lines 4 out.csv
    printf '0\n' >&7
    eventually has_lines 5 out.csv
    stop
    [ "$(column 2,3 <out.csv)" = "B,2 D,3 E,4 A,1" ]
    snadapt raw -f csv | diff out.csv -
}

@test "a bad change, or a port that cannot be bound, changes nothing" {
    read -r port other taken < <(free_ports 3)
    start snadapt -a csv "tcp-listen://$HOST:$taken" >/dev/null
    sources "$(listener "$port" A)"
    start snadapt -c sources.xml -f csv >out.csv 2>err
    eventually is_bound tcp "$port"
    eventually is_bound tcp "$taken"

    sources "$(listener "$port" B nonesuch.xml)"
    kill -HUP "$pid"
    eventually grep -q 'nothing was changed.*line 2.*nonesuch' err
    sources "$(listener "$other" C)" "$(listener "$taken" D)"
    kill -HUP "$pid"
    eventually grep -q 'nothing was changed.*in use' err
    run ! is_bound tcp "$other"
    volts 1 >"/dev/tcp/$HOST/$port"
    eventually has_lines 2 out.csv
    stop
    [ "$(column 2 <out.csv)" = A ]
}

@test "a DetailTask file listens on its own ports" {
    needs_shared cases/detailtask
    port=$(free_ports 1)
    sed "s/127.0.0.1/$HOST/; s/>10001</>$port</" "$SHARED/cases/detailtask/shore-power.xml" >task.xml
    start snadapt -c task.xml -f csv >out.csv
    eventually is_bound tcp "$port"
    cat "$SHARED/cases/detailtask/frames.dat" >"/dev/tcp/$HOST/$port"
    eventually has_lines 41 out.csv
    stop
    snadapt -a task.xml "$SHARED/cases/detailtask/frames.dat" -f csv | diff - out.csv
}

@test "a fault in the file is named, with its line" {
    refused "holds no <source>"
    refused "adapter" "<source url='a'/>"
    refused "needs a url" "<source adapter='csv'/>"
    refused "devcie" "<source url='a' adapter='csv' devcie='A'/>"
    refused "no option 'baud'" "<source url='udp://$HOST:9' adapter='csv' baud='300'/>"
    refused "3: <source>: another" "<source url='a' adapter='csv' name='n'/>" "<source url='b' adapter='csv' name='n'/>"
    refused "expected <source>" "<sorce/>"
    refused "" "<source"
    sources "<source url='serial:tty' adapter='csv' baud='300' mode='7E1' idle='1m'/>"
    [ "$(snadapt --check -c sources.xml)" = "sources.xml: ok" ]
}
