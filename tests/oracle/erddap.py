"""Checks JSON lines against an ERDDAP recording's expected values. Usage: erddap.py BASE < LINES"""

import csv
import json
import statistics
import sys
from pathlib import Path


def main() -> None:
    records = [json.loads(line) for line in sys.stdin]
    summary = json.loads(Path(f"{sys.argv[1]}.summary.json").read_text())
    assert len(records) == summary["records"]
    assert len({record["time"] for record in records}) == summary["distinct_times"]
    for name in ("pressure", "salinity", "temperature"):
        values = [record[name] for record in records if record[name] is not None]
        mean = round(statistics.fmean(values), 6)
        found = {"count": len(values), "min": min(values), "max": max(values), "mean": mean}
        assert found == summary[name], (name, found)
    for row in csv.DictReader(Path(f"{sys.argv[1]}.expected.csv").read_text().splitlines()):
        record = records[int(row.pop("record")) - 1]
        del row["line"]
        assert record["time"] == row.pop("time")
        for name, cell in row.items():
            assert record[name] == (None if cell in ("", "NaN") else float(cell)), (name, record)


if __name__ == "__main__":
    main()
