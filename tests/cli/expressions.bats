#!/usr/bin/env bats
# The examples of sn-expr(5), as the page has them, against awk over the raw file.

load common

BUOY=seadata/ndbc-stdmet/tplm2h2020.txt.gz

# example N: runs the page's Nth query.
example() {
    awk -v wanted="$1" '/^\.Ed/ { on = 0 } /^SELECT/ { on = ++n == wanted } on' \
        "$ROOT/man/sn-expr.5" >example.sql
    snadapt -a ndbc-stdmet "$SHARED/$BUOY" | snquery -f csv -q example.sql | tail -n +2
}

@test "the gaps account for every missing hour" {
    needs_shared "$BUOY"
    records=$(zgrep -vc '^#' "$SHARED/$BUOY")
    [ "$(example 1 | awk -F, '{ n += $3 - 1 } END { print n }')" -eq $((366 * 24 - records)) ]
}

@test "every water temperature gets a flag, and the cold ones are not good" {
    needs_shared "$BUOY"
    example 2 >flags.csv
    [ "$(wc -l <flags.csv)" -eq "$(zgrep -vc '^#' "$SHARED/$BUOY")" ]
    cold=$(zcat "$SHARED/$BUOY" | awk '!/^#/ && $15 < 5' | wc -l)
    [ "$cold" -gt 0 ]
    [ "$(awk -F, '$3 != "" && $3 < 5 && ($4 == 3 || $4 == 4)' flags.csv | wc -l)" -eq "$cold" ]
}

@test "summer afternoons in New York are 16 to 21 UTC" {
    needs_shared "$BUOY"
    zcat "$SHARED/$BUOY" | awk '!/^#/ && $2 >= 6 && $2 <= 8 && $4 >= 16 && $4 <= 21 {
        printf "%.1f F\n", ($14 == 999 ? 0 : $14 * 1.8 + 32) }' >expected
    example 3 | cut -d, -f3 | diff expected -
}
