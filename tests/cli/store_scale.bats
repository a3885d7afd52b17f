#!/usr/bin/env bats
# Stores of so many devices that rows are sorted and pages are held only in part.

load common
load store

# crowd: 3000 devices of two records each, and among them three of many.
crowd() {
    awk 'BEGIN { for (i = 0; i < 6000; i++)
        printf "2025-01-01T%02d:00:07Z,d%04d,%d\n", i % 23, i % 3000, i }'
    series 2025-01-01 17 5000 'i % 97' a
    series 2025-01-01 29 2000 'i % 89' d1500x
    series 2025-01-01T03:00 5 9000 'i % 83' z
}

@test "thousands of devices get SQL's answers from rows, pages and summaries" {
    crowd | store
    expected=$(sql "SELECT device || ',' || count(*) || ',' || sum(v) || ',' || max(v) FROM box
        GROUP BY time / 3600000000, device ORDER BY time / 3600000000, device" | tr '\n' ' ')
    [ "$(figures device,count,sum,max --by hour)" = "$expected" ]
    daily=$(sql "SELECT device || ',' || count(*) || ',' || sum(v) FROM box GROUP BY device" |
        tr '\n' ' ')
    [ "$(figures device,count,sum --by day)" = "$daily" ]

    snrollup --keep rows=12h --now 2025-01-01T23:30 sea.db
    [ "$(figures device,count,sum,max --by hour)" = "$expected" ]
    [ "$(figures device,count,sum --by day)" = "$daily" ]

    rm sea.db
    crowd | store --pack
    [ "$(figures device,count,sum,max --by hour)" = "$expected" ]
}

@test "a device packed a little at a time keeps its records, in few pages" {
    series 2025-01-01 1 5000 >all.csv
    store --pack --batch 23 <all.csv
    snhist sea.db box -f csv | tail -n +2 | diff - all.csv
    [ "$(sql 'SELECT count(*) FROM sn_pages')" -le 8 ]
}

@test "a long journal is pruned up to the slowest cursor, and no further" {
    series 2025-01-01 60 200 | store
    sql "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 210000)
         INSERT INTO sn_changes SELECT NULL, 1, i, i + 1, 0, 0, 0, 0 FROM n;
         INSERT INTO sn_cursors VALUES ('slow', 205000)"
    snrollup sea.db
    [ "$(sql 'SELECT min(id) FROM sn_changes')" = 205001 ]
}
