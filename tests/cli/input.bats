#!/usr/bin/env bats
# Operands, damage and signals, which every tool treats alike, through sncat.

load common

count_lines() {
    [ "$(wc -l <"$1")" -eq "$2" ]
}

@test "what the tools write is what sn(5) says" {
    numbered_records 5000 100000 2 | sn5 write 700 >in.sn
    sn5 read <in.sn >expected
    sncat in.sn | sn5 read | grep -v sn_ledger | diff expected -
}

@test "a stream of format version 1 still reads" {
    sncat -f jsonl --all-columns "$DATA/formats/sn-v1.sn" | diff "$DATA/formats/sn-v1.jsonl" -
}

@test "a newer format is refused" {
    PYTHONPATH=$ORACLE python3 -c 'import sys, sn5; sys.stdout.buffer.write(sn5.message(1, version=2))' >new.sn
    run -1 sncat -f csv new.sn
    [ "$output" = 'sncat: new.sn: the stream has format version 2, and this release reads up to 1' ]
}

@test "files are read in turn, whether gzipped or concatenated" {
    for n in 1 2 3 4; do echo "{\"time\":$n,\"n\":$n}" | sn5 write >$n.sn; done
    cat 1.sn 2.sn | gzip >both.gz
    [ "$(sncat -f csv both.gz - 4.sn <3.sn | cut -d, -f3 | xargs)" = 'n 1 2 3 4' ]
}

@test "FIFOs are read side by side" {
    mkfifo early late
    sncat -f jsonl late early >got 3>&- &
    echo '{"time":1}' | sn5 write >early
    eventually count_lines got 1
    echo '{"time":2}' | sn5 write >late
    wait $!
    count_lines got 2
}

@test "text is pointed to snadapt, and the other inputs are still read" {
    echo '{"time":1}' | sn5 write >good.sn
    echo time,v >text.csv
    run -1 --separate-stderr sncat -f csv text.csv missing.sn good.sn
    [ "${lines[1]}" = 1970-01-01T00:00:01Z,d ]
    [[ ${stderr:?} == *"text.csv: not a record stream; pipe text through 'snadapt -a csv'"* ]]
    [[ $stderr == *'missing.sn: No such file or directory'* ]]
}

@test "a cut stream gives its whole batches, and fails the rest of the pipeline too" {
    numbered_records 1000 10 | sn5 write 100 | head -c -100 >cut.sn
    run -1 --separate-stderr bash -c 'sncat cut.sn | sncat -f jsonl'
    [ "${#lines[@]}" -eq 900 ]
    [[ $stderr == *'cut.sn: byte '*': the stream is cut short'*'standard input: '*'no end mark'* ]]
    run -1 --separate-stderr sncat -s sn_ledger -f csv cut.sn
    [[ $output == *,s0,900,900,0,0,0,0,0,0,false* ]]
}

@test "a record is passed on while the input stays open, and a signal waits for the pipe's end" {
    echo '{"time":1}' | sn5 write >in.sn
    mkfifo pipe
    sncat -f jsonl <pipe >got 3>&- &
    exec 5>pipe
    head -c -16 in.sn >&5
    eventually count_lines got 1
    kill -HUP $!
    kill -TERM $!
    cat <(tail -c 16 in.sn) in.sn >&5
    exec 5>&-
    wait $!
    count_lines got 2
}

@test "misuse exits 2, and names the option" {
    run -2 sncat --memory lots
    [ "${lines[0]}" = "sncat: --memory 'lots': expected a size such as 500K, 64M or 2G" ]
    run -2 sncat --sideways
    [ "${lines[0]}" = "sncat: unknown option '--sideways'" ]
    run -2 sncat -f
    [ "${lines[0]}" = 'sncat: --format needs a value' ]
}
