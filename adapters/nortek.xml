<?xml version="1.0" encoding="UTF-8"?>
<adapter name="nortek" endian="little">
  <description>
    Nortek Aquadopp and Vector, classic binary, bare or through a data logger
  </description>
  <!-- A Vector's samples a second, if the input lacks the user configuration that gives it. -->
  <param name="rate" default="8"/>

  <logger format="%Y/%m/%d %H:%M:%S " optional="true"/>

  <!-- Every frame is a record of one stream, and "kind" tells them apart. -->
  <define name="frame">
    <checksum method="wordsum16" seed="0xB58C"/>
    <field name="id" offset="1" type="u8"/>
    <field name="kind" offset="1" type="u8"
           values="0x00=user_configuration, 0x01=velocity, 0x04=head_configuration,
                   0x05=hardware_configuration, 0x06=diagnostics_header, 0x07=probe_check,
                   0x10=sample, 0x11=system, 0x12=burst_header, 0x80=diagnostics"/>
  </define>
  <define name="clock">
    <field name="time" offset="4" size="6" type="bcd" format="%M%S%d%H%y%m"/>
  </define>
  <define name="attitude">
    <field name="battery_v" offset="0" type="u16" scale="0.1" units="V"/>
    <field name="sound_speed_m_s" offset="2" type="u16" scale="0.1" units="m/s"/>
    <field name="heading_deg" offset="4" type="i16" scale="0.1" units="deg" angle="true"/>
    <field name="pitch_deg" offset="6" type="i16" scale="0.1" units="deg"/>
    <field name="roll_deg" offset="8" type="i16" scale="0.1" units="deg"/>
  </define>
  <define name="pressure">
    <field name="high" offset="0" type="u8" hidden="true"/>
    <field name="low" offset="2" type="u16" hidden="true"/>
    <derive name="pressure_dbar" units="dbar">(high * 65536 + low) / 1000</derive>
  </define>
  <!-- A bit of the latest status chooses steps of 0.1 mm/s in place of 1 mm/s. -->
  <define name="beams">
    <repeat count="3">
      <field name="steps#" offset="0" type="i16" hidden="true"/>
      <derive name="velocity#_m_s" units="m/s">steps / (1000 + 9000 * fine)</derive>
    </repeat>
    <repeat count="3"><field name="amplitude#" offset="6" type="u8" units="counts"/></repeat>
  </define>
  <define name="aquadopp">
    <use name="frame"/>
    <use name="clock"/>
    <field name="error_flags" offset="10" type="u16"/>
    <field name="status" offset="25" type="u8"/>
    <field name="fine" offset="25" type="u8" bits="1" hidden="true"/>
    <part offset="14"><use name="attitude"/></part>
    <field name="temp_c" offset="28" type="i16" scale="0.01" units="degC"/>
    <part offset="24"><use name="pressure"/></part>
    <part offset="30"><use name="beams"/></part>
    <field name="analog1" offset="12" type="u16" units="counts"/>
  </define>

  <frame sync="A5 01 15 00" size="42"><use name="aquadopp"/></frame>
  <frame sync="A5 80 15 00" size="42"><use name="aquadopp"/></frame>

  <frame sync="A5 00 00 01" size="512">
    <use name="frame"/>
    <field name="period" offset="16" type="u16" scale="1/512" missing="0" keep="true"
           hidden="true"/>
  </frame>

  <frame sync="A5 11 0E 00" size="28">
    <use name="frame"/>
    <use name="clock"/>
    <field name="second" offset="4" size="6" type="bcd" format="%M%S%d%H%y%m" keep="true"
           hidden="true"/>
    <part offset="10"><use name="attitude"/></part>
    <field name="temp_c" offset="20" type="i16" scale="0.01" units="degC"/>
    <field name="error_flags" offset="22" type="u8"/>
    <field name="status" offset="23" type="u8"/>
    <field name="fine" offset="23" type="u8" bits="1" keep="true" hidden="true"/>
    <field name="analog1" offset="24" type="u16" units="counts"/>
  </frame>

  <!-- A Vector's sample has no size and no clock: it counts on from the last system frame. -->
  <frame sync="A5 10" size="24">
    <use name="frame"/>
    <derive name="step" hidden="true">coalesce(period, 1 / ${rate})</derive>
    <field name="time" epoch="second" interval="step"/>
    <field name="counter" offset="3" type="u8"/>
    <part offset="4"><use name="pressure"/></part>
    <part offset="10"><use name="beams"/></part>
    <!-- Before the first status the step is unknown, and a guess could be ten times out. -->
    <derive name="unscaled" hidden="true">iif(fine IS NULL, 3, 0)</derive>
    <repeat count="unscaled">
      <field name="velocity#_counts" offset="10" type="i16" units="counts"/>
    </repeat>
    <repeat count="3"><field name="correlation#_pct" offset="19" type="u8" units="%"/></repeat>
    <field name="analog1" offset="8" type="u16" units="counts"/>
    <field name="analog2_low" offset="2" type="u8" hidden="true"/>
    <field name="analog2_high" offset="5" type="u8" hidden="true"/>
    <derive name="analog2" units="counts">analog2_high * 256 + analog2_low</derive>
  </frame>

  <frame sync="A5 12 15 00" size="42">
    <use name="frame"/>
    <use name="clock"/>
    <field name="n_records" offset="10" type="u16"/>
    <repeat count="3">
      <field name="noise_amplitude#" offset="12" type="u8" units="counts"/>
      <field name="noise_correlation#_pct" offset="16" type="u8" units="%"/>
    </repeat>
  </frame>

  <!-- Any other frame. Those above come here only with a bad clock, and fail again. -->
  <frame sync="A5">
    <length offset="2" type="u16" unit="2" max="4096"/>
    <use name="frame"/>
    <part if="id = 0x04">
      <field name="frequency_khz" offset="6" type="u16" units="kHz"/>
      <field name="serial" offset="10" size="12" pattern="^[ -~]*"/>
    </part>
    <part if="id = 0x05" encoding="ISO-8859-1">
      <field name="serial" offset="4" size="14" pattern="^[ -~]*"/>
      <field name="firmware" offset="42" size="4"/>
    </part>
    <part if="id = 0x06"><field name="n_records" offset="4" type="u16"/></part>
    <part if="id IN (0x01, 0x11, 0x12, 0x80)"><use name="clock"/></part>
  </frame>

  <ignore pattern="^\[[^]]*\]:"/>
</adapter>
