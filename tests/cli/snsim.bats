load common

SMALL=(-n main_jbox=1 -n secondary_jbox=2 -n science_sensor=1)

# Decodes standard input, and prints the answer to a query as CSV without its header.
ask() {
    snadapt -a seafloor --strict | snquery -f csv -e "$1" | tail -n +2
}

# The times, as minutes and seconds, at which a device of a stream reported.
heard() {
    snadapt -a seafloor -s "$1" -f csv | awk -F, -v name="$2" '$2 == name { print substr($1, 15, 5) }'
}

refused() {
    local message=$1
    shift
    run -2 --separate-stderr snsim "$@"
    [ -z "$output" ]
    # shellcheck disable=SC2154 # run sets stderr
    [[ $stderr == *"$message"* ]]
}

@test "every class reports at its own period, and every frame decodes" {
    snsim -d 2m | snadapt -a seafloor --strict -f jsonl | cut -d'"' -f4 | sort | uniq -c |
        awk '{ print $2, $1 }' | LC_ALL=C sort >counts
    diff -u - counts <<END
main_jbox 480
main_jbox_boundary 8
optical_station 60
science_sensor 3840
secondary_jbox 1920
secondary_jbox_boundary 32
shore_power 60
shore_power_boundary 2
END
}

@test "the three encodings hold what a reader without the adapter finds in them" {
    for platform in electrical optical sensor; do
        snsim -d 20s --platform $platform >raw
        python3 "$ORACLE/seafloor_frames.py" $platform <raw >expected
        [ -s expected ]
        snadapt -a seafloor raw | snquery -f csv -e "$(head -n 1 expected)" | tail -n +2 |
            diff -u <(tail -n +2 expected) -
    done
}

@test "a seed fixes the bytes, at any speed and wherever the run is cut" {
    local events=(-e '2026-01-01T00:00:50 temperature SJ1-1 for 30s'
        -e '2026-01-01T00:00:40 burst 2.5 for 1m' --damage 0.1 --rate 17)
    snsim -d 2m "${events[@]}" >whole
    snsim -d 2m "${events[@]}" --speed 1000 | cmp - whole
    {
        snsim -d 61500ms "${events[@]}"
        snsim -d 58500ms --start 2026-01-01T00:01:01.5 "${events[@]}"
    } | cmp - whole
    snsim -d 2m "${events[@]}" --seed 1 >other
    run -1 cmp -s whole other
}

@test "a device reads the same in a plant of any size" {
    local query="SELECT input_v, temp1 FROM secondary_jbox WHERE device = 'SJ1-2'"
    snsim -d 10s | ask "$query" >large
    [ "$(wc -l <large)" -eq 10 ]
    snsim -d 10s "${SMALL[@]}" | ask "$query" | diff large -
}

@test "the list shows the tree" {
    snsim --list "${SMALL[@]}" | diff -u - <(
        cat <<END
device,class,platform,parent,port,period_s
PS1,shore_power,electrical,,,2
MJ1,main_jbox,electrical,PS1,1,1
SJ1-1,secondary_jbox,electrical,MJ1,1,1
SC1-1-1,science_sensor,sensor,SJ1-1,1,2
SJ1-2,secondary_jbox,electrical,MJ1,2,1
SC1-2-1,science_sensor,sensor,SJ1-2,1,2
OS1,optical_station,optical,,,2
END
    )
    [ "$(snsim --list -n shore_power=3 -n main_jbox=64 | wc -l)" -eq $((3 * (1 + 64 * 21) + 2)) ]
}

@test "the rate is that of the devices that are heard" {
    [ "$(snsim -d 2s --platform optical --rate 5000 | wc -l)" -eq 10000 ]
    [ "$(snsim -d 1y --platform optical --rate 0.001 | wc -l)" -eq 31536 ]
    [ "$(snsim -d 1s --platform sensor --rate 6400 | tr -cd '\003' | wc -c)" -eq 6400 ]
}

@test "a burst multiplies the rate of a subtree for as long as it lasts" {
    snsim -d 1m "${SMALL[@]}" -e '20s burst 10 SJ1-2 for 10s' >raw
    [ "$(heard secondary_jbox SJ1-2 <raw | wc -l)" -eq 150 ]
    [ "$(heard science_sensor SC1-2-1 <raw | wc -l)" -eq 75 ]
    [ "$(heard secondary_jbox SJ1-1 <raw | wc -l)" -eq 60 ]
}

