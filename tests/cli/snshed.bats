#!/usr/bin/env bats

load common

# The numbers in column n of JSON lines.
numbers() {
    grep -o '"n":[0-9]*'
}

@test "it keeps the records that sn(5) says, at weight 1/F, and the ledger balances" {
    numbered_records 5000 1000 >in.jsonl
    sn5 sample 0.25 7 <in.jsonl | numbers >expected
    kept=$(wc -l <expected)
    ((kept > 1150 && kept < 1350))

    sn5 write <in.jsonl | snshed --keep 0.25 --seed 7 >out.sn 2>said
    sncat -f jsonl out.sn | grep '"_weight":4,' | numbers | diff expected -
    [ "$(cat said)" = "snshed: s0: 5000 taken, $((5000 - kept)) shed" ]
    sncat -s sn_ledger -f csv out.sn | grep ",snshed,.*,s0,5000,$kept,0,0,0,0,$((5000 - kept)),0,true"
}

@test "two drops in a row, in either order and whatever the second seed, equal the smaller" {
    numbered_records 2000 1000 | sn5 write >in.sn
    snshed --keep 0.1 -f csv in.sn >expected
    snshed --keep 0.5 in.sn | snshed --keep 0.1 --seed 9 -f csv | diff expected -
    snshed --keep 0.1 in.sn | snshed --keep 0.5 -f csv | diff expected -
}

@test "faults and keyed streams pass whole" {
    numbered_records 200 1000 >in.jsonl
    [ "$(sed s/s0/faults/ in.jsonl | sn5 write | snshed --keep 0.01 -f jsonl | wc -l)" -eq 200 ]
    [ "$(sn5 write 4096 1 <in.jsonl | snshed --keep 0.01 -f jsonl | wc -l)" -eq 200 ]
}

@test "a device whose records are all dropped still shows its progress" {
    printf '{"time":%d}\n' 1 2 3 | sn5 write | snshed --keep 1e-9 | sn5 read >got
    grep '^{"message":"progress","stream":"s","time":"1970-01-01T00:00:03Z","device":"d"' got
}

@test "a fraction outside (0, 1] is misuse" {
    run -2 snshed --keep 0
    run -2 snshed --keep 1.5
}
