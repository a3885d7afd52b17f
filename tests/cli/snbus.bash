# What the tests of snbus share.

load common
load nats

STARTED=()

teardown() {
    ((${#STARTED[@]} == 0)) || kill -9 "${STARTED[@]}" 2>/dev/null || true
    stop_servers
}

bus() {
    snbus "$1" --server "$SERVERS" "${@:2}"
}

# start_bus VERB ARGUMENT...: in the background, with its process id in PID.
start_bus() {
    snbus "$1" --server "$SERVERS" "${@:2}" <&0 3>&- 8>&- &
    PID=$!
    STARTED+=("$PID")
}

# crash PID
crash() {
    kill -9 "$1"
    wait "$1" 2>/dev/null || true
}

# readings FIRST LAST: sn(5) records numbered in the column n.
readings() {
    awk -v first="$1" -v last="$2" 'BEGIN {
        print "time,device,n,noise"
        for (n = first; n <= last; n++)
            printf "2026-01-01T00:00:00.%06dZ,box%d,%d,%d\n", n, n % 3, n, n * 7919 % 65521
    }' | snadapt -a csv
}

# The column n of JSON lines.
numbers() {
    sed 's/.*"n":\([0-9]*\).*/\1/' "$@"
}

# holds NAME COUNT: whether the bus has that many records.
holds() {
    [ "$(bus sub --once -f jsonl "$1" | wc -l)" = "$2" ]
}

# The file said, without the notes of waiting for the bus that a slow machine may cause.
said() {
    sed '/; waiting for it$/d; /: the bus is back$/d' said
}

# has_lines FILE COUNT
has_lines() {
    (($(wc -l <"$1") >= $2))
}
