-- Silence rules for the example plant at its usual rate. A device below a failed box falls silent
-- too, and raises a fault of its own.

CREATE RULE shore_silent ON shore_power WHEN SILENT FOR 30s
  SEVERITY system KIND offline MESSAGE 'not heard for 30 s';

CREATE RULE optical_silent ON optical_station WHEN SILENT FOR 30s
  SEVERITY general KIND offline MESSAGE 'not heard for 30 s';

CREATE RULE main_silent ON main_jbox WHEN SILENT FOR 30s
  SEVERITY system KIND offline MESSAGE 'not heard for 30 s';

CREATE RULE silent ON secondary_jbox WHEN SILENT FOR 30s
  SEVERITY general KIND offline MESSAGE 'not heard for 30 s';

CREATE RULE sensor_silent ON science_sensor WHEN SILENT FOR 30s
  SEVERITY general KIND offline MESSAGE 'not heard for 30 s';
