#!/usr/bin/env bats
# Each limit that a page states is refused quickly, by a message that names it.
# shellcheck disable=SC2317 # the tables call these functions

load common
load nats
load web

teardown() {
    stop_servers
    stop_console
}

# many COUNT TEXT: the text so many times, with each @ replaced by its number.
many() {
    awk -v count="$1" -v text="$2" 'BEGIN {
        parts = split(text, part, "@")
        for (n = 1; n <= count; n++)
            for (p = 1; p <= parts; p++)
                printf "%s%s", part[p], p < parts ? n : ""
    }'
}

bytes() {
    head -c "$1" /dev/zero | tr '\0' x
}

# nested COUNT OPENING MIDDLE CLOSING
nested() {
    echo "$(many "$1" "$2")$3$(many "$1" "$4")"
}

# Each of these gives a tool a file of its kind that holds the argument.
adapter() { echo "<adapter name='t'>$1</adapter>" >a.xml && snadapt --strict -a ./a.xml -f jsonl; }
sources() { echo "<sources>$1</sources>" >s.xml && snadapt --check -c s.xml; }
query() { echo "$1" >q.sql && snquery -q q.sql -f jsonl one.sn; }
routes() { echo "<routes>$1</routes>" >r.xml && snalert -c r.xml --test none; }
site() { echo "$1" >site.csv && snsite site.db import site.csv; }
region() {
    echo '{"type":"Feature","properties":{"role":"region"},
           "geometry":{"type":"Polygon","coordinates":['"$1"']}}' >r.json &&
        snplace --units m --sensors 1 --radius 1 r.json
}
plant() {
    echo "<plant adapter='$ROOT/adapters/seafloor/adapter.xml'>$1</plant>" >p.xml && snsim -p ./p.xml --list
}
report() { plant "<class name='c' platform='p' prefix='C'><report stream='main_jbox' period='1s'>$1</report></class>"; }

# capped COMMAND: with 400 MB and 10 s of CPU.
capped() {
    ulimit -v 400000 -t 10
    eval "$1"
}

