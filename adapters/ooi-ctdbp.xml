<?xml version="1.0" encoding="UTF-8"?>
<adapter name="ooi-ctdbp">
  <description>OOI moored CTD (Sea-Bird 16plus), through a data logger</description>

  <logger format="%Y/%m/%d %H:%M:%S "/>

  <!-- A logger's event is readable text. Anything else after its tag is a sample, or noise. -->
  <ignore pattern="^\[[^]]*\]:(?![\s#]*[-\d]|.*\d,\s*-?\d+\.\d)[\t -~]*$"/>

  <!-- The three readings always have a decimal point, and pressure has fewer decimals than a
       salinity or a voltage. That shows when one has been lost. -->
  <line pattern="(?x) ^ (?:\[[^]]*\]:)? \s* (?:S>)? \#?
                 \s* (?&lt;temp_c>[^,]*\.[^,]*) , (?&lt;conductivity_s_m>[^,]*\.[^,]*) ,
                 (?&lt;pressure_dbar>[^,]*\.(?!\d{4})[^,]*) , (?&lt;before>(?:[^,:]*,)*?)
                 \s* (?&lt;time>\d+\ [A-Za-z]+\ \d{4},?\ [\d:]+:\d\d) \s* (?:,(?&lt;after>[^:]*))? $">
    <field name="time" format="%d %b %Y %H:%M:%S|%d %b %Y, %H:%M:%S"/>
    <field name="temp_c" units="degC"/>
    <field name="conductivity_s_m" units="S/m"/>
    <field name="pressure_dbar" units="dbar"/>

    <!-- The rest depends on how the instrument is set up. -->
    <part group="before" pattern="^([^,]*\.[^,]*,\s*1\d{3}\.\d*),$" split=",">
      <field name="salinity_psu" column="1" units="PSU"/>
      <field name="sound_speed_m_s" column="2" units="m/s"/>
    </part>
    <part group="before" pattern="^(\s*-?\d+\.\d{3}),$">
      <field name="oxygen_umol_l" offset="0" units="umol/L"/>
    </part>
    <part group="after" pattern="^[^,]*,[^,]*,[^,]*$" split=",">
      <field name="sigma_t" column="1" units="kg/m3"/>
      <field name="supply_v" column="2" units="V"/>
      <field name="supply_ma" column="3" units="mA"/>
    </part>
    <part group="before" pattern="^(\s*\d+,\s*\d+,\s*\d+),$" split=",">
      <repeat count="3">
        <field name="fluorometer#" column="1" type="int" units="counts"/>
      </repeat>
    </part>
    <!-- What any other set-up adds is kept as text. -->
    <part if="coalesce(salinity_psu, oxygen_umol_l, fluorometer) IS NULL">
      <field name="before_clock" group="before" pattern="(.*)," optional="true"/>
    </part>
    <part if="sigma_t IS NULL"><field name="after_clock" group="after"/></part>
  </line>
</adapter>
