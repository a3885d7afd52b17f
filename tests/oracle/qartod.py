"""Checks the QARTOD functions against ioos_qc's flags. Usage: qartod.py vectors|series FOLDER"""

import csv
import json
import statistics
import sys
from pathlib import Path
from typing import Any

from query_runner import encode, seconds, snquery

Settings = dict[str, Any]
PERIODS = {"month": "month", "quarter": "quarter", "dayofyear": "dayofyear", "weekofyear": "week"}


def literals(*values: Any) -> str:
    return ", ".join("NULL" if value is None else repr(value) for value in values)


def band(settings: Settings) -> str:
    when = f"{PERIODS[settings['period']]}(time)" if "period" in settings else "time"
    when += " BETWEEN {!r} AND {!r}".format(*settings["tspan"])
    if "zspan" in settings:
        when += " AND depth BETWEEN {} AND {}".format(*settings["zspan"])
    return f"{when}, {literals(*settings.get('fspan', [None, None]), *settings['vspan'])}"


def expression(test: str, settings: Settings, times: list[float]) -> str:
    """The call that has ioos_qc's settings."""
    spacing = statistics.median([b - a for a, b in zip(times, times[1:])] or [1])
    thresholds = [settings.get("suspect_threshold"), settings.get("fail_threshold")]
    if test == "climatology":
        return f"qartod_climatology(x, {', '.join(map(band, settings['bands']))})"
    if test == "gross_range":
        arguments = settings["fail_span"] + settings.get("suspect_span", [])
    elif test == "spike":
        arguments = [*thresholds, settings["method"]]
    elif test == "rate_of_change":
        arguments = [settings["threshold"], settings.get("fail_threshold")]
    elif test == "flat_line":
        arguments = [*thresholds, settings["tolerance"], spacing]
    elif "test_period" in settings:
        fewest = settings.get("min_obs", int(settings.get("min_period", 0) // spacing))
        arguments = [*thresholds, settings["test_period"], settings["check_type"], fewest]
    else:
        test, arguments = "attenuated_series", [*thresholds, settings["check_type"]]
    return f"qartod_{test}(x, {literals(*arguments)})"


def check_vectors(folder: Path) -> None:
    """Each vector is a stream of its own."""
    loaded = json.loads((folder / "vectors.json").read_text())
    vectors = loaded if isinstance(loaded, list) else loaded["vectors"]
    schemas, records, spec = {}, [], ""
    for number, vector in enumerate(vectors):
        times = vector.get("times", list(range(len(vector["expected"]))))
        if vector["test"] == "aggregate":
            columns = {f"flag{index}": flags for index, flags in enumerate(vector["inputs"])}
            call = f"qartod_aggregate({', '.join(columns)})"
        else:
            columns = {"x": vector["values"], "depth": vector.get("depths", [None] * len(times))}
            call = expression(vector["test"], vector["params"], times)
        stream = f"case{number}"
        schemas[stream] = dict.fromkeys(columns, "float")
        for row, (time, *values) in enumerate(zip(times, *columns.values())):
            own = {"stream": stream, "time": time, "device": "probe", "_seq": row}
            records.append(own | dict(zip(columns, values)))
        spec += f"CREATE STREAM \"{vector['id']}\" AS SELECT {call} AS flag FROM {stream};\n"
    for batch_rows in (1, 4096):
        results = snquery(spec, encode(schemas, records, batch_rows))
        for vector in vectors:
            flags = [result["flag"] for result in results if result["stream"] == vector["id"]]
            assert flags == vector["expected"], (vector["id"], flags, vector["expected"])
    print(len(vectors), "vectors agree")


def check_series(folder: Path) -> None:
    rows = list(csv.DictReader((folder / "tplm2h2020-wtmp.expected.csv").read_text().splitlines()))
    tests = json.loads((folder / "tplm2h2020-wtmp.params.json").read_text())
    del tests["aggregate"]
    times = [seconds(row["time"]) for row in rows]
    calls = {name: expression(test["test"], test["params"], times) for name, test in tests.items()}
    calls["aggregate"] = f"qartod_aggregate({', '.join(calls.values())})"
    spec = f"SELECT {', '.join(f'{call} AS {name}' for name, call in calls.items())} FROM buoy"
    records = [
        {"stream": "buoy", "time": time, "device": "tplm2", "x": float(row["WTMP"])}
        for time, row in zip(times, rows)
    ]
    results = snquery(spec, encode({"buoy": {"x": "float"}}, records, 1000))
    for row, result in zip(rows, results, strict=True):
        assert all(result[name] == int(row[name]) for name in calls), (row, result)
    print(len(rows), "rows agree")


if __name__ == "__main__":
    {"vectors": check_vectors, "series": check_series}[sys.argv[1]](Path(sys.argv[2]))