# refusals: tries each row, PATTERN | COMMAND, of the table on standard input.
refusals() {
    local pattern command status failures=0
    needs_plain_build "it needs terabytes of address space"
    printf 'time,v\n2026-01-01,1\n' | snadapt -a csv >one.sn
    while IFS='|' read -r pattern command; do
        status=0
        (capped "$command") </dev/null >/dev/null 2>said || status=$?
        if ((status != 1 && status != 2)) || ! grep -qE "^sn[a-z]+: .*${pattern%"${pattern##*[! ]}"}" said; then
            echo "$command: status $status: $(head -c 300 said)"
            failures=$((failures + 1))
        fi
    done
    ((failures == 0))
}

@test "adapters, sources and frames" {
    refusals <<'END'
1048576   | snadapt -a /dev/zero
256       | adapter "$(many 257 "<line prefix='@,'><field name='v' offset='0'/></line>")"
10,?000   | adapter "<define name='a'>$(many 101 '<ignore/>')</define><define name='b'>$(many 101 "<use name='a'/>")</define><use name='b'/>"
16        | adapter "<define name='a'><use name='a'/></define><use name='a'/>"
16        | adapter "<line>$(nested 17 '<part>' "<field name='v'/>" '</part>')</line>"
DOCTYPE   | echo '<!DOCTYPE a [<!ENTITY e "e">]><adapter/>' >a.xml; snadapt -a ./a.xml
65535     | bytes 1000000 | adapter "<line><field name='v' offset='0' type='text'/></line>"
1048576   | adapter "<frame sync='A5' size='1048577'><field name='v' offset='1' type='u8'/></frame>"
4,?096    | adapter "<frame sync='A5' size='9000'><repeat count='4097'><field name='v#' type='u8'/></repeat></frame>"
columns   | echo 1 | adapter "<line split=','>$(many 4097 "<field name='v@' column='1'/>")</line>"
255       | adapter "<line pattern='$(many 256 '(a)')'><field name='v' group='1'/></line>"
limit     | echo "$(bytes 40)!" | adapter "<line pattern='^(x+x+)+$'><field name='v' group='1'/></line>"
depth     | nested 2049 [ 1 ] | adapter "<json><field name='v' path='0'/></json>"
depth     | echo "<r>$(nested 300 '<a>' 1 '</a>')</r>" | adapter "<xml element='r'><field name='v' path='a'/></xml>"
8388608   | snadapt -c /dev/zero
16,?384   | sources "$(many 16385 "<source url='@' adapter='csv'/>")"
1,?024    | sources "<source url='a' adapter='csv'>$(many 1025 "<set name='s@' value=''/>")</source>"
1048576   | { printf 'time,v\n2026-01-01,1\n2026-01-02,'; bytes 1100000; } | snadapt --strict -a csv
1048576   | bytes 3000000 | snadapt -a csv
4,?091    | printf 'time%s\n2026-01-01%s\n' "$(many 4092 ,c@)" "$(many 4092 ,1)" | snadapt -a csv
255       | printf 'time,%s\n2026-01-01,1\n' "$(bytes 256)" | snadapt -a csv
END
}

# streams COUNT: runs so many adapters, which each make 256 streams.
streams() {
    local number
    many 256 '@,2026-01-01\n' >lines
    for number in $(seq "$1"); do
        echo "<adapter name='t'>$(many 256 "<line stream='s${number}_@' prefix='@,' split=','>
            <field name='time' column='2' format='%Y-%m-%d'/></line>")</adapter>" >"$number.xml"
    done
    echo "<sources>$(many "$1" "<source name='@' url='lines' adapter='./@.xml'/>")</sources>" >s.xml
    snadapt -c s.xml
}

@test "streams and recordings" {
    python3 "$ORACLE/oversized.py"
    refusals <<'END'
16 MiB    | sncat payload.sn
4097 rows | sncat rows.sn
257 col   | sncat cells.sn
4096      | sncat columns.sn
16384     | sncat streams.sn
too long  | sncat text.sn
_seq      | sncat seq.sn
1000      | sncat damage.sn
rest of   | snadapt damage.snraw
size      | snadapt packed.snraw
unpack    | snadapt unpacked.snraw
4096      | streams 17
60,?000   | sources "<source url='tcp-listen://127.0.0.1:1?clients=60001' adapter='csv'/>"
END
}

# capped_console ARGUMENT...: with 700 MB, of which its threads reserve little, and 10 s of CPU.
capped_console() {
    needs_plain_build "it needs terabytes of address space"
    ulimit -v 700000 -t 10 -s 1024
    MALLOC_ARENA_MAX=1 SNWEB_PASSWORD=$PASSWORD start_console "$@"
}

ask() {
    curl -sS --noproxy '*' "$URL/api/v1/$1" "${@:2}" 2>&1
}

# trial STATEMENT: leaves the start of the answer in the file `answer`.
trial() {
    echo "{\"text\": \"$1\"}" >body
    ask rules/try -H "Authorization: Bearer $PASSWORD" -H 'Content-Type: application/json' -d @body |
        cut -c -300 >answer
}

@test "the console's answers and trials" {
    # Those of d share a time, and so come as one batch.
    { echo time,device,v && many 2000 '2026-01-01,d,@\n2026-01-01T00:00:00.@1,e,@\n'; } |
        snadapt -a csv | snstore sea.db
    touch rules.sql
    capped_console --rules rules.sql sea.db
    trial "SELECT '$(bytes 500000)' AS long FROM csv"
    grep 'over 64 MiB' answer
    trial "SELECT count(*) FROM csv WHERE device = 'e' GROUP BY v, '$(bytes 250000)' || device"
    grep 268435456 answer
}

@test "the console's connections" {
    printf 'time,v\n2026-01-01,1\n' | snadapt -a csv | snstore sea.db
    capped_console sea.db
    for _ in $(seq 128); do
        exec {connection}<>"/dev/tcp/127.0.0.1/${URL##*:}"
    done
    run ! ask health
    exec {connection}>&-
    eventually ask health
}

@test "the bus" {
    start_servers 1 'max_payload: 2047'
    refusals <<'END'
2048      | snbus pub --server "$SERVERS" in one.sn
128       | snnode --server "$SERVERS" --name "$(bytes 129)" in out
END
}

@test "queries and expressions" {
    refusals <<'END'
4194304   | snquery -q /dev/zero
64        | query "$(nested 65 'SELECT * FROM (' 'SELECT * FROM csv' ')')"
64        | query "SELECT csv.v FROM csv $(many 65 ' ASOF JOIN csv j@')"
64        | query "SELECT count(*) FROM csv GROUP BY v$(many 64 ', v + @')"
64        | query "SELECT v FROM csv$(many 64 ' UNION ALL SELECT v + @ FROM csv')"
2,?048    | query "SELECT sum(v)$(many 2048 ', sum(v + @)') FROM csv"
1000000   | query 'SELECT count(*) FROM csv [RANGE 1000001s SLIDE 1s]'
32        | query "CREATE RULE r ON csv WHEN v MESSAGE '$(many 33 '{v + @}')'"
1000      | query 'CREATE STREAM s WEIGHT 1001 AS SELECT * FROM csv'
16777216  | query "SELECT * FROM csv JOIN '/dev/zero' t USING (v)"
16777216  | snquery -e 'SELECT * FROM csv' --devices /dev/zero one.sn
100,?000  | query "SELECT v IN (0$(many 100000 ,@)) FROM csv"
1,?000    | query "SELECT $(nested 100000 '(' v ')') FROM csv"
1,?000    | query "SELECT v$(many 1001 ' + v') FROM csv"
1,?000    | query "SELECT max(v$(many 1000 ,@)) AS x FROM csv"
1,?000    | query "SELECT device LIKE '$(bytes 1001)' AS x FROM csv"
256       | query 'SELECT frequent(v, 257) FROM csv'
4,?096    | query 'SELECT sample(v, 4097) FROM csv'
1,?024    | query 'SELECT wavelet(v, 1025) FROM csv'
64        | eval "snshed $(many 65 ' --class c@:1:v=@') one.sn"
END
}

@test "the store, the site and the routes" {
    refusals <<'END'
2000      | printf 'time%s\n2026-01-01%s\n' "$(many 1996 ,c@)" "$(many 1996 ,1)" | snadapt -a csv | snstore wide.db
4096      | snstore sea.db one.sn; snrollup --sample 4097 sea.db
1000      | snhist --histogram 1001 sea.db
16777216  | snsite site.db import /dev/zero
100,?000  | site "device$(many 100001 '\nd@')"
64        | site "device,parent"$'\n'"d0,$(seq 65 | awk '{ printf "\nd%d,d%d", $1, $1 - 1 }')"
1,?024    | snsite site.db add "$(bytes 1025)"
1,?024    | snsite site.db add d --class "$(bytes 1025)"
1048576   | snalert -c /dev/zero --test none
65536     | routes "<route name='r'><sms url='http://127.0.0.1:1/'><field name='k' value-file='/dev/zero'/></sms></route>"
256       | routes "$(many 257 "<route name='r@'><command program='true'/></route>")"
16        | routes "<route name='r'>$(many 17 "<command program='true'/>")</route>"
32        | routes "<route name='r'><sms url='http://127.0.0.1:1/'>$(many 33 "<field name='f@' value='1'/>")</sms></route>"
3[12]     | routes "<route name='r'><command program='true'>$(many 32 "<arg value='@'/>")</command></route>"
END
}

@test "the simulator, the charts and the planners" {
    refusals <<'END'
1048576   | snsim --script /dev/zero
1048576   | snsim -p /dev/zero
10,?000   | many 10001 '@s outage MJ1\n' >script; snsim --script script
100,?000  | snsim -n shore_power=2000 --list
64        | plant "$(many 65 "<class name='c@' platform='p' prefix='C@x'/>")"
8         | plant "<class name='c' platform='p' prefix='C'>$(many 9 "<report stream='main_jbox' period='1s'/>")</class>"
1,?024    | report "<reading name='t#' count='1025' value='1'/>"
8         | report "<reading name='temp1' value='1'>$(many 9 "<fault kind='k@' value='1'/>")</reading>"
4         | report "<reading name='temp1' value='1'/><reading name='temp2' value='1' times='$(many 5 'temp1 ')'/>"
4,?000    | snplot --width 4001 one.sn
4,?000    | snplot --height 4001 one.sn
8388608   | snplace --sensors 1 --radius 1 /dev/zero
20,?000   | region "[[0,9]$(many 20000 ',[@,0]'),[0,9]]"
depth     | region "$(nested 2049 [ 1 ])"
1,?000    | region '[[0,0],[2000,0],[0,2000],[0,0]]'
500       | snplace --sensors 501 --radius 1 r.json
1,?024    | snplan -e 'SELECT * FROM csv' --nodes 1025
4,?096    | snplan -e 'SELECT * FROM csv' --simulate --cores 4097
16777216  | snplan -e 'SELECT * FROM csv' --nodes 2 --present /dev/zero
END
}
