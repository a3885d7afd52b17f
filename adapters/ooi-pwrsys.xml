<?xml version="1.0" encoding="UTF-8"?>
<adapter name="ooi-pwrsys">
  <description>OOI mooring power system log, with its fuel cell</description>

  <logger format="%Y/%m/%d %H:%M:%S "/>

  <!-- Columns count from PwrSys, after the logger's time. -->
  <line prefix="PwrSys psc:" split=" " columns="77-78">
    <checksum method="sum16" from="7" column="-1"/>
    <field name="main_v" column="3" units="V"/>
    <field name="main_ma" column="4" units="mA"/>
    <field name="charge_pct" column="5" units="%"/>
    <field name="override" column="6" type="hex"/>
    <field name="error_flags1" column="7" type="hex"/>
    <field name="error_flags2" column="8" type="hex"/>
    <field name="error_flags3" column="76" type="hex"/>
    <repeat count="4" stride="4">
      <field name="pv#_on" column="10" type="int"/>
      <field name="pv#_v" column="11" units="V"/>
      <field name="pv#_ma" column="12" units="mA"/>
    </repeat>
    <repeat count="2" stride="4">
      <field name="wt#_on" column="26" type="int"/>
      <field name="wt#_v" column="27" units="V"/>
      <field name="wt#_ma" column="28" units="mA"/>
    </repeat>
    <repeat count="2" stride="4">
      <field name="fc#_on" column="34" type="int"/>
      <field name="fc#_v" column="35" units="V"/>
      <field name="fc#_ma" column="36" units="mA"/>
    </repeat>
    <repeat count="4" stride="4">
      <field name="bt#_temp_c" column="42" units="degC"/>
      <field name="bt#_v" column="43" units="V"/>
      <field name="bt#_ma" column="44" units="mA"/>
    </repeat>
    <field name="ext_v" column="58" units="V"/>
    <field name="ext_ma" column="59" units="mA"/>
    <field name="int_v" column="61" units="V"/>
    <field name="int_ma" column="62" units="mA"/>
    <field name="int_temp_c" column="63" units="degC"/>
    <field name="fuel_level" column="65" type="float"/>
    <field name="swg_state" column="67" type="int"/>
    <field name="swg_pos" column="68" type="float"/>
    <field name="swg_neg" column="69" type="float"/>
    <field name="cvt_state" column="71" type="int"/>
    <field name="cvt_v" column="72" units="V"/>
    <field name="cvt_ma" column="73" units="mA"/>
    <field name="cvt_interlock" column="74" type="int"/>
    <field name="cvt_temp_c" column="75" units="degC"/>

    <!-- The fuel cell's own block, or else the word No_FC_Data, or nothing. -->
    <part column="77" pattern="^.*:.*" split=",:" columns="28" optional="true">
      <checksum method="sum16" width="15" column="-1" type="int"/>
      <field name="fc_run_time" column="3" type="int"/>
      <field name="fc_voltage_raw" column="4" type="int"/>
      <field name="fc_current_raw" column="5" type="int"/>
      <field name="fc_fuel_remaining_raw" column="15" type="int"/>
      <field name="fc_error_mask" column="27" type="int"/>
    </part>
  </line>

  <ignore pattern="^\[[^]]*\]:"/>
</adapter>
