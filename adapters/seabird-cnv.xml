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

    <!-- A file that records the time of each scan knows better than the interval. -->
    <field name="elapsed" column="timeS" epoch="start" missing="@bad_flag" optional="true"
           hidden="true"/>
    <field name="since_2000" column="timeQ|timeK" epoch="2000-01-01" missing="@bad_flag"
           optional="true" hidden="true"/>
    <field name="since_1970" column="timeY" epoch="1970-01-01" missing="@bad_flag" optional="true"
           hidden="true"/>
    <derive name="time">coalesce(elapsed, since_2000, since_1970, time)</derive>

    <field name="*" type="float" missing="@bad_flag"/>
  </line>
</adapter>
