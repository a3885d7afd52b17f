#!/usr/bin/env bats

load common

# The lines of JSON in a stable order of time.
by_time() {
    LC_ALL=C sort --stable -t, -k2,2
}

@test "sorting equals a stable sort, in memory and through two generations of spills" {
    numbered_records 6000 500 2 | sn5 write 20 >in.sn
    sncat -f jsonl in.sn | by_time >expected
    sncat --sort -f jsonl in.sn | diff expected -
    sncat --sort --memory 1K -f jsonl in.sn | diff expected -
}

@test "a sort that cannot spill fails, and names the place" {
    numbered_records 100 500 | sn5 write >in.sn
    TMPDIR=$PWD/nowhere run -1 sncat --sort --memory 1K -f csv in.sn
    [[ $output == *"$PWD/nowhere"*'No such file or directory'* ]]
}

@test "merging equals a stable sort, from files and pipes, with little memory" {
    for count in 3000 10 1500; do
        numbered_records $count 400 2 | sn5 write | sncat --sort >$count.sn
    done
    sncat -f jsonl 3000.sn 10.sn 1500.sn | by_time >expected
    sncat --merge --memory 1K -f jsonl 3000.sn <(cat 10.sn) 1500.sn | diff expected -
}

@test "merging puts in step the streams of one input" {
    printf '{"stream":"%s","time":%d}\n' a 1 a 4 b 2 b 5 | sn5 write >first.sn
    printf '{"stream":"%s","time":%d}\n' b 3 | sn5 write >second.sn
    [ "$(sncat --merge -f jsonl first.sn second.sn | grep -o '.Z' | xargs)" = '1Z 2Z 3Z 4Z 5Z' ]
}

@test "merging inputs that are out of order loses nothing, and fails" {
    numbered_records 2000 500 | sn5 write 50 >in.sn
    run -1 --separate-stderr sncat --merge --memory 1K -f jsonl in.sn
    [ "${#lines[@]}" -eq 2000 ]
    [[ ${stderr:?} == *'out of order'*'use --sort' ]]
}

@test "a description has each column's widest type and its count of values" {
    printf '%s\n' '{"time":5,"a":1}' '{"time":2,"a":2.5,"b":"x"}' '{"time":9,"a":null}' | sn5 write |
        sncat --describe -f csv >got
    diff - got <<'END'
time,device,column,type,units,marks,count,until
1970-01-01T00:00:02Z,d,time,time,,,3,1970-01-01T00:00:09Z
1970-01-01T00:00:02Z,d,device,text,,,3,1970-01-01T00:00:09Z
1970-01-01T00:00:02Z,d,a,float,,,2,1970-01-01T00:00:09Z
1970-01-01T00:00:02Z,d,b,text,,,1,1970-01-01T00:00:09Z
END
}
