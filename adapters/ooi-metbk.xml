<?xml version="1.0" encoding="UTF-8"?>
<adapter name="ooi-metbk">
  <description>OOI buoy weather package (METBK), through a data logger</description>

  <logger format="%Y/%m/%d %H:%M:%S "/>
  <ignore pattern="^\[[^]]*\]:"/>

  <!-- A reading that is missing is NaN, which a narrow column may cut short. -->
  <line split=" " columns="12">
    <field name="barometric_pressure" column="1" missing="Na N" units="mbar"/>
    <field name="relative_humidity" column="2" missing="Na N" units="%"/>
    <field name="air_temperature" column="3" missing="Na N" units="degC"/>
    <field name="longwave_irradiance" column="4" missing="Na N" units="W/m2"/>
    <field name="precipitation" column="5" missing="Na N" units="mm"/>
    <field name="sea_surface_temperature" column="6" missing="Na N" units="degC"/>
    <field name="sea_surface_conductivity" column="7" missing="Na N" units="S/m"/>
    <field name="shortwave_irradiance" column="8" missing="Na N" units="W/m2"/>
    <field name="eastward_wind_velocity" column="9" missing="Na N" units="m/s"/>
    <field name="northward_wind_velocity" column="10" missing="Na N" units="m/s"/>
    <!-- These two have no agreed meaning, but anything other than a number shows damage. -->
    <repeat count="2">
      <field name="spare" column="11" missing="Na N" type="float" hidden="true"/>
    </repeat>
  </line>
</adapter>
