<?xml version="1.0" encoding="UTF-8"?>
<adapter name="seabird-cnv" encoding="ISO-8859-1">
  <description>Sea-Bird converted cast (.cnv, text), with the columns its header names</description>

  <header pattern="^# name \d+ = ([^:]+):(?:[^[]*\[([^]]*)\])?">
    <names group="1"/>
    <units group="2"/>
  </header>
  <header pattern="^# start_time = (?&lt;start>\w+ +\d+ +\d+ +[\d:]+)">
    <field name="start" format="%b %d %Y %H:%M:%S"/>
  </header>
  <header pattern="^# interval = seconds: *(?&lt;period>\S+)">
    <field name="period" units="s"/>
  </header>
  <header pattern="^# bad_flag = *(?&lt;bad_flag>\S+)">
    <field name="bad_flag" type="float"/>
  </header>
  <ignore pattern="^[*#]"/>

  <!-- A value that fills its column touches its neighbour, so blanks do not separate them. -->
  <line width="11" pattern="^ *[-+.\d]">
    <field name="time" epoch="start" interval="period"/>
    <field name="whole_columns" pattern="^(?:.{11})+()\s*$" hidden="true"/>

    <!-- A file that records the time of each scan knows better than the interval, though Julian
         days are good only to the second. -->
    <part optional="true">
      <field name="by_s" column="timeS" epoch="start" missing="@bad_flag" hidden="true"/>
      <field name="by_m" column="timeM" epoch="start" tick="1m" missing="@bad_flag" hidden="true"/>
      <field name="by_h" column="timeH" epoch="start" tick="1h" missing="@bad_flag" hidden="true"/>
      <field name="by_2000" column="timeQ|timeK" epoch="2000-01-01" missing="@bad_flag"
             hidden="true"/>
      <field name="by_1970" column="timeY|timeN" epoch="1970-01-01" missing="@bad_flag"
             hidden="true"/>
      <field name="julian" column="timeJV2|timeSCP|timeJ" type="float" missing="@bad_flag"
             hidden="true"/>
    </part>
    <part if="julian IS NOT NULL AND coalesce(period, 1) >= 1">
      <derive name="by_day" hidden="true">
        date_trunc('year', start) + round((julian - 1) * 86400)
      </derive>
    </part>
    <derive name="time">coalesce(by_s, by_2000, by_1970, by_m, by_day, by_h, time)</derive>

    <field name="*" type="float" missing="@bad_flag"/>
  </line>
</adapter>
