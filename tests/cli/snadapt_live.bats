#!/usr/bin/env bats
# snadapt on sockets, serial lines, growing logs and open pipes.
# shellcheck disable=SC2154

load sources

@test "one record crosses a whole pipeline whose input stays open" {
    mkfifo in
    start bash -c "snadapt -a '$VOLTS' --live in | snshed --keep 1 |
        snquery --pass -e 'SELECT v FROM volts' | snstore --flush 100ms sea.db"
    exec 7>in
    volts 1 >&7
    stored() { [ "$(snhist sea.db volts -f csv 2>/dev/null | column 3)" = 1 ]; }
    eventually stored
    exec 7>&-
    wait "$pid"
}

@test "--live stamps arrivals, and its ticks reveal a silence" {
    mkfifo in
    start bash -c "snadapt -a '$VOLTS' --live in | tee out.sn | snquery -f csv \
        -e 'CREATE RULE quiet ON volts WHEN SILENT FOR 300ms SEVERITY general KIND offline'" >out.csv
    before=$(date -u +%FT%T)
    exec 7>in
    volts 1 >&7
    eventually grep -q raised out.csv
    exec 7>&-
    wait "$pid"
    [[ $(with_own out.sn | column 4) > $before ]]
}

@test "SIGTERM ends the stream cleanly, and half a line is not taken for a whole one" {
    mkfifo in
    start snadapt -a "$VOLTS" --live in --record raw >out.sn
    exec 7>in
    printf 'V,2026-01-01T00:00:01,10\nV,2026-01-01T00:00:02,2' >&7
    has_record() { sncat -f csv out.sn 2>/dev/null >seen || true; has_lines 2 seen; }
    eventually has_record
    stop
    [ "$(counted out.sn passed rejected)" = "1 1" ]
}

@test "tcp: half a frame and silence: it closes, drops the half, and reconnects" {
    start_peer half_frame
    start snadapt -a "$VOLTS" "tcp://$HOST:$peer?idle=1s" -f csv >out.csv 2>err
    eventually has_lines 3 out.csv
    stop
    [ "$(column 3 <out.csv)" = "1 3" ]
    [ "$(cat peer.log)" = "closed first" ]
    grep -q 'idle limit' err
    grep -q '1 rejected' err
}

@test "tcp: it waits for a peer that is not there yet, and for one that hangs up" {
    start_peer late
    start snadapt -a "$VOLTS" "tcp://$HOST:$peer" -f csv >out.csv 2>err
    eventually grep -q 'refused; will keep trying' err
    touch go
    eventually has_lines 3 out.csv
    stop
    [ "$(column 3 <out.csv)" = "1 2" ]
}

@test "tcp: a host may be given by name" {
    HOST=127.0.0.1 start_peer crowd 1
    start snadapt -a "$VOLTS" "tcp://localhost:$peer" -f csv >out.csv
    eventually has_lines 2 out.csv
    stop
}

@test "tcp: a thousand sources, each its own device" {
    [ "$(ulimit -Hn)" -gt 1100 ] || skip "too few descriptors allowed"
    start_peer crowd 1000
    {
        echo '<sources>'
        seq -f "<source url='tcp://$HOST:$peer' adapter='$VOLTS' device='D%g'/>" 1000
        echo '</sources>'
    } >sources.xml
    ulimit -Sn 256
    start snadapt -c sources.xml -f csv >out.csv
    eventually has_lines 1001 out.csv
    stop
    [ "$(tail -n +2 out.csv | cut -d, -f2 | sort -u | wc -l)" = 1000 ]
}

@test "tcp-listen: clients' frames do not mix, and one that breaks off loses only its half" {
    port=$(free_ports 1)
    start snadapt -a "$VOLTS" "tcp-listen://$HOST:$port" -f csv >out.csv 2>err
    eventually is_bound tcp "$port"
    exec 7<>"/dev/tcp/$HOST/$port" 8<>"/dev/tcp/$HOST/$port"
    printf 'V,2026-01-01T00:00:01,1' >&7
    printf 'V,2026-01-01T00:00:02,20\nV,2026-01-01T00:00:03,3' >&8
    exec 8>&-
    eventually grep -q "from 127.*: line 2" err
    printf '0\n' >&7
    eventually has_lines 3 out.csv
    stop
    [ "$(column 3 <out.csv)" = "2 1" ]
}

