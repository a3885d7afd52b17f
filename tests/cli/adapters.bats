#!/usr/bin/env bats
# The shipped adapters on real recordings, and what an adapter's author sees.

load common

# decodes ADAPTER RECORDING RECORDS REJECTS: compares with the recording's expected file.
decodes() {
    needs_shared "seadata/$2"
    local input=$SHARED/seadata/$2 stem
    stem=${input%.gz}
    snadapt -a "$1" -f csv "$input" >records.csv 2>messages
    run -0 python3 "$ORACLE/seadata.py" "${stem%.*}.expected.csv" <records.csv
    [ "$output" = "$3 records" ]
    [ "$(grep -cE ': (line|byte) [0-9]+: ' messages)" = "$4" ]
}

@test "ndbc-stdmet, historical and realtime" {
    decodes ndbc-stdmet ndbc-stdmet/tplm2h2020.txt.gz 8770 0
    decodes ndbc-stdmet ndbc-stdmet/TPLM2-realtime.txt 1094 0
}

@test "ndbc-stdmet reads the older layouts, one after another" {
    cat >old.txt <<'END'
YY MM DD hh WD   WSPD GST  WVHT  DPD   APD  MWD  BAR    ATMP  WTMP  DEWP  VIS
97 03 04 05  99  1.5 99.0 99.00 99.00 99.00 999  999.0   8.0 999.0 999.0 99.0
YYYY MM DD hh mm  WD  WSPD GST  WVHT   DPD   APD  MWD  BAR    ATMP  WTMP  DEWP  VIS  TIDE
2005 03 04 05 30 999  2.5 99.0 99.00 99.00 99.00 999 9999.0   9.0 999.0 999.0 99.0  1.00
END
    snadapt -a ndbc-stdmet -f jsonl old.txt | sed -E 's/"\w+":null,?|"(stream|device)":"[^"]*",//g; s/,}/}/' >found
    diff - found <<'END'
{"time":"1997-03-04T05:00:00Z","WDIR":99,"WSPD":1.5,"PRES":999,"ATMP":8}
{"time":"2005-03-04T05:30:00Z","WSPD":2.5,"ATMP":9,"TIDE":1}
END
}

@test "nmea0183, bare and under a logger" {
    decodes nmea0183 nmea0183/NBP1406_PCOD-2014-08-01.log 5000 0
    decodes nmea0183 nmea0183/yacht-instruments.log 4817 0
    # No record of the yacht is left in 1970, though the first date comes in the seventh.
    [ "$(tail -n +2 records.csv | cut -c1-10 | uniq)" = 2014-04-16 ]
}

@test "nortek" {
    decodes nortek nortek/aquadopp_badsum.aqd 73 1
    grep -q 'byte 3718: checksum' messages
    decodes nortek nortek/vector_logger.log 1624 0
    # Samples count on from the second of the system frame before them.
    [ "$(grep ',sample,' records.csv | cut -d, -f5 | sed -n '1p;2p' | xargs)" = \
        "2014-10-11T00:29:30Z 2014-10-11T00:29:30.125Z" ]
}

@test "ooi-botpt" {
    decodes ooi-botpt ooi-botpt/samples.txt 13 0
    decodes ooi-botpt ooi-botpt/interleaved.txt 9 0
}

@test "ooi-cpm-status, alone and concatenated" {
    decodes ooi-cpm-status ooi-cpm-status/cpm_status.20140817_1255.txt 1 0
    local file=$SHARED/seadata/ooi-cpm-status/cpm_status.20140817_1255.txt
    [ "$({ head -n 40 "$file"; cat "$file"; } | snadapt --strict -a ooi-cpm-status -f jsonl | wc -l)" = 2 ]
}

@test "ooi-ctdbp" {
    decodes ooi-ctdbp ooi-ctdbp/20131123.ctdbp1.log 3389 0
    decodes ooi-ctdbp ooi-ctdbp/20161025.ctdbp3_damagedRec.log 18 3
    [ "$(grep -oE 'line [0-9]+' messages | xargs)" = "line 3 line 85 line 88" ]
}

@test "ooi-ctdbp takes a tagged sample, and a clock straight after pressure" {
    echo '2020/01/02 03:04:05.678 [ctd:DLOGP3]: 10.5, 3.25, -0.125, 02 Jan 2020 03:04:01' |
        snadapt -a ooi-ctdbp -f csv | cut -d, -f1,3-6 >found
    [ "$(tail -n 1 found)" = 2020-01-02T03:04:05.678Z,2020-01-02T03:04:01Z,10.5,3.25,-0.125 ]
}

@test "ooi-dcl-syslog, and its extra streams" {
    decodes ooi-dcl-syslog ooi-dcl-syslog/20140626.syslog.log 9 0
    decodes ooi-dcl-syslog ooi-dcl-syslog/20140915-am.syslog.log 365 0
    local file=$SHARED/seadata/ooi-dcl-syslog/20140915-am.syslog.log
    snadapt --strict -a ooi-dcl-syslog --set extras=true -f jsonl "$file" >all
    [ "$(grep -c '"ooi_dcl_alarm"' all)" = "$(grep -cE '^.{24}(ALM|ERR|WNG) ' "$file")" ]
    [ "$(grep -c '"ooi_dcl_gps"' all)" = "$(grep -c 'DAT D_GPS' "$file")" ]
    [ "$(grep -c '"ooi_dcl_instrument"' all)" = "$(grep -c 'istatus:' "$file")" ]
}

