-- Queries and fault rules for the example plant:
--
--     snsim | snadapt -a seafloor | snquery --pass -q faults.sql | snstore sea.db
--
-- Each electrical device is judged by the latest limits that it has sent in its boundary stream,
-- and until then by its class's usual ones. A rule clears only well inside its limit, so that a
-- reading which hovers there raises one fault. The silence rules are in outages.sql.
--
-- A system fault should be known within 5 s. So the device's period, the rule's FOR, and the second
-- that a join waits for its partner come to at most 4 s: the shore station, which reports every
-- 2 s, is believed at once.

CREATE STREAM jbox_minute AS
  SELECT count(*) AS n, avg(input_v) AS mean_v, max(temp1) AS hottest
  FROM secondary_jbox [TUMBLE 1m] WHERE in_use GROUP BY device;

CREATE STREAM water_hour AS
  SELECT avg(water_temp) AS water_temp, avg(chlorophyll) AS chlorophyll, min(oxygen) AS least_oxygen
  FROM science_sensor [TUMBLE 1h] GROUP BY device;

-- Shore

CREATE RULE shore_over_voltage ON shore_power ASOF LEFT JOIN shore_power_boundary b
  WHEN main_v > coalesce(b.max_cabinet_v, 10500)
    OR backup_v > coalesce(b.max_cabinet_v, 10500)
    OR ups_v > coalesce(b.max_ups_v, 242)
  CLEAR WHEN max(main_v, backup_v) < coalesce(b.max_cabinet_v, 10500) - 200
    AND ups_v < coalesce(b.max_ups_v, 242) - 7 FOR 30s
  SEVERITY system KIND over_voltage MESSAGE 'supply voltage above its limit';

CREATE RULE shore_over_current ON shore_power ASOF LEFT JOIN shore_power_boundary b
  WHEN main_a > coalesce(b.max_cabinet_a, 4)
    OR backup_a > coalesce(b.max_cabinet_a, 4)
    OR ups_a > coalesce(b.max_ups_a, 40)
  CLEAR WHEN max(main_a, backup_a) < coalesce(b.max_cabinet_a, 4) * 0.875
    AND ups_a < coalesce(b.max_ups_a, 40) * 0.875 FOR 30s
  SEVERITY system KIND over_current MESSAGE 'supply current above its limit';

CREATE RULE shore_temperature ON shore_power ASOF LEFT JOIN shore_power_boundary b
  WHEN ups_temp > coalesce(b.max_temp, 45) FOR 10s
  CLEAR WHEN ups_temp < coalesce(b.max_temp, 45) - 5 FOR 1m
  SEVERITY general KIND temperature MESSAGE 'the UPS is too hot';

CREATE RULE mains_loss ON shore_power
  WHEN NOT main_working FOR 3s
  SEVERITY general KIND mains_loss MESSAGE 'running on the backup cabinet';

CREATE RULE optical_loss ON optical_station
  WHEN power_dbm < -25 FOR 2s CLEAR WHEN power_dbm > -20 FOR 30s
  SEVERITY system KIND optical_loss MESSAGE 'too little light in the fibre';

-- Main junction boxes

CREATE RULE main_over_voltage ON main_jbox ASOF LEFT JOIN main_jbox_boundary b
  WHEN input_v > coalesce(b.max_input_v, 10500) FOR 2s
  CLEAR WHEN input_v < coalesce(b.max_input_v, 10500) - 200 FOR 30s
  SEVERITY system KIND over_voltage MESSAGE 'input voltage above its limit';

CREATE RULE main_over_current ON main_jbox ASOF LEFT JOIN main_jbox_boundary b
  WHEN input_a > coalesce(b.max_input_a, 1.2)
    OR port1_a > coalesce(b.max_port_a, 6)
    OR port2_a > coalesce(b.max_port_a, 6)
    OR port3_a > coalesce(b.max_port_a, 6)
    OR port4_a > coalesce(b.max_port_a, 6) FOR 2s
  CLEAR WHEN input_a < coalesce(b.max_input_a, 1.2) - 0.2
    AND max(port1_a, port2_a, port3_a, port4_a) < coalesce(b.max_port_a, 6) - 1 FOR 30s
  SEVERITY system KIND over_current MESSAGE 'input or port current above its limit';

CREATE RULE main_temperature ON main_jbox ASOF LEFT JOIN main_jbox_boundary b
  WHEN power_temp1 > coalesce(b.max_temp, 50)
    OR power_temp2 > coalesce(b.max_temp, 50)
    OR power_temp3 > coalesce(b.max_temp, 50)
    OR power_temp4 > coalesce(b.max_temp, 50)
    OR temp1 > coalesce(b.max_temp, 50)
    OR temp2 > coalesce(b.max_temp, 50)
    OR temp3 > coalesce(b.max_temp, 50)
    OR temp4 > coalesce(b.max_temp, 50) FOR 10s
  CLEAR WHEN max(power_temp1, power_temp2, power_temp3, power_temp4)
      < coalesce(b.max_temp, 50) - 5
    AND max(temp1, temp2, temp3, temp4) < coalesce(b.max_temp, 50) - 5 FOR 1m
  SEVERITY general KIND temperature MESSAGE 'a chamber is too hot';

