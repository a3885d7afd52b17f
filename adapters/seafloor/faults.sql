-- Queries and fault rules for the example plant:
--
--     snsim | snadapt -a seafloor | snquery --pass -q faults.sql | snstore sea.db
--
-- The thresholds are the limits that the devices send in their boundary streams. A rule clears
-- only well inside its limit, so that a reading which hovers there raises one fault.

CREATE STREAM jbox_minute AS
  SELECT count(*) AS n, avg(input_v) AS mean_v, max(temp1) AS hottest
  FROM secondary_jbox [TUMBLE 1m] WHERE in_use GROUP BY device;

CREATE STREAM water_hour AS
  SELECT avg(water_temp) AS water_temp, avg(chlorophyll) AS chlorophyll, min(oxygen) AS least_oxygen
  FROM science_sensor [TUMBLE 1h] GROUP BY device;

-- Shore

CREATE RULE shore_over_voltage ON shore_power
  WHEN main_v > 10500 OR backup_v > 10500 OR ups_v > 242 FOR 3s
  CLEAR WHEN main_v < 10300 AND backup_v < 10300 AND ups_v < 235 FOR 30s
  SEVERITY system KIND over_voltage MESSAGE 'supply voltage above its limit';

CREATE RULE shore_over_current ON shore_power
  WHEN main_a > 4 OR backup_a > 4 OR ups_a > 40 FOR 3s
  CLEAR WHEN main_a < 3.5 AND backup_a < 3.5 AND ups_a < 35 FOR 30s
  SEVERITY system KIND over_current MESSAGE 'supply current above its limit';

CREATE RULE shore_temperature ON shore_power
  WHEN ups_temp > 45 FOR 10s CLEAR WHEN ups_temp < 40 FOR 1m
  SEVERITY general KIND temperature MESSAGE 'the UPS is too hot';

CREATE RULE mains_loss ON shore_power
  WHEN NOT main_working FOR 3s
  SEVERITY general KIND mains_loss MESSAGE 'running on the backup cabinet';

CREATE RULE optical_loss ON optical_station
  WHEN power_dbm < -25 FOR 3s CLEAR WHEN power_dbm > -20 FOR 30s
  SEVERITY system KIND optical_loss MESSAGE 'too little light in the fibre';

-- Main junction boxes

CREATE RULE main_over_voltage ON main_jbox
  WHEN input_v > 10500 FOR 3s CLEAR WHEN input_v < 10300 FOR 30s
  SEVERITY system KIND over_voltage MESSAGE 'input voltage above its limit';

CREATE RULE main_over_current ON main_jbox
  WHEN input_a > 1.2 OR port1_a > 6 OR port2_a > 6 OR port3_a > 6 OR port4_a > 6 FOR 3s
  CLEAR WHEN input_a < 1 AND max(port1_a, port2_a, port3_a, port4_a) < 5 FOR 30s
  SEVERITY system KIND over_current MESSAGE 'input or port current above its limit';

CREATE RULE main_temperature ON main_jbox
  WHEN power_temp1 > 50 OR power_temp2 > 50 OR power_temp3 > 50 OR power_temp4 > 50
    OR temp1 > 50 OR temp2 > 50 OR temp3 > 50 OR temp4 > 50 FOR 10s
  CLEAR WHEN max(power_temp1, power_temp2, power_temp3, power_temp4,
                 temp1, temp2, temp3, temp4) < 45 FOR 1m
  SEVERITY general KIND temperature MESSAGE 'a chamber is too hot';

CREATE RULE main_leak ON main_jbox
  WHEN leak1 > 0 OR leak2 > 0 FOR 3s CLEAR WHEN leak1 = 0 AND leak2 = 0 FOR 1m
  SEVERITY system KIND leak MESSAGE 'water in the control chamber';

-- An idle port has no ground resistance: it is null there, and counts as sound.
CREATE RULE main_ground ON main_jbox
  WHEN min(coalesce(port1_ground_kohm, 1e9), coalesce(port2_ground_kohm, 1e9),
           coalesce(port3_ground_kohm, 1e9), coalesce(port4_ground_kohm, 1e9)) < 1000 FOR 3s
  CLEAR WHEN min(coalesce(port1_ground_kohm, 1e9), coalesce(port2_ground_kohm, 1e9),
                 coalesce(port3_ground_kohm, 1e9), coalesce(port4_ground_kohm, 1e9)) > 2000 FOR 1m
  SEVERITY system KIND ground MESSAGE 'a port leaks current to the sea';

-- Secondary junction boxes

CREATE RULE over_voltage ON secondary_jbox
  WHEN input_v > 410 FOR 3s CLEAR WHEN input_v < 400 FOR 30s
  SEVERITY general KIND over_voltage MESSAGE 'input voltage above its limit';

CREATE RULE over_current ON secondary_jbox
  WHEN input_a > 6 OR load1_a > 9 OR load2_a > 9 OR load3_a > 9 OR load4_a > 9 FOR 3s
  CLEAR WHEN input_a < 5 AND max(load1_a, load2_a, load3_a, load4_a) < 8 FOR 30s
  SEVERITY general KIND over_current MESSAGE 'input or load current above its limit';

CREATE RULE temperature ON secondary_jbox
  WHEN converter_temp1 > 50 OR converter_temp2 > 50 OR converter_temp3 > 50 OR converter_temp4 > 50
    OR temp1 > 50 OR temp2 > 50 OR temp3 > 50 OR temp4 > 50 FOR 10s
  CLEAR WHEN max(converter_temp1, converter_temp2, converter_temp3, converter_temp4,
                 temp1, temp2, temp3, temp4) < 45 FOR 1m
  SEVERITY general KIND temperature MESSAGE 'a chamber is too hot';

CREATE RULE leak ON secondary_jbox
  WHEN leak1 > 0 OR leak2 > 0 FOR 3s CLEAR WHEN leak1 = 0 AND leak2 = 0 FOR 1m
  SEVERITY system KIND leak MESSAGE 'water in the control chamber';

CREATE RULE converter_leak ON secondary_jbox
  WHEN converter_leak1 > 0 OR converter_leak2 > 0 FOR 3s
  CLEAR WHEN converter_leak1 = 0 AND converter_leak2 = 0 FOR 1m
  SEVERITY system KIND leak MESSAGE 'water in the converter chamber';

CREATE RULE ground ON secondary_jbox
  WHEN min(coalesce(load1_ground_kohm, 1e9), coalesce(load2_ground_kohm, 1e9),
           coalesce(load3_ground_kohm, 1e9), coalesce(load4_ground_kohm, 1e9)) < 1000 FOR 3s
  CLEAR WHEN min(coalesce(load1_ground_kohm, 1e9), coalesce(load2_ground_kohm, 1e9),
                 coalesce(load3_ground_kohm, 1e9), coalesce(load4_ground_kohm, 1e9)) > 2000 FOR 1m
  SEVERITY system KIND ground MESSAGE 'a load leaks current to the sea';