@test "ooi-metbk" {
    decodes ooi-metbk ooi-metbk/20140901.metbk2.log 1061 0
}

@test "ooi-pwrsys" {
    decodes ooi-pwrsys ooi-pwrsys/20141207-am.pwrsys.log 720 0
}

@test "rdi-pd0, binary and hex, with cells as columns or as a stream" {
    decodes rdi-pd0 rdi-pd0/workhorse_hex.log 15 0
    decodes rdi-pd0 rdi-pd0/glider_dvl.pd0 38 0
    snadapt -a rdi-pd0 -d G --set cells=cell -s cell -f csv "$SHARED/seadata/rdi-pd0/glider_dvl.pd0" >cells
    [ "$(wc -l <cells)" = $((38 * 40 + 1)) ]
    [ "$(sed -n '1p;3p' cells | cut -d, -f2,3 | xargs)" = "device,east_m_s G/2,0.25" ]
}

@test "satlantic-suna" {
    decodes satlantic-suna satlantic-suna/suna_full_badsum.bin 7 1
    decodes satlantic-suna satlantic-suna/suna_reduced_badsync.bin 29 1
}

@test "seabird-cnv" {
    decodes seabird-cnv seabird-cnv/cast-20170524.cnv 2072 0
}

@test "seabird-cnv prefers each scan's own time to the interval" {
    printf '%s\r\n' '# name 0 = timeS: Time, Elapsed [seconds]' '# interval = decibars: 1' \
        '# start_time = Jan 02 2020 03:04:05' '*END*' '      7.500' >cast.cnv
    [ "$(snadapt -a seabird-cnv -f csv cast.cnv | tail -n 1)" = 2020-01-02T03:04:12.500Z,seabird-cnv,7.5 ]
}

@test "sbe37-hex and sbe911-hex" {
    decodes sbe37-hex seabird-hex/sbe37.hex 5502 0
    decodes sbe911-hex seabird-hex/sbe911.hex 11 0
}

@test "sunburst-sami" {
    decodes sunburst-sami sunburst-sami/sami_co2.log 14 0
    decodes sunburst-sami sunburst-sami/sami_ph_multiline.log 10 0
}

@test "wetlabs-acs counts from the start, or from 1970 with a warning" {
    decodes wetlabs-acs wetlabs-acs/acs_85wl.bin 275 0
    grep -q 'count from 1970' messages
    snadapt -a wetlabs-acs --set start=2014-04-11T17:37:10Z -f csv \
        "$SHARED/seadata/wetlabs-acs/acs_85wl.bin" >dated 2>messages
    [ "$(sed -n 2p dated | cut -d, -f1)" = 2014-04-11T17:37:20.277Z ]
    [ ! -s messages ]
}

@test "a DetailTask file decodes, and warns of each port that has no layout" {
    needs_shared cases/detailtask
    local case=$SHARED/cases/detailtask
    snadapt -a "$case/shore-power.xml" -s ShorePower -f csv "$case/frames.dat" >records.csv 2>messages
    run -0 python3 "$ORACLE/seadata.py" "$case/frames.expected.csv" <records.csv
    [ "$output" = "40 records" ]
    [ "$(grep -c 'has no layout' messages)" = 5 ]
}

@test "a DetailTask file is verified only by the native attributes that it adds" {
    cat >task.xml <<'END'
<DetailTask><ObjectScanInfo><ObjectInfoType type="Box"><MessageBody>
  <Head offset="0" size="1" type="A" equals="$"/>
  <Time offset="1" size="14" type="A"/>
  <BoxID offset="15" size="1" type="A"/>
  <V offset="16" size="2" type="A" units="V"/>
  <CheckSum offset="18" size="2" type="A" method="xor8" from="15"/>
  <EndFlag offset="20" size="2" type="A" equals="\r\n"/>
</MessageBody></ObjectInfoType></ObjectScanInfo></DetailTask>
END
    # shellcheck disable=SC2016
    printf '%s\r\n' '$20260101000001A1242' '$20260101000002A1243' '#20260101000003A1242' >frames
    [ "$(snadapt -a task.xml -f jsonl frames | wc -l)" = 1 ]
    sed -E 's/ (equals|method|from)="[^"]*"//g' task.xml >plain.xml
    [ "$(snadapt -a plain.xml -f jsonl frames | wc -l)" = 3 ]
}

@test "every shipped adapter passes the schema" {
    for name in $(snadapt --list | cut -d' ' -f1); do
        snadapt --check -a "$name"
    done
}

@test "the schema finds a mistake in what is not in use, with its line" {
    printf '<adapter name="a"><line/>\n<define name="d">\n<field name="v" ofset="1"/></define></adapter>' >a.xml
    run -2 snadapt --check -a a.xml
    [[ $output == *"a.xml: line 3: "*"'ofset'"* ]]
}

@test "the manual's examples do what it says" {
    # Each display follows a comment that names the file it is to become.
    awk '/^\.\\" file /{ name = $3; next } /^\.Ed/{ name = "" }
         name != "" && !/^\.Bd/{ gsub(/\\e/, "\\"); gsub(/\\&/, ""); print >name }' "$ROOT/man/sn-adapter.5"
    local sessions=(*.session)
    [ "${#sessions[@]}" -ge 3 ]
    for session in "${sessions[@]}"; do
        sed -n 's/^\$ //p' "$session" | bash >found 2>&1
        grep -v '^\$ ' "$session" | sort | diff - <(sort found)
    done
}
