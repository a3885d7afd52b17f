#!/usr/bin/env bats

load common

# plot OPTION...: draws the CSV on standard input, and reads the chart back into the file `chart`.
plot() {
    snadapt -a csv | snplot "$@" | python3 "$ORACLE/read_chart.py" >chart
}

# marks KIND: what the chart has of that kind, on one line.
marks() {
    sed -n "s/^$1 //p" chart | paste -sd '|'
}

# seconds VALUE...: one device's readings, a second apart. A "-" is a second without a record.
seconds() {
    local second=0 value
    echo time,device,v
    for value; do
        [ "$value" = - ] || printf '2026-01-01T00:00:%02dZ,a,%s\n' "$second" "$value"
        second=$((second + 1))
    done
}

summaries() {
    echo time,device,field,count,min,max,mean,sum,units
    echo 2020-01-01,a,t,10,1,9,4,40,degC
    echo 2020-02-01,a,t,10,2,12,6,60,degC
    echo 2020-03-01,a,t,10,3,20,10,100,degC
    echo 2020-01-01,a,p,10,900,1100,1000,10000,hPa
}

@test "a line has its title, legend and time axis" {
    seconds 3 8 5 | plot --title 'Box a'
    [ "$(marks line)" = "3 3 8" ]
    [[ $(marks text) == 'Box a|v|a|'*'|00:00:00.000|2026-01-01|'*'|time (UTC)' ]]
}

@test "a null and a missing record both break the line" {
    seconds 1 2 3 '' 5 6 7 8 - 10 11 12 | plot
    [ "$(marks line)" = "3 1 3|4 5 8|3 10 12" ]
    seconds 1 2 3 - 5 6 - - - 10 11 | plot --gap 2s
    [ "$(marks line)" = "5 1 6|2 10 11" ]
}

@test "records in any order give the same picture" {
    seconds 1 2 3 - 5 9 2 | snadapt -a csv | snplot >forward.svg
    seconds 1 2 3 - 5 9 2 | sort -r | snadapt -a csv | snplot | cmp forward.svg -
}

@test "one spike and one outage survive a million points" {
    mawk 'BEGIN {
        print "time,device,v"
        for (i = 0; i < 1010000; i++)
            if (i < 300000 || i >= 310000)
                printf "2026-01-%02dT%02d:%02d:%02dZ,a,%d\n", 1 + i / 86400, i / 3600 % 24,
                    i / 60 % 60, i % 60, i == 700001 ? 410 : 375
    }' | snadapt -a csv >many.sn
    snplot many.sn >many.svg
    python3 "$ORACLE/read_chart.py" <many.svg >chart
    [[ $(marks band) =~ ^[0-9]+\ 375\ 375\|[0-9]+\ 375\ 410$ ]]
    [ "$(wc -c <many.svg)" -lt 100000 ]
    snplot -f text many.sn | grep '^410 ┤ *[^ ]'
}

@test "summaries are a mean in its band, with units" {
    summaries | plot --field t
    [ "$(marks line)" = "3 4 10" ]
    [ "$(marks band)" = "6 1 20" ]
    [[ $(marks text) == *'|mean of t (degC)|a|min to max|'* ]]
    summaries | plot --field t --stat sum --kind bar
    [ "$(marks bar)" = "40|60|100" ]
}

@test "the summaries of an angle, which have no sum, do not cross the chart at north" {
    printf '%s\n' time,device,field,mean,sum 2020-01-01,a,dir,, 2020-01-02,a,dir,340, \
        2020-01-03,a,dir,350, 2020-01-04,a,dir,10, 2020-01-05,a,dir,20, | plot --field dir
    [ "$(marks line)" = "2 340 350|2 10 20" ]
}

@test "each field has a panel unless they are overlaid" {
    summaries | snadapt -a csv >summaries.sn
    [ "$(snplot -f text summaries.sn | grep '^mean' | paste -sd '|')" = \
        "mean of t (degC)|mean of p (hPa)" ]
    snplot -f text --overlay summaries.sn | grep -x 'mean of t (degC), p (hPa)'
}

@test "--band and --device choose columns and records" {
    printf '%s\n' time,device,lo,v,hi 2026-01-01,a,1,5,7 2026-01-02,a,2,6,9 2026-01-01,b,0,50,99 |
        plot --band lo,hi --device a
    [ "$(marks line)" = "2 5 6" ]
    [ "$(marks band)" = "4 1 9" ]
    grep -x 'text lo to hi' chart
}

@test "a histogram counts values that lie on its edges in the class above" {
    seconds 0.1 0.3 0.3 0.3 0.2 0.2 0.6 | plot --kind histogram
    [ "$(marks bar)" = "1|2|3|1" ]
    seconds 0.1 0.3 0.3 0.3 0.2 0.2 0.6 | plot --kind histogram --bins 1
    [ "$(marks bar)" = "6|1" ]
}

@test "a histogram of a shed stream counts what the records stand for" {
    mawk 'BEGIN { print "time,device,v"; for (i = 0; i < 20000; i++) print "2026-01-01,a,7" }' |
        snadapt -a csv | snshed --keep 0.1 | snplot -k histogram |
        python3 "$ORACLE/read_chart.py" >chart
    [ "$(marks bar)" -gt 18500 ]
    [ "$(marks bar)" -lt 21500 ]
}

