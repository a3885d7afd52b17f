<?xml version="1.0" encoding="UTF-8"?>
<adapter name="wetlabs-acs" endian="big">
  <description>
    WET Labs AC-S spectra, in counts; start=TIME dates power-up, and wavelengths=NAME makes the
    wavelengths a stream
  </description>
  <!-- By default each wavelength has numbered columns. -->
  <param name="wavelengths" default=""/>

  <!-- Physical units need the instrument's calibration file, so the readings stay counts. -->
  <frame sync="FF 00 FF 00">
    <length offset="4" type="u16" add="3" max="2075"/>
    <checksum method="sum16" offset="-3"/>
    <field name="time" offset="26" type="u32" epoch="start" tick="1ms"/>
    <field name="elapsed_ms" offset="26" type="u32" units="ms"/>
    <field name="packet_type" offset="6" type="u8"/>
    <field name="meter_type" offset="8" type="u8"/>
    <field name="serial" offset="9" type="u24"/>
    <field name="a_ref_dark" offset="12" type="u16" units="counts"/>
    <field name="pressure_counts" offset="14" type="u16" missing="65535" units="counts"/>
    <field name="a_sig_dark" offset="16" type="u16" units="counts"/>
    <field name="ext_temp_counts" offset="18" type="u16" units="counts"/>
    <field name="int_temp_counts" offset="20" type="u16" units="counts"/>
    <field name="c_ref_dark" offset="22" type="u16" units="counts"/>
    <field name="c_sig_dark" offset="24" type="u16" units="counts"/>
    <field name="n_wl" offset="31" type="u8"/>
    <repeat count="n_wl" stride="8" stream="${wavelengths}">
      <field name="c_ref_#" offset="32" type="u16" units="counts"/>
      <field name="a_ref_#" offset="34" type="u16" units="counts"/>
      <field name="c_sig_#" offset="36" type="u16" units="counts"/>
      <field name="a_sig_#" offset="38" type="u16" units="counts"/>
    </repeat>
  </frame>
</adapter>
