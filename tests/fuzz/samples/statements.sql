SELECT x / 2 AS half, x % 3, -x, x << 2, note || device AS name FROM csv WHERE volts BETWEEN 1 AND 400 OR NOT leak
SELECT count(*), avg(volts), min(x), max(note), stddev(volts), sum(x) FROM csv [TUMBLE 10s] GROUP BY device HAVING count(*) > 1
SELECT median(volts), count(DISTINCT note), first(x), last(at), error(avg(x)) FROM csv [RANGE 1m SLIDE 10s FILL LINEAR]
SELECT max(volts), min(x), avg(x) FROM csv [RANGE 5s] GROUP BY device, leak
SELECT sum(x), percentile(volts, 0.9) FROM csv [ROWS 4 SLIDE 2] GROUP BY note
SELECT count(*), mode(x) FROM csv [SESSION 3s] GROUP BY device
SELECT count(*) FROM csv [SINCE '1970-01-01' SLIDE 1mo]
SELECT avg(x) FROM box [BETWEEN '1970-01-01' AND '1970-01-02']
SELECT lag(x, 2), lead(volts), volts - lag(volts) AS step FROM csv
SELECT a.x, b.volts FROM csv a ASOF LEFT JOIN csv b ON a.note = b.note WITHIN 20s
SELECT * FROM box JOIN limits USING (device) WITHIN 2s WHERE box.x > limits.x
CREATE VIEW v AS SELECT x FROM csv UNION ALL SELECT x FROM box; CREATE STREAM s AS SELECT sum(x) AS total FROM (SELECT * FROM v) w [TUMBLE 1m]
CREATE RULE high ON csv WHEN x > 5 FOR 2s CLEAR WHEN x < 3 FOR 1s SEVERITY system KIND leak; CREATE RULE quiet ON csv WHEN SILENT FOR 3s
CREATE RULE over ON box ASOF LEFT JOIN limits l WHEN volts > coalesce(l.volts, 4) MESSAGE 'at {volts} V'
SELECT CASE x WHEN 1 THEN 'a' ELSE upper(note) END, CAST(note AS float), CAST(volts AS int), x IN (1, 2, NULL), note LIKE '1%' FROM box
SELECT substr(note, x, 2), round(volts, x), pow(volts, x), abs(x), replace(note, '1', '22'), at + 1h, time - at, strftime('%Y', at) FROM box