CREATE RULE main_leak ON main_jbox
  WHEN leak1 > 0 OR leak2 > 0 FOR 3s CLEAR WHEN leak1 = 0 AND leak2 = 0 FOR 1m
  SEVERITY system KIND leak MESSAGE 'water in the control chamber';

-- An idle port has no ground resistance: it is null there, and counts as sound.
CREATE RULE main_ground ON main_jbox ASOF LEFT JOIN main_jbox_boundary b
  WHEN min(coalesce(port1_ground_kohm, 1e9), coalesce(port2_ground_kohm, 1e9),
           coalesce(port3_ground_kohm, 1e9), coalesce(port4_ground_kohm, 1e9))
    < coalesce(b.min_ground_kohm, 1000) FOR 2s
  CLEAR WHEN min(coalesce(port1_ground_kohm, 1e9), coalesce(port2_ground_kohm, 1e9),
           coalesce(port3_ground_kohm, 1e9), coalesce(port4_ground_kohm, 1e9))
    > coalesce(b.min_ground_kohm, 1000) * 2 FOR 1m
  SEVERITY system KIND ground MESSAGE 'a port leaks current to the sea';

-- Secondary junction boxes

CREATE RULE over_voltage ON secondary_jbox ASOF LEFT JOIN secondary_jbox_boundary b
  WHEN input_v > coalesce(b.max_input_v, 410) FOR 3s
  CLEAR WHEN input_v < coalesce(b.max_input_v, 410) - 10 FOR 30s
  SEVERITY general KIND over_voltage MESSAGE 'input voltage above its limit';

CREATE RULE over_current ON secondary_jbox ASOF LEFT JOIN secondary_jbox_boundary b
  WHEN input_a > coalesce(b.max_input_a, 6)
    OR load1_a > coalesce(b.max_load_a, 9)
    OR load2_a > coalesce(b.max_load_a, 9)
    OR load3_a > coalesce(b.max_load_a, 9)
    OR load4_a > coalesce(b.max_load_a, 9) FOR 3s
  CLEAR WHEN input_a < coalesce(b.max_input_a, 6) - 1
    AND max(load1_a, load2_a, load3_a, load4_a) < coalesce(b.max_load_a, 9) - 1 FOR 30s
  SEVERITY general KIND over_current MESSAGE 'input or load current above its limit';

CREATE RULE temperature ON secondary_jbox ASOF LEFT JOIN secondary_jbox_boundary b
  WHEN converter_temp1 > coalesce(b.max_temp, 50)
    OR converter_temp2 > coalesce(b.max_temp, 50)
    OR converter_temp3 > coalesce(b.max_temp, 50)
    OR converter_temp4 > coalesce(b.max_temp, 50)
    OR temp1 > coalesce(b.max_temp, 50)
    OR temp2 > coalesce(b.max_temp, 50)
    OR temp3 > coalesce(b.max_temp, 50)
    OR temp4 > coalesce(b.max_temp, 50) FOR 10s
  CLEAR WHEN max(converter_temp1, converter_temp2, converter_temp3, converter_temp4)
      < coalesce(b.max_temp, 50) - 5
    AND max(temp1, temp2, temp3, temp4) < coalesce(b.max_temp, 50) - 5 FOR 1m
  SEVERITY general KIND temperature MESSAGE 'a chamber is too hot';

CREATE RULE leak ON secondary_jbox
  WHEN leak1 > 0 OR leak2 > 0 FOR 3s CLEAR WHEN leak1 = 0 AND leak2 = 0 FOR 1m
  SEVERITY system KIND leak MESSAGE 'water in the control chamber';

CREATE RULE converter_leak ON secondary_jbox
  WHEN converter_leak1 > 0 OR converter_leak2 > 0 FOR 3s
  CLEAR WHEN converter_leak1 = 0 AND converter_leak2 = 0 FOR 1m
  SEVERITY system KIND leak MESSAGE 'water in the converter chamber';

CREATE RULE ground ON secondary_jbox ASOF LEFT JOIN secondary_jbox_boundary b
  WHEN min(coalesce(load1_ground_kohm, 1e9), coalesce(load2_ground_kohm, 1e9),
           coalesce(load3_ground_kohm, 1e9), coalesce(load4_ground_kohm, 1e9))
    < coalesce(b.min_ground_kohm, 1000) FOR 2s
  CLEAR WHEN min(coalesce(load1_ground_kohm, 1e9), coalesce(load2_ground_kohm, 1e9),
           coalesce(load3_ground_kohm, 1e9), coalesce(load4_ground_kohm, 1e9))
    > coalesce(b.min_ground_kohm, 1000) * 2 FOR 1m
  SEVERITY system KIND ground MESSAGE 'a load leaks current to the sea';
