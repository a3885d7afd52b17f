<?xml version="1.0" encoding="UTF-8"?>
<adapter name="nmea0183">
  <description>NMEA 0183 sentences, bare or after a logger's ISO 8601 time</description>

  <!-- Every sentence with a good checksum is a record. Without a logger, one that has no time of
       its own takes the latest fix's. Column 1 is the sentence's name. -->
  <logger format="%FT%T%z |%FT%T |%F %T |%Y/%m/%d %T " optional="true"/>

  <define name="sentence">
    <checksum method="xor8" from="1" column="-1"/>
    <field name="sentence" offset="1" pattern="^[^,*]*"/>
  </define>

  <!-- Degrees and minutes run together, and a letter gives the sign. -->
  <define name="position">
    <field name="north" column="1" type="float" hidden="true"/>
    <field name="north_sign" column="2" values="N=1, S=-1" as="int" hidden="true"/>
    <field name="east" column="3" type="float" hidden="true"/>
    <field name="east_sign" column="4" values="E=1, W=-1" as="int" hidden="true"/>
    <derive name="lat" units="deg">north_sign * (north - 40 * floor(north / 100)) / 60</derive>
    <derive name="lon" units="deg">east_sign * (east - 40 * floor(east / 100)) / 60</derive>
  </define>

  <line pattern="^\$[^P].GGA," split=",*">
    <use name="sentence"/>
    <field name="time" column="2" format="%H%M%S" optional="true" hidden="true"/>
    <part column="3-6" split=","><use name="position"/></part>
    <field name="fix_quality" column="7" type="int"/>
    <field name="satellites" column="8" type="int"/>
    <field name="hdop" column="9" type="float" optional="true"/>
    <field name="altitude_m" column="10" units="m" optional="true"/>
  </line>
  <line pattern="^\$[^P].GLL," split=",*">
    <use name="sentence"/>
    <part column="2-5" split=","><use name="position"/></part>
    <part column="6" pattern="^\d{6}.*" optional="true">
      <field name="time" offset="0" format="%H%M%S" hidden="true"/>
    </part>
    <field name="valid" column="7" values="A=true, V=false" as="bool" optional="true"/>
  </line>
  <line pattern="^\$[^P].RMC," split=",*">
    <use name="sentence"/>
    <part pattern="^[^,]*,\d+(?:[^,]*,){8}\d">
      <field name="fix_time" column="10,2" format="%d%m%y %H%M%S"/>
    </part>
    <derive name="time" hidden="true">fix_time</derive>
    <field name="valid" column="3" values="A=true, V=false" as="bool"/>
    <part column="4-7" split=","><use name="position"/></part>
    <field name="sog_kn" column="8" units="kn"/>
    <field name="cog_deg" column="9" units="deg" angle="true"/>
  </line>
  <line pattern="^\$[^P].ZDA," split=",*">
    <use name="sentence"/>
    <part pattern="^[^,]*(?:,[\d.]+){4}">
      <field name="time" column="5,4,3,2" format="%Y %m %d %H%M%S|%y %m %d %H%M%S" hidden="true"/>
    </part>
  </line>
  <line pattern="^\$[^P].DPT," split=",*">
    <use name="sentence"/>
    <field name="depth_m" column="2" units="m"/>
  </line>
  <line pattern="^\$[^P].DBT," split=",*">
    <use name="sentence"/>
    <field name="feet" column="2" type="float" scale="0.3048" hidden="true"/>
    <field name="metres" column="4" type="float" hidden="true"/>
    <derive name="depth_m" units="m">coalesce(metres, feet)</derive>
  </line>
  <line pattern="^\$[^P].MTW," split=",*">
    <use name="sentence"/>
    <field name="water_temp_c" column="2" units="degC"/>
  </line>
  <line pattern="^\$[^P].HD[GTM]," split=",*">
    <use name="sentence"/>
    <field name="heading_deg" column="2" units="deg" angle="true"/>
  </line>
  <line pattern="^\$[^P].MWV," split=",*">
    <use name="sentence"/>
    <field name="wind_angle_deg" column="2" units="deg" angle="true"/>
    <field name="wind_ref" column="3"/>
    <field name="speed" column="4" type="float" hidden="true"/>
    <field name="unit" column="5" hidden="true"/>
    <derive name="wind_speed" units="kn">
      CASE unit WHEN 'M' THEN speed * 3600 / 1852 WHEN 'K' THEN speed / 1.852
                WHEN 'S' THEN speed * 1.609344 / 1.852 ELSE speed END
    </derive>
    <field name="valid" column="6" values="A=true, V=false" as="bool" optional="true"/>
  </line>

  <!-- Any other sentence keeps its fields as text. -->
  <line pattern="^[$!].*\*" split=",*" encoding="ISO-8859-1">
    <use name="sentence"/>
    <field name="fields" pattern=",(.*)\*" optional="true"/>
  </line>
</adapter>
