<?xml version="1.0" encoding="UTF-8"?>
<adapter name="sbe911-hex">
  <description>
    Sea-Bird SBE 911plus (.hex) of 44 bytes a scan: five frequencies, eight voltages, surface
    light, position and time
  </description>

  <ignore prefix="*"/>

  <!-- Offsets and sizes count hex digits. The calibration is in another file, so the readings are
       frequencies and voltages. -->
  <line pattern="^[0-9A-Fa-f]{88}\s*$">
    <field name="time" offset="80" size="8" type="hex" endian="little" epoch="1970-01-01"/>
    <field name="t1_Hz" offset="0" size="6" type="hex" scale="1/256" units="Hz"/>
    <field name="c1_Hz" offset="6" size="6" type="hex" scale="1/256" units="Hz"/>
    <field name="p_Hz" offset="12" size="6" type="hex" scale="1/256" units="Hz"/>
    <field name="t2_Hz" offset="18" size="6" type="hex" scale="1/256" units="Hz"/>
    <field name="c2_Hz" offset="24" size="6" type="hex" scale="1/256" units="Hz"/>
    <repeat count="8" first="0">
      <field name="v#_V" offset="30" size="3" type="hex" scale="-5/4095" add="5" units="V"/>
    </repeat>
    <field name="spar_V" offset="57" size="3" type="hex" scale="1/819" units="V"/>

    <field name="north" offset="60" size="6" type="hex" scale="1/50000" hidden="true"/>
    <field name="east" offset="66" size="6" type="hex" scale="1/50000" hidden="true"/>
    <field name="is_south" offset="72" size="2" type="hex" bits="7" hidden="true"/>
    <field name="is_west" offset="72" size="2" type="hex" bits="6" hidden="true"/>
    <derive name="lat_deg" units="deg">north * (1 - 2 * is_south)</derive>
    <derive name="lon_deg" units="deg">east * (1 - 2 * is_west)</derive>

    <field name="ptemp_counts" offset="74" size="3" type="hex" units="counts"/>
    <field name="status" offset="77" size="1" type="hex"/>
    <field name="modulo" offset="78" size="2" type="hex"/>
  </line>
</adapter>