@test "an outage silences a device and all below it" {
    snsim -d 6s -e '2s outage MJ2 for 2s' >raw
    [ "$(heard main_jbox MJ2 <raw | xargs)" = "00:00 00:01 00:04 00:05" ]
    [ "$(heard science_sensor SC2-4-4 <raw | wc -l)" -eq 2 ]
    [ "$(heard science_sensor SC3-1-1 <raw | wc -l)" -eq 3 ]
    [ "$(snsim -d 1h -e '0 outage PS1' -e '0 outage OS1' | wc -c)" -eq 0 ]
}

@test "a port is idle if it is switched off or empty, but not if its device has failed" {
    snsim -d 1s -n main_jbox=1 -n secondary_jbox=3 -e '0 off SJ1-2' -e '0 outage SJ1-3' |
        ask 'SELECT port1_in_use, port2_in_use, port3_in_use, port4_in_use, port2_a,
                    port2_ground_kohm FROM main_jbox' | cut -d, -f2- >ports
    [ "$(cat ports)" = "MJ1,true,false,true,false,0," ]
}

@test "set pins a reading, and one that cannot be sent is an error" {
    snsim -d 3s "${SMALL[@]}" -e '0 set MJ1 temp2 -1.5' -e '1s set MJ1 temp2 null for 1s' |
        ask 'SELECT temp2 FROM main_jbox' | cut -d, -f3 >values
    printf '%s\n' -1.5 '' -1.5 | diff - values
    run -1 --separate-stderr bash -c "snsim -e '5s set MJ1 temp2 9999' >raw"
    [[ $stderr == *"MJ1 at 2026-01-01T00:00:05"*"field temp2"*"does not fit"* ]]
}

@test "each fault raises one alarm of its kind, and clears" {
    local fault device kind at=0
    while read -r fault device kind; do
        echo "$((at += 1))m $fault ${device/:/ } for 2m" >>script
        printf '%s\n' "${device%:*},$kind,"{raised,cleared} >>expected
    done <<END
over_voltage PS1 over_voltage
over_current PS1 over_current
temperature PS1 temperature
optical_loss OS1 optical_loss
over_voltage MJ1 over_voltage
over_current MJ1:2 over_current
temperature MJ1:4 temperature
leak MJ1:2 leak
ground MJ1 ground
over_voltage SJ1-1 over_voltage
over_current SJ1-1 over_current
temperature SJ1-1:3 temperature
leak SJ1-1 leak
converter_leak SJ1-2 leak
ground SJ1-2 ground
mains_loss PS1 mains_loss
END
    snsim -d 20m "${SMALL[@]}" --script script | snadapt -a seafloor |
        snquery -q "$ROOT/adapters/seafloor/faults.sql" -s faults -f csv | tail -n +2 |
        cut -d, -f2,4,6 | sort | diff -u <(sort expected) -
}

@test "a healthy plant raises nothing" {
    snsim -d 30d --rate 0.01 --seed 7 | snadapt -a seafloor |
        snquery -q "$ROOT/adapters/seafloor/faults.sql" -f jsonl | cut -d'"' -f4 | sort -u >streams
    printf '%s\n' jbox_minute water_hour | diff - streams
}

@test "a damaged frame loses only itself" {
    snsim -d 2m | snadapt -a seafloor -f jsonl | sort >clean
    snsim -d 2m --damage 0.05 2>said | snadapt -a seafloor -f jsonl | sort >kept
    read -r _ _ damaged _ total _ <said
    [ "$total" -eq "$(wc -l <clean)" ]
    [ "$damaged" -gt $((total / 25)) ]
    [ "$damaged" -lt $((total / 16)) ]
    # Harm can be harmless, as when it changes the case of a hex digit.
    spared=$(($(wc -l <kept) - (total - damaged)))
    [ "$spared" -ge 0 ]
    [ "$spared" -le 2 ]
    [ -z "$(comm -13 clean kept)" ]
}

@test "a live run starts now, and a signal ends it on a whole frame" {
    local before
    before=$(date -u +%FT%T)
    snsim --live --rate 500 >raw 3>&- &
    eventually test -s raw
    kill -TERM $!
    wait $!
    snadapt -a seafloor --strict -f jsonl raw | cut -d'"' -f8 | sort >heard
    [[ $(head -n 1 heard) > $before ]]
}