@test "the classes of a histogram are drawn as given, or as a pie" {
    printf '%s\n' time,device,field,low,high,count 2026-01-01,a,v,0.3,0.6,10 \
        2026-01-01,a,v,0.9,1.2,25 2026-01-02,a,v,0.9,1.2,5 >classes.csv
    plot <classes.csv
    [ "$(marks bar)" = "10|30" ]
    plot -k pie <classes.csv
    [ "$(marks slice)" = "25|75" ]
    grep -x 'text 0.9 to 1.2' chart
    sed 's/1[.]2/1.23333333333333/' classes.csv | plot -k pie
    grep -x 'text 0.9 to 1.23333' chart
}

@test "a pie counts records by a column, and joins the smallest slices" {
    { echo time,device,kind && printf '2026-01-01,a,%s\n' leak leak leak leak leak leak leak leak \
        leak a b c d e f g h i j k; } >faults.csv
    plot -k pie --by kind <faults.csv
    [ "$(marks slice)" = "45|5|5|5|5|5|5|5|5|15" ]
    grep -x 'text 3 others' chart
    snadapt -a csv faults.csv | snplot -k bar --by kind -f text | grep '^leak │.* 9$'
}

@test "users' text stays text" {
    printf 'time,device,v\n2026-01-01,<script>&\033[2J\357\277\277,1\n' >odd.csv
    plot --title '</text>]]>' <odd.csv
    grep -Fx 'text </text>]]>' chart
    grep -F 'text <script>&\x1b[2J' -i chart
    snadapt -a csv odd.csv | snplot -f text >picture
    run -1 grep $'\033' picture
}

@test "times are labelled in the zone asked for" {
    printf '%s\n' time,device,v 2026-06-30T21:30Z,a,1 2026-06-30T22:30Z,a,2 |
        plot --zone Europe/Paris
    [[ $(marks text) == *'|23:30|2026-06-30|'*'|00:00|2026-07-01|'*'|time (Europe/Paris)' ]]
}

@test "text fits its width, and every kind copes with extreme values" {
    local kind values
    for values in 0 '1e-300 2e-300' '1 1.0000000000000002' '1e149 1e308 5' '375 375 375'; do
        # shellcheck disable=SC2086 # one argument for each value
        seconds $values | snadapt -a csv >in.sn
        for kind in line bar histogram; do
            snplot -k $kind -f text --width 40 --height 1 in.sn >picture
            [ "$(LC_ALL=C.UTF-8 wc -L <picture)" -le 40 ]
            snplot -k $kind in.sn >svg
            run -1 grep -iE 'nan|inf' svg
        done
    done
}

@test "a real year is drawn with its units" {
    needs_shared seadata/ndbc-stdmet
    snadapt -a ndbc-stdmet "$SHARED/seadata/ndbc-stdmet/tplm2h2020.txt.gz" |
        snplot --field wtmp | python3 "$ORACLE/read_chart.py" >chart
    [[ $(marks text) == *'|wtmp (degC)|'*'|Jan|2020|Feb|'*'|Dec|'* ]]
}

@test "history's summaries and histograms are drawn" {
    printf '%s\n' time,device,v,unused 2026-01-05,a,1, 2026-01-06,a,3, 2026-04-05,a,9, |
        snadapt -a csv | snstore sea.db
    snhist sea.db csv --by quarter | snplot -k bar | python3 "$ORACLE/read_chart.py" >chart
    [ "$(marks bar)" = "2|9" ]
    [[ $(marks text) == *'|Jan|2026|Apr|time (UTC)' ]]
    snhist sea.db csv --histogram 3 | snplot | python3 "$ORACLE/read_chart.py" >chart
    [ "$(marks bar)" = "2|1" ]
}

@test "what is left out is named" {
    seconds 1 2 | snadapt -a csv --set stream=one >one.sn
    seconds 1 2 | snadapt -a csv --set stream=two >two.sn
    run -0 --separate-stderr snplot one.sn two.sn
    # shellcheck disable=SC2154 # set by run
    [ "$stderr" = "snplot: drew one and not two; choose with --stream" ]
    run -0 --separate-stderr snplot -s two one.sn two.sn
    [[ $output == *'<title>two</title>'* ]]
    { echo time,device,v && seq -f '2026-01-01,d%g,1' 70; } | snadapt -a csv >wide.sn
    run -0 --separate-stderr snplot wide.sn
    [[ $stderr == *'only the first 64 series'* ]]
}

@test "what cannot be drawn is refused with its cause" {
    seconds 1 -2 | snadapt -a csv >in.sn
    run -2 snplot --field volts in.sn
    [ "$output" = "snplot: csv: no column volts; it has time, device, v" ]
    run -2 snplot --field device in.sn
    [[ $output == *'column device holds text, not numbers' ]]
    run -2 snplot -k donut in.sn
    [[ $output == *'expected line, bar, histogram or pie'* ]]
    run -1 snplot -k pie in.sn
    [[ $output == *'v is negative for a'* ]]
    run -1 snplot --device b in.sn
    [[ $output == *'no values to draw'* ]]
    run -1 snplot -s other in.sn
    [ "$output" = "snplot: no records of the stream other, but some of csv" ]
}

@test "a cut stream is drawn, and fails" {
    seconds 1 2 | snadapt -a csv | head -c -4 >cut.sn
    run -1 --separate-stderr snplot cut.sn
    [[ $output == *'class="line"'*'</svg>' ]]
}
