# Loaded by the tests of snadapt and snplay: made-up input, and processes in the background.

load common

VOLTS=$DATA/sources/volts.xml
# A loopback address of this test's own, so that it meets no other program's ports.
HOST=127.$((RANDOM % 250 + 1)).$((RANDOM % 250 + 1)).$((RANDOM % 250 + 1))
export VOLTS HOST
started=()

teardown() {
    local each
    for each in "${started[@]}"; do
        if jobs -p | grep -qx "$each"; then
            kill -KILL "$each" 2>/dev/null || true
            wait "$each" 2>/dev/null || true
        fi
    done
}

# volts SECOND...: a line for each, which decodes to that many volts at that second of 2026.
volts() {
    local second
    for second; do
        printf 'V,2026-01-01T00:%02d:%02d,%d0\n' $((second / 60)) $((second % 60)) "$second"
    done
}

# many_volts COUNT: that many lines, all different.
many_volts() {
    seq "$1" | awk '{ printf "V,2026-01-01T00:00:%02d,%d\n", $1 % 60, $1 }'
}

# start COMMAND...: runs it in the background with the caller's input, and sets $pid.
start() {
    "$@" <&0 3>&- &
    pid=$!
    started+=("$pid")
}

# stop: asks the last process started to drain, and fails unless it then succeeds.
stop() {
    kill -TERM "$pid"
    wait "$pid"
}

# start_peer ROLE [ARG...]: starts an instrument of peers.py, and sets $peer to its port or device.
start_peer() {
    start python3 "$ORACLE/peers.py" "$1" "$HOST" "${@:2}"
    eventually test -e peer
    # shellcheck disable=SC2034
    peer=$(cat peer)
}

free_ports() {
    python3 "$ORACLE/peers.py" free_ports "$HOST" "$1"
}

# is_bound tcp|udp PORT
is_bound() {
    local a b c d
    IFS=. read -r a b c d <<<"$HOST"
    grep -q ": $(printf '%02X%02X%02X%02X:%04X' "$d" "$c" "$b" "$a" "$2") 0*:0000" "/proc/net/$1"
}

# has_lines COUNT FILE
has_lines() {
    [ "$(wc -l <"$2")" -ge "$1" ]
}

# column NUMBERS: those columns of CSV, without the header, on one line.
column() {
    tail -n +2 | cut -d, -f"$1" | paste -sd' '
}

# counted FILE COLUMN...: the sums of the ledger's columns, in a stream of one tool.
counted() {
    sncat -s sn_ledger -f csv "$1" | awk -F, -v names="${*:2}" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        $at["device"] != "sncat" { for (name in at) sum[name] += $at[name] }
        END {
            count = split(names, wanted, " ")
            for (i = 1; i <= count; i++) printf "%s%d", (i > 1 ? " " : ""), sum[wanted[i]]
        }'
}

# with_own [FILE]: the stream volts as CSV with the columns time,device,_seq,_arrival,v.
with_own() {
    snquery -e 'SELECT _seq, _arrival, v FROM volts' -f csv "$@"
}
