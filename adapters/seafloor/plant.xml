<?xml version="1.0" encoding="UTF-8"?>
<!-- What snsim(1) simulates: the classes of device, how they hang together, what each one reads,
     and what a fault does to its readings. adapter.xml says how the readings become bytes. -->
<plant version="1" adapter="adapter.xml">

  <class name="shore_power" platform="electrical" prefix="PS" ports="64">
    <limits stream="shore_power_boundary" period="1m">
      <reading name="max_cabinet_v" value="10500"/>
      <reading name="max_cabinet_a" value="4"/>
      <reading name="max_ups_v" value="242"/>
      <reading name="max_ups_a" value="40"/>
      <reading name="max_temp" value="45"/>
    </limits>
    <report stream="shore_power" period="2s">
      <reading name="switch_state" value="main"><fault kind="mains_loss" value="backup"/></reading>
      <reading name="ups_working" value="true"/>
      <reading name="ups_cell_v" value="2.25" drift="0.01" noise="0.002">
        <fault kind="mains_loss" value="1.85" ramp="1h"/>
      </reading>
      <reading name="ups_battery" value="charged">
        <fault kind="mains_loss" value="discharging"/>
      </reading>
      <reading name="ups_v" value="220" drift="1" noise="0.2"/>
      <reading name="ups_a" value="18" drift="0.8" swing="2" noise="0.1"/>
      <reading name="ups_power_w" value="0.92" times="ups_v ups_a"/>
      <reading name="ups_apparent_va" value="1" times="ups_v ups_a"/>
      <reading name="ups_load" value="0.01" times="ups_v ups_a"/>
      <reading name="ups_temp" value="28" drift="0.5" swing="2.5" noise="0.05">
        <fault kind="temperature" value="58" ramp="1m"/>
      </reading>
      <reading name="main_working" value="true"><fault kind="mains_loss" value="false"/></reading>
      <reading name="main_v" value="10000" drift="20" noise="4">
        <fault kind="over_voltage" value="11200"/>
        <fault kind="mains_loss" value="0"/>
      </reading>
      <reading name="main_a" value="2.2" drift="0.1" noise="0.01">
        <fault kind="over_current" value="5.5"/>
        <fault kind="mains_loss" value="0"/>
      </reading>
      <reading name="backup_working" value="false"><fault kind="mains_loss" value="true"/></reading>
      <reading name="backup_v" value="0"><fault kind="mains_loss" value="10000"/></reading>
      <reading name="backup_a" value="0"><fault kind="mains_loss" value="2.2"/></reading>
    </report>
  </class>

  <class name="main_jbox" platform="electrical" prefix="MJ" parent="shore_power" count="4" ports="4">
    <limits stream="main_jbox_boundary" period="1m">
      <reading name="max_input_v" value="10500"/>
      <reading name="max_input_a" value="1.2"/>
      <reading name="max_port_a" value="6"/>
      <reading name="max_temp" value="50"/>
      <reading name="max_humidity" value="60"/>
      <reading name="min_ground_kohm" value="1000"/>
    </limits>
    <report stream="main_jbox" period="1s">
      <reading name="working" value="true"/>
      <reading name="output_v" value="375" spread="1" drift="0.8" noise="0.15"/>
      <reading name="output_a" value="12.8" spread="0.6" drift="0.4" noise="0.04">
        <fault kind="over_current" value="19"/>
      </reading>
      <reading name="power_temp#" count="4" value="31" spread="3" drift="0.6" noise="0.04">
        <fault kind="temperature" value="68" ramp="1m"/>
      </reading>
      <reading name="input_v" value="9850" spread="80" drift="20" noise="4">
        <fault kind="over_voltage" value="11200"/>
      </reading>
      <reading name="input_a" value="0.54" spread="0.02" drift="0.02" noise="0.002">
        <fault kind="over_current" value="0.8"/>
      </reading>
      <reading name="humidity" value="21" spread="4" drift="0.5" noise="0.05">
        <fault kind="leak" value="92" ramp="10m"/>
      </reading>
      <reading name="leak#" count="2" value="0"><fault kind="leak" value="1"/></reading>
      <reading name="temp#" count="4" value="17" spread="2" drift="0.4" noise="0.03"/>
      <reading name="port#_in_use" value="true" idle="false"/>
      <reading name="port#_v" value="374" idle="0" spread="1" drift="0.8" noise="0.15"/>
      <reading name="port#_a" value="3.2" idle="0" spread="0.4" drift="0.2" noise="0.02">
        <fault kind="over_current" value="9.4"/>
      </reading>
      <reading name="port#_ground_kohm" value="20000" idle="null" spread="4000" drift="500" noise="2">
        <fault kind="ground" value="40" ramp="5s"/>
      </reading>
    </report>
  </class>

  <class name="secondary_jbox" platform="electrical" prefix="SJ" parent="main_jbox" count="4" ports="4">
    <limits stream="secondary_jbox_boundary" period="1m">
      <reading name="max_input_v" value="410"/>
      <reading name="max_input_a" value="6"/>
      <reading name="max_load_a" value="9"/>
      <reading name="max_temp" value="50"/>
      <reading name="max_humidity" value="60"/>
      <reading name="min_ground_kohm" value="1000"/>
    </limits>
    <report stream="secondary_jbox" period="1s">
      <reading name="in_use" value="true"/>
      <reading name="converter_humidity" value="19" spread="4" drift="0.5" noise="0.05">
        <fault kind="converter_leak" value="92" ramp="10m"/>
      </reading>
      <reading name="converter_leak#" count="2" value="0">
        <fault kind="converter_leak" value="1"/>
      </reading>
      <reading name="converter_temp#" count="4" value="27" spread="3" drift="0.6" noise="0.04"/>
      <reading name="input_v" value="372" spread="2" drift="0.8" noise="0.15">
        <fault kind="over_voltage" value="440"/>
      </reading>
      <reading name="input_a" value="3.2" spread="0.4" drift="0.2" noise="0.02">
        <fault kind="over_current" value="4.5"/>
      </reading>
      <reading name="humidity" value="22" spread="4" drift="0.5" noise="0.05">
        <fault kind="leak" value="92" ramp="10m"/>
      </reading>
      <reading name="leak#" count="2" value="0"><fault kind="leak" value="1"/></reading>
      <reading name="temp#" count="4" value="15" spread="2" drift="0.4" noise="0.03">
        <fault kind="temperature" value="64" ramp="1m"/>
      </reading>
      <reading name="load#_in_use" value="true" idle="false"/>
      <reading name="load#_v" value="48" idle="0" spread="0.2" drift="0.1" noise="0.02"/>
      <reading name="load#_a" value="5.4" idle="0" spread="1.2" drift="0.3" noise="0.03">
        <fault kind="over_current" value="14"/>
      </reading>
      <reading name="load#_ground_kohm" value="20000" idle="null" spread="4000" drift="500" noise="2">
        <fault kind="ground" value="40" ramp="5s"/>
      </reading>
    </report>
  </class>

  <class name="science_sensor" platform="sensor" prefix="SC" parent="secondary_jbox" count="4">
    <report stream="science_sensor" period="2s">
      <reading name="chlorophyll" value="0.8" spread="0.2" drift="0.15" swing="0.2" noise="0.02" decimals="3"/>
      <reading name="conductivity" value="3.62" spread="0.01" drift="0.008" noise="0.0003" decimals="4"/>
      <reading name="water_temp" value="8.4" spread="0.3" drift="0.1" swing="0.05" cycle="12.42h" noise="0.002" decimals="3"/>
      <reading name="pressure" value="310" spread="25" swing="1.1" cycle="12.42h" noise="0.02" decimals="2"/>
      <reading name="oxygen" value="165" spread="10" drift="4" noise="0.3" decimals="1"/>
      <reading name="turbidity" value="1.1" spread="0.3" drift="0.4" noise="0.03" decimals="2"/>
    </report>
  </class>

  <class name="optical_station" platform="optical" prefix="OS">
    <report stream="optical_station" period="2s">
      <reading name="working" value="true"/>
      <reading name="power_dbm" value="-12.5" drift="0.2" swing="0.1" noise="0.02" decimals="2">
        <fault kind="optical_loss" value="-41"/>
      </reading>
      <reading name="refractive_index" value="1.4682" drift="0.00002" noise="0.000003" decimals="6"/>
    </report>
  </class>
</plant>
