#!/usr/bin/env bats

load snbus

# certify NAME [OPTION...]: NAME.pem and NAME.key, signed by themselves unless told otherwise.
certify() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
        -subj "/CN=$1" -keyout "$1.key" -out "$1.pem" "${@:2}" 2>/dev/null
}

@test "mutual TLS works, and a server that is not the trusted one is refused" {
    certify ca
    certify stranger
    certify localhost -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost
    certify client -CA ca.pem -CAkey ca.key
    start_servers 1 'tls { cert_file: localhost.pem, key_file: localhost.key, ca_file: ca.pem' \
        'verify: true }'
    export NATS_CA=ca.pem NATS_CERT=client.pem NATS_KEY=client.key
    run -1 bus sub --once -f csv raw
    [[ $output == *"SSL"* ]] # the certificate does not name the address

    named=(--server "tls://localhost:${SERVER_PORTS[0]}")
    readings 1 10 | snbus pub "${named[@]}" raw
    run -1 snbus sub "${named[@]}" --ca stranger.pem -f csv raw
    [[ $output == *"SSL"* ]]
    unset NATS_CA NATS_CERT NATS_KEY
    snbus sub "${named[@]}" --ca ca.pem --cert client.pem --key client.key -f jsonl raw |
        numbers | cmp <(seq 10) -
    run -2 snbus sub "${named[@]}" -f csv raw
    [ "$output" = "snbus: a tls:// server needs --ca" ]
    run -2 snbus sub "${named[@]}" --ca missing.pem -f csv raw
    [[ $output == *"missing.pem"* ]]
}

@test "a password is taken from the environment or the URL, and a wrong one is not shown" {
    start_servers 1 'authorization { user: shore, password: tide }'
    readings 1 10 | NATS_USER=shore NATS_PASSWORD=tide bus pub raw
    snbus sub --server "nats://shore:tide@${SERVERS#nats://}" -f jsonl raw | numbers |
        cmp <(seq 10) -
    run -1 snbus pub --server "nats://shore:ebb@${SERVERS#nats://}" raw <(readings 1 10)
    [[ $output == *"Authorization Violation"* && $output != *ebb* ]]
}

@test "a token is taken from the environment" {
    start_servers 1 'authorization { token: tide }'
    readings 1 10 | NATS_TOKEN=tide bus pub raw
    NATS_TOKEN=tide holds raw 10
    run -1 bus sub -f csv raw
}

@test "a credentials file admits its user, and nobody else" {
    start_servers 1 "$(python3 "$ORACLE/nats_credentials.py")"
    readings 1 10 | bus pub --creds user.creds raw
    NATS_CREDS=user.creds holds raw 10
    run -1 bus sub -f csv raw
    [[ $output == *"Authorization Violation"* ]]
}
