<?xml version="1.0" encoding="UTF-8"?>
<adapter name="seafloor">
  <description>The example plant that snsim simulates: power, junction boxes, fibre and sensors</description>

  <!-- The electrical platform sends little-endian binary frames.

         0  A5 5A    2  kind    3  size    4  device    16  microseconds since 1970
        24  readings, and last a CRC of all but the first two bytes -->
  <define name="envelope">
    <length offset="3" type="u8" max="128"/>
    <checksum method="crc16-modbus" from="2" offset="-2"/>
    <field name="device" offset="4" size="12" type="text"/>
    <field name="time" offset="16" type="i64" epoch="1970-01-01" tick="1us"/>
  </define>

  <frame stream="shore_power" sync="A5 5A 01" endian="little">
    <use name="envelope"/>
    <field name="switch_state"    offset="24" type="u8" bits="0" values="0=main,1=backup"/>
    <field name="ups_working"     offset="24" type="u8" bits="1" as="bool"/>
    <field name="ups_cell_v"      offset="25" type="u16" scale="0.001" units="V"/>
    <field name="ups_battery"     offset="24" type="u8" bits="2-3"
           values="0=charged,1=charging,2=discharging,3=low"/>
    <field name="ups_v"           offset="27" type="u16" scale="0.1" missing="65535" units="V"/>
    <field name="ups_a"           offset="29" type="u16" scale="0.01" missing="65535" units="A"/>
    <field name="ups_power_w"     offset="31" type="u16" missing="65535" units="W"/>
    <field name="ups_apparent_va" offset="33" type="u16" missing="65535" units="VA"/>
    <field name="ups_load"        offset="35" type="u16" scale="0.1" missing="65535" units="%"/>
    <field name="ups_temp"        offset="37" type="i16" scale="0.1" missing="-32768" units="degC"/>
    <field name="main_working"    offset="24" type="u8" bits="4" as="bool"/>
    <field name="main_v"          offset="39" type="u16" missing="65535" units="V"/>
    <field name="main_a"          offset="41" type="u16" scale="0.001" missing="65535" units="A"/>
    <field name="backup_working"  offset="24" type="u8" bits="5" as="bool"/>
    <field name="backup_v"        offset="43" type="u16" missing="65535" units="V"/>
    <field name="backup_a"        offset="45" type="u16" scale="0.001" missing="65535" units="A"/>
  </frame>

  <frame stream="main_jbox" sync="A5 5A 02" endian="little">
    <use name="envelope"/>
    <field name="working"  offset="24" type="u8" bits="0" as="bool"/>
    <field name="output_v" offset="25" type="i16" scale="0.1" missing="-32768" units="V"/>
    <field name="output_a" offset="27" type="i16" scale="0.01" missing="-32768" units="A"/>
    <repeat count="4" stride="2">
      <field name="power_temp#" offset="29" type="i16" scale="0.1" missing="-32768" units="degC"/>
    </repeat>
    <field name="input_v"  offset="37" type="i16" missing="-32768" units="V"/>
    <field name="input_a"  offset="39" type="i16" scale="0.001" missing="-32768" units="A"/>
    <field name="humidity" offset="41" type="i16" scale="0.1" missing="-32768" units="%"/>
    <field name="leak1"    offset="24" type="u8" bits="1"/>
    <field name="leak2"    offset="24" type="u8" bits="2"/>
    <repeat count="4" stride="2">
      <field name="temp#" offset="43" type="i16" scale="0.1" missing="-32768" units="degC"/>
    </repeat>
    <repeat count="4" stride="7">
      <field name="port#_in_use"      offset="51" type="u8" as="bool"/>
      <field name="port#_v"           offset="52" type="i16" scale="0.1" missing="-32768" units="V"/>
      <field name="port#_a"           offset="54" type="i16" scale="0.01" missing="-32768" units="A"/>
      <field name="port#_ground_kohm" offset="56" type="u16" missing="65535" units="kohm"/>
    </repeat>
  </frame>

  <frame stream="secondary_jbox" sync="A5 5A 03" endian="little">
    <use name="envelope"/>
    <field name="in_use"   offset="24" type="u8" bits="0" as="bool"/>
    <!-- The control chamber. -->
    <field name="input_v"  offset="25" type="i16" scale="0.1" missing="-32768" units="V"/>
    <field name="input_a"  offset="27" type="i16" scale="0.01" missing="-32768" units="A"/>
    <field name="humidity" offset="29" type="i16" scale="0.1" missing="-32768" units="%"/>
    <field name="leak1"    offset="24" type="u8" bits="1"/>
    <field name="leak2"    offset="24" type="u8" bits="2"/>
    <repeat count="4" stride="2">
      <field name="temp#" offset="31" type="i16" scale="0.1" missing="-32768" units="degC"/>
    </repeat>
    <field name="converter_humidity" offset="39" type="i16" scale="0.1" missing="-32768" units="%"/>
    <field name="converter_leak1"    offset="24" type="u8" bits="3"/>
    <field name="converter_leak2"    offset="24" type="u8" bits="4"/>
    <repeat count="4" stride="2">
      <field name="converter_temp#" offset="41" type="i16" scale="0.1" missing="-32768" units="degC"/>
    </repeat>
    <repeat count="4" stride="7">
      <field name="load#_in_use"      offset="49" type="u8" as="bool"/>
      <field name="load#_v"           offset="50" type="i16" scale="0.01" missing="-32768" units="V"/>
      <field name="load#_a"           offset="52" type="i16" scale="0.01" missing="-32768" units="A"/>
      <field name="load#_ground_kohm" offset="54" type="u16" missing="65535" units="kohm"/>
    </repeat>
  </frame>

  <!-- Each electrical device also sends its own alarm limits. -->
  <frame stream="shore_power_boundary" sync="A5 5A 81" endian="little">
    <use name="envelope"/>
    <field name="max_cabinet_v" offset="24" type="u16" units="V"/>
    <field name="max_cabinet_a" offset="26" type="u16" scale="0.01" units="A"/>
    <field name="max_ups_v"     offset="28" type="u16" units="V"/>
    <field name="max_ups_a"     offset="30" type="u16" scale="0.01" units="A"/>
    <field name="max_temp"      offset="32" type="i16" scale="0.1" units="degC"/>
  </frame>

  <define name="jbox_limits">
    <field name="max_input_v"     offset="24" type="u16" units="V"/>
    <field name="max_input_a"     offset="26" type="u16" scale="0.01" units="A"/>
    <field name="max_temp"        offset="28" type="i16" scale="0.1" units="degC"/>
    <field name="max_humidity"    offset="30" type="u8" units="%"/>
    <field name="min_ground_kohm" offset="31" type="u16" units="kohm"/>
  </define>

  <frame stream="main_jbox_boundary" sync="A5 5A 82" endian="little">
    <use name="envelope"/>
    <use name="jbox_limits"/>
    <field name="max_port_a" offset="33" type="u16" scale="0.01" units="A"/>
  </frame>

  <frame stream="secondary_jbox_boundary" sync="A5 5A 83" endian="little">
    <use name="envelope"/>
    <use name="jbox_limits"/>
    <field name="max_load_a" offset="33" type="u16" scale="0.01" units="A"/>
  </frame>

  <!-- The optical platform sends sentences in the manner of NMEA 0183. -->
  <line stream="optical_station" prefix="$OPT," split=",*">
    <checksum method="xor8" from="1" column="-1" type="hex"/>
    <field name="device"           column="2" type="text"/>
    <field name="time"             column="3" format="%Y-%m-%dT%H:%M:%S%z"/>
    <field name="working"          column="4" type="int" as="bool"/>
    <field name="power_dbm"        column="5" type="float" units="dBm"/>
    <field name="refractive_index" column="6" type="float"/>
  </line>

  <!-- The sensor platform sends fixed-width text between STX and ETX, with a sum in hex. -->
  <frame stream="science_sensor" sync="02 'SCI'" size="89">
    <checksum method="sum16" from="1" offset="84" size="4" type="hex"/>
    <field name="end"          offset="88" type="u8" equals="3" hidden="true"/>
    <field name="device"       offset="4"  size="12" type="text"/>
    <field name="time"         offset="16" size="20" format="%Y%m%d%H%M%S%f" zone="UTC"/>
    <field name="chlorophyll"  offset="36" size="8" type="float" units="ug/L"/>
    <field name="conductivity" offset="44" size="8" type="float" units="S/m"/>
    <field name="water_temp"   offset="52" size="8" type="float" units="degC"/>
    <field name="pressure"     offset="60" size="8" type="float" units="dbar"/>
    <field name="oxygen"       offset="68" size="8" type="float" units="umol/kg"/>
    <field name="turbidity"    offset="76" size="8" type="float" units="NTU"/>
  </frame>
</adapter>
