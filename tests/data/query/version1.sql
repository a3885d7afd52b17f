-- One of each operator that has state. version1.state was left by these statements, with a
-- lateness of 2s, after the records 1 2:B 11 12:B 13 of tests/cli/snquery.bash.
CREATE STREAM sums AS SELECT sum(x), median(x) FROM csv [TUMBLE 1m] GROUP BY device;
CREATE STREAM slides AS SELECT avg(x) FROM csv [RANGE 20s SLIDE 10s FILL LAST];
CREATE STREAM recent AS SELECT max(x) - min(x) FROM csv [ROWS 3];
CREATE STREAM gaps AS SELECT lead(x) - lag(x) FROM csv;
CREATE STREAM pairs AS SELECT a.x, b.x FROM csv a JOIN csv b WITHIN 3s;
CREATE RULE unlucky ON csv WHEN x = 13;
