CREATE STREAM total AS SELECT sum(n) AS n, median(noise) AS noise FROM csv [ROWS 20 SLIDE 4] GROUP BY device;
CREATE STREAM whole AS SELECT count(*) AS n, max(lag(noise)) AS top FROM csv;
CREATE RULE early ON csv WHEN n BETWEEN 10 AND 50;
