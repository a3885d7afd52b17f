# What the tests of snstore, snrollup and snhist share. The store is always sea.db.

# series START STEP COUNT [VALUE] [DEVICE]: CSV lines, STEP seconds apart, whose value is an awk
# expression of their number i.
series() {
    awk -v start="$(date -ud "$1" +%s)" -v step="$2" -v count="$3" -v device="${5:-a}" "BEGIN {
        for (i = 0; i < count; i++)
            print strftime(\"%Y-%m-%dT%H:%M:%SZ\", start + i * step, 1) \",\" device \",\" (${4:-i})
    }"
}

# adapted: such lines as the stream box, with the column v.
adapted() {
    cat <(echo time,device,v) - | snadapt -a csv --set stream=box
}

# store [OPTION...]: stores such lines.
store() {
    adapted | snstore "$@" sea.db
}

sql() {
    sqlite3 -cmd '.timeout 30000' sea.db "$@"
}

# answers SQL VALUE: whether the query gives the value.
answers() {
    [ -e sea.db-wal ] || [ -s sea.db ] || return
    [ "$(sql "$1")" = "$2" ]
}

# figures COLUMNS OPTION...: those columns of snhist's answer about box, a blank after each record.
figures() {
    snhist sea.db box -f csv "${@:2}" | awk -F, -v wanted="$1" '
        NR == 1 { n = split(wanted, names, ","); for (i = 1; i <= NF; i++) at[$i] = i; next }
        { for (i = 1; i <= n; i++) printf "%s%s", $at[names[i]], i < n ? "," : " " }'
}

# booked FATE: that count in the ledger of the latest snstore.
booked() {
    sql "SELECT $1 FROM sn_ledger WHERE device = 'snstore' ORDER BY time DESC LIMIT 1"
}

# everything: the records of box, and its summaries at every level and over a ragged range.
everything() {
    local unit
    snhist sea.db box -f csv
    for unit in hour day month quarter year; do
        snhist sea.db box -f csv --by "$unit"
    done
    snhist sea.db box -f csv --by day --from 2025-01-31T07:13:20 --to 2025-02-01T11:00:01
}
