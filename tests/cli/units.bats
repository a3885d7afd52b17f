#!/usr/bin/env bats
# The example station, by its own command lines. chaos.bats runs its pipeline and its alerter.

load common
load site
load ../chaos/station

export GRACE=0.1 CHAOS=.

# station RUNS: a recording of so many runs of ten minutes' readings, the last of them still open.
station() {
    cp "$PLANT/faults.sql" rules.sql
    for ((run = 0; run < $1; run++)); do
        snsim -n main_jbox=1 -n secondary_jbox=1 -n science_sensor=1 --rate 1 -d 10m \
            --start "2026-01-01T00:${run}0" -e '0 leak SJ1-1' |
            (shimmed snadapt -a seafloor --live --record raw >/dev/null)
    done
}

# cron_job WORD: the crontab's command that has this word.
cron_job() {
    grep -v '^#' "$EXAMPLES/crontab" | grep -- "$1" | cut -d' ' -f7- | sed 's/| logger.*//'
}

count() {
    snhist sea.db "$1" -f jsonl | wc -l
}

@test "systemd accepts the units" {
    command -v systemd-analyze || skip "no systemd-analyze"
    sed -E "s#^ExecStart=sn#ExecStart=$BUILD/bin/sn#" "$EXAMPLES/sntools-alert.service" >sntools-alert.service
    sed -E "s#^ExecStart=sn#ExecStart=$BUILD/bin/sn#" "$EXAMPLES/sntools-web.service" >sntools-web.service
    run -0 systemd-analyze verify --man=no ./*.service "$EXAMPLES"/sntools-{capture,recover}.service
    [[ $output != *sntools-* ]]
}

@test "each recovery goes on from the last, and cron's jobs and the console run on the result" {
    station 2
    sh -c "$(cron_job sntools-recover)"
    [ "$(count faults)" = 1 ]
    close_recording
    bash -c "$(unit_command recover | sed 's/sleep 5/sleep 0/')"
    [ "$(count main_jbox)" = "$(snadapt raw -s main_jbox -f jsonl | wc -l)" ]
    [ "$(count faults)" = 1 ]
    run -0 sntools-recover .
    [ -z "$output" ]

    touch -d '2 years ago' raw/20000101T000000.000000Z.snraw
    sh -c "$(cron_job snrollup) && $(cron_job find)"
    [ "$(find raw -type f | wc -l)" = 3 ]
    LISTEN=127.0.0.1:0 background bash -c "$(unit_command web)" >address
    eventually test -s address
    curl -fsS "$(<address)api/v1/faults?open=true" | grep -F '"device":"SJ1-1"'
}

@test "a recovery that fails is tried again, but damage is passed by" {
    station 3
    files=(raw/*)
    echo 'not a store' >sea.db
    run -1 sntools-recover .
    rm sea.db
    printf damage | dd of="${files[1]}" bs=1 seek=9000 conv=notrunc status=none
    run -1 sntools-recover .
    [[ $output == *'is damaged; the live faults and results stay' ]]
    [ "$(count main_jbox)" -gt 0 ]
    run -0 sntools-recover .
}

@test "a recording stays in order when the clock is set back between runs" {
    ln -s 3600 offset
    station 1
    ln -sfn 0 offset
    echo $'time,v\n2026-01-01,1' | snadapt -a csv --live --record raw >/dev/null
    snadapt raw -f jsonl | tail -n 1 | grep '"v":1'
    ln -sfn -- -200000 offset
    run -0 close_recording
    [[ $output == *'the clock is wrong, or was'* ]]
}

@test "a live snstore that starts on a full disk waits for room, and any other fails" {
    snsim -d 2s | snadapt -a seafloor >old.sn
    snstore sea.db old.sn
    before=$(count main_jbox)
    ln -s "$PWD/sea.db*" full
    run -1 shimmed snstore sea.db old.sn
    # The plant is first heard after the first commit is due.
    { sleep 1 && snsim -d 2s --start 2026-02-01; } | snadapt -a seafloor --live |
        shimmed snstore --flush 50ms sea.db 2>said 3>&- &
    eventually grep -q 'waiting to try again' said
    rm full
    wait $!
    [ "$(count main_jbox)" = $((2 * before)) ]
}