@test "a script may have comments, blank lines, CRLF, a BOM and capitals" {
    printf '\xEF\xBB\xBF# a bad minute\r\n\r\n  5s\tLEAK SJ1-2 2 For 3s # brief\r\n' >script
    snsim -d 10s --script script | cmp - <(snsim -d 10s -e '5s leak SJ1-2 2 for 3s')
    tr -d '\n' <script >old-mac
    snsim -d 10s --script old-mac | cmp - <(snsim -d 10s --script script)
}

@test "a bad event or size is refused with its cause" {
    printf '1s leak MJ1\n2s leak SJ9-9\n' >script
    refused "script: line 2: the plant has no device 'SJ9-9'" --script script
    refused "'leak' cannot happen to a optical_station; try optical_loss" -e '1s leak OS1'
    refused "'3' is not a detector or port from 1 to 2" -e '1s leak MJ1 3'
    refused "'soon' is neither a delay" -e 'soon leak MJ1'
    refused "'ever' is not a duration" -e '1s leak MJ1 for ever'
    refused "expected WHEN set DEVICE READING VALUE" -e '1s set MJ1 temp1'
    refused "has no reading 'colour'" -e '1s set MJ1 colour 3'
    refused "'0' is not a factor" -e '1s burst 0'
    refused "has 4 ports, too few for 5" -n secondary_jbox=5
    refused "more than 100000 devices" -n shore_power=2000
    refused "no class 'box'" -n box=1
    refused "no device is of the platform 'steam'" --platform steam
}

@test "an event after the end draws a warning" {
    snsim -d 1s -e '2h leak MJ1' >raw 2>said
    grep -q 'before the event at 2026-01-01T02:00:00Z' said
}

@test "another plant is two XML files" {
    mkdir deck
    sed -n '/^<plant/,/^<\/plant>/p' "$ROOT/man/snsim.1" >deck/plant.xml
    cat >deck/adapter.xml <<END
<adapter name="deck">
  <line stream="pump" prefix="PUMP;" split=";">
    <field name="time" column="2" format="%H:%M %d.%m.%Y %S"/>
    <field name="device" column="3" type="text"/>
    <repeat count="2" stride="1"><field name="temp#" column="4" type="int"/></repeat>
  </line>
</adapter>
END
    snsim -p deck -d 2m -e '0 temperature P2 2' | snadapt -a deck -f csv | tail -n 2 |
        cut -d, -f2- | sort >last
    printf '%s\n' P1,40,40 P2,40,90 | diff - last

    edited() { sed "$1" deck/plant.xml >deck/bad.xml; }
    edited 's/noise/nose/'
    refused "bad.xml: line 4: <reading>: the attribute 'nose' is unknown" -p deck/bad.xml
    edited 's/temp#/heat#/'
    refused "stream pump: no field holds heat1" -p deck/bad.xml
    edited 's/version="1"/version="2"/'
    refused "version 2 needs a newer sntools" -p deck/bad.xml
    edited 's/prefix=/parent="pump" &/'
    refused "no earlier class is named 'pump'" -p deck/bad.xml
}

@test "the demo shows the leak, summaries and ledger, and can be run again" {
    "$ROOT/adapters/seafloor/demo" out 30m 5m >first
    "$ROOT/adapters/seafloor/demo" out 30m 5m >second
    for report in first second; do
        [ "$(grep -c 'T00:05:03.*SJ1-2 .* leak .* raised' $report)" -eq 1 ]
        [ "$(grep -c 'T00:26:00.*SJ1-2 .* leak .* cleared' $report)" -eq 1 ]
        grep -q 'SJ1-2  *humidity  *1800 ' $report
        grep -q 'snstore' <(sed -n '/^== The ledger/,$p' $report)
    done
    [ "$(sqlite3 out/sea.db 'SELECT count(*) FROM secondary_jbox')" -eq 3600 ]
}

@test "an outage is found in the box and in the sensors that it feeds" {
    snsim -d 3m -e '1m outage SJ1-2 for 1m' | snadapt -a seafloor |
        snquery -q "$ROOT/adapters/seafloor/outages.sql" -f csv >faults.csv
    [ "$(grep ,raised, faults.csv | cut -d, -f2 | sort | xargs)" = "$(echo SC1-2-{1..4} SJ1-2)" ]
    [ "$(grep -c ,cleared, faults.csv)" -eq 5 ]
}
