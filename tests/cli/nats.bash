# Runs NATS servers for a test, on free loopback ports, with their files in the current folder.
# Load it after common, and call stop_servers in teardown.

PATH=$PATH:/usr/sbin
unset "${!NATS_@}"
SERVER_PIDS=()

# Sets FIRST_PORT to the start of twenty that no other test takes, even while no server has them.
# They are below the range that the kernel gives to clients.
reserve_ports() {
    FIRST_PORT=$((10000 + SRANDOM % 1000 * 20))
    PORT_CLAIM=$BATS_TMPDIR/sn-ports.$FIRST_PORT
    mkdir "$PORT_CLAIM" 2>/dev/null
}

# free_ports COUNT
free_ports() {
    local port=$FIRST_PORT left=$1
    while ((left > 0)); do
        if ! grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6; then
            echo "$port"
            left=$((left - 1))
        fi
        port=$((port + 1))
    done
}

# plan_servers COUNT [SETTING...]: configures servers 0, 1... without starting them. Sets SERVERS
# to their URLs, joined by commas, and SERVER_PORTS.
plan_servers() {
    local count=$1 index ports routes=""
    shift
    command -v nats-server >/dev/null || skip "no nats-server"
    eventually reserve_ports
    mapfile -t ports < <(free_ports $((2 * count)))
    SERVER_PORTS=("${ports[@]:0:count}")
    SERVERS=$(printf 'nats://127.0.0.1:%s,' "${SERVER_PORTS[@]}")
    SERVERS=${SERVERS%,}
    routes=$(printf '"nats://127.0.0.1:%s",' "${ports[@]:count}")
    for ((index = 0; index < count; index++)); do
        {
            printf '%s\n' "server_name: server$index" "listen: \"127.0.0.1:${ports[index]}\"" \
                "jetstream { store_dir: \"$PWD/server$index\" }" \
                'ping_interval: "1s"' 'ping_max: 4' 'write_deadline: "2s"' "$@"
            ((count == 1)) || printf 'cluster { name: test, listen: "%s", routes: [%s] }\n' \
                "127.0.0.1:${ports[count + index]}" "${routes%,}"
        } >"server$index.conf"
    done
}

# start_server INDEX: starts it, or starts it again, and waits until it listens.
start_server() {
    : >"server$1.log"
    nats-server -c "server$1.conf" >>"server$1.log" 2>&1 3>&- </dev/null &
    SERVER_PIDS[$1]=$!
    eventually grep -q 'Server is ready' "server$1.log"
}

# start_servers COUNT [SETTING...]: plans and starts one server, or a cluster.
start_servers() {
    local index
    plan_servers "$@"
    for ((index = 0; index < $1; index++)); do
        start_server "$index"
    done
    (($1 == 1)) || eventually grep -q 'JetStream cluster new metadata leader' server?.log
}

# kill_server INDEX: as a crash would.
kill_server() {
    kill -9 "${SERVER_PIDS[$1]}"
    wait "${SERVER_PIDS[$1]}" 2>/dev/null || true
    unset "SERVER_PIDS[$1]"
}

stop_servers() {
    local index
    for index in "${!SERVER_PIDS[@]}"; do
        kill_server "$index"
    done
    [ -z "${PORT_CLAIM:-}" ] || rmdir "$PORT_CLAIM"
}