@test "tcp-listen: past the limit on clients, the next waits and loses nothing" {
    port=$(free_ports 1)
    start snadapt -a "$VOLTS" "tcp-listen://$HOST:$port?clients=1" -f csv >out.csv 2>err
    eventually is_bound tcp "$port"
    exec 7<>"/dev/tcp/$HOST/$port"
    volts 2 >"/dev/tcp/$HOST/$port"
    eventually grep -q 'must wait' err
    volts 1 >&7
    exec 7>&-
    eventually has_lines 3 out.csv
    [ "$(column 3 <out.csv)" = "1 2" ]
}

@test "a port that is taken is a failure" {
    port=$(free_ports 1)
    start snadapt -a "$VOLTS" "udp://$HOST:$port" >/dev/null
    eventually is_bound udp "$port"
    run -1 snadapt -a "$VOLTS" "udp://$HOST:$port" -f csv
    [[ $output == *"in use"* ]]
}

@test "udp: a datagram ends a line, unless they are joined" {
    read -r single joined < <(free_ports 2)
    start snadapt -a "$VOLTS" "udp://$HOST:$single" "udp://$HOST:$joined?join=true" -f csv >out.csv
    eventually is_bound udp "$joined"
    printf 'V,2026-01-01T00:00:01,10' >"/dev/udp/$HOST/$single"
    printf 'V,2026-01-01T00:00:02,20' >"/dev/udp/$HOST/$single"
    eventually has_lines 3 out.csv
    printf 'V,2026-01-01T00:00:03,3' >"/dev/udp/$HOST/$joined"
    printf '0\n' >"/dev/udp/$HOST/$joined"
    eventually has_lines 4 out.csv
    stop
    [ "$(column 3 <out.csv)" = "1 2 3" ]
}

@test "udp: datagrams that the system drops are counted" {
    port=$(free_ports 1)
    start snadapt -a "$VOLTS" "udp://$HOST:$port" >out.sn
    eventually is_bound udp "$port"
    kill -STOP "$pid"
    python3 "$ORACLE/peers.py" flood "$HOST" "$port" 30000
    kill -CONT "$pid"
    stop
    read -r taken shed <<<"$(counted out.sn taken shed)"
    [ "$taken" = 30000 ]
    [ "$shed" -gt 0 ]
}

@test "serial: the line is set up raw, at the given speed" {
    cat >raw.xml <<EOF
<adapter name="raw">
  <frame stream="raw" sync="A5" size="7" endian="little">
    <field name="time" offset="1" type="u32" epoch="1970-01-01"/>
    <field name="n" offset="5" type="u16"/>
  </frame>
</adapter>
EOF
    # Bytes that a terminal would act on: CR, LF, ^C, ^D, ^S, ^Q.
    printf '\xa5\x0d\x0a\x03\x04\x13\x11' >bytes
    start_peer serial
    start snadapt -a raw.xml "serial:$peer?baud=19200" -f csv >out.csv
    eventually has_lines 2 out.csv
    stop
    [ "$(column 1,3 <out.csv)" = "$(date -u -d @$((0x04030a0d)) +%FT%TZ),$((0x1113))" ]
    [ "$(cat peer.log)" = "19200 baud: True" ]
}

@test "--follow: a log that appears, grows, is renamed and is truncated" {
    start snadapt -a "$VOLTS" --follow a.log -f csv >out.csv 2>err
    eventually grep -q 'waiting for it' err
    printf 'V,2026-01-01T00:00:01,10\nV,2026-01-01T00:00:02,2' >a.log
    eventually has_lines 2 out.csv
    mv a.log a.log.1
    touch a.log
    { echo 0 && volts 3; } >>a.log.1
    volts 4 >>a.log
    eventually has_lines 5 out.csv
    # Longer than before, so its size does not show that it was emptied.
    volts 5 6 >a.log
    eventually has_lines 7 out.csv
    stop
    [ "$(column 3 <out.csv)" = "1 2 3 4 5 6" ]
}
