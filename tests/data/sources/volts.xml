<adapter name="volts">
  <line stream="volts" prefix="V," split=",">
    <field name="time" column="2" format="%Y-%m-%dT%H:%M:%S"/>
    <field name="v" column="3" type="float" scale="0.1" units="V"/>
  </line>
</adapter>
