#!/usr/bin/env bats
# Options that several tools share mean the same in each, and none is ignored without a word.

load snbus

@test "--help fits 80 columns" {
    for tool in "$BUILD"/bin/sn*; do
        "$tool" --help >help
        run -1 grep '.\{81\}' help
    done
}

@test "-l lists, and -d chooses a device" {
    snadapt -l | diff - <(snadapt --list)
    printf 'time,device,v\n2026-01-01,north,1\n2026-01-01,south,2\n' | snadapt -a csv >a.sn
    snplot -d north a.sn | diff - <(snplot --device north a.sn)
}

@test "--speed max never waits" {
    snsim -d 1m >unpaced
    snsim -d 1m --speed max | cmp - unpaced
    snsim -d 1m --start 2026-01-01 --live --speed 0 | cmp - unpaced
}

@test "a span that ends before it starts is refused" {
    for command in 'snadapt --replay' snplay 'snstore --supersede sea.db'; do
        run -2 bash -c "$command --from 2026-02-01 --to 2026-01-01 </dev/null"
        [[ $output == *'--from must be before --to'* ]]
    done
}

@test "snsite refuses an option that would not narrow its command" {
    snsite sea.db add box --class jbox
    run -2 snsite sea.db maintain --class jbox --for 1h
    [[ $output == *'maintain takes no --class'* ]]
    run -2 snsite sea.db maintain --kind offline --for 1h
    [[ $output == *'maintain takes no --kind'* ]]
    run -2 snsite sea.db ack --open --limit 1
    [[ $output == *'ack takes no --limit'* ]]
    run -2 snsite sea.db faults --for 1h
    [[ $output == *'--for needs --from'* ]]
    [ -z "$(snsite sea.db windows -f jsonl)" ]
}

@test "--timeout bounds how long snbus remove waits for the bus" {
    plan_servers 1
    run -1 snbus remove --server "$SERVERS" --timeout 100ms raw
    [[ $output == *'timed out: the bus: No server available'* ]]
}
