"""Random queries, each with its answer worked out by SQLite or by brute force from sn-query(5)."""

import itertools
import sqlite3
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from random import Random
from typing import Any

from query_runner import Record

SCHEMAS = {"a": {"x": "float", "n": "int", "k": "text"}, "b": {"y": "float", "tag": "text"}}
CONDITIONS = [
    "TRUE", "x > 0", "x <= n", "n % 3 = 1 OR x < -2", "k = 'p'", "k IS NOT 'q' AND n > 1",
    "x BETWEEN -3 AND 4", "n IN (0, 2, 5)", "NOT (x > 3)", "device != 'd1'", "coalesce(n, 9) > 2",
]
VALUES = ["x", "n", "x * n", "abs(x) + 1", "CASE WHEN n > 2 THEN x END", "length(k)"]


def of_some(function: Callable[[list[Any]], Any], least: int = 1) -> Callable[[list[Any]], Any]:
    return lambda values: function(values) if len(values) >= least else None


# Each is given the values that are not null, in order of time.
AGGREGATES: dict[str, Callable[[list[Any]], Any]] = {
    "count": len,
    "sum": of_some(sum),
    "avg": of_some(statistics.fmean),
    "min": of_some(min),
    "max": of_some(max),
    "first": of_some(lambda values: values[0]),
    "last": of_some(lambda values: values[-1]),
    "variance": of_some(lambda values: statistics.covariance(values, values), 2),
}


@dataclass
class Case:
    """`statement` has NAME where its name goes."""

    statement: str
    expected: list[Record]


class Data:
    """The records in the order in which they are sent, and in order of time."""

    def __init__(self, sent: list[Record]) -> None:
        self.sent = sent
        self.ordered = sorted(sent, key=lambda r: (r["time"], r["device"], r["_seq"]))
        self.db = sqlite3.connect(":memory:")
        self.db.row_factory = lambda cursor, row: dict(zip((c[0] for c in cursor.description), row))
        for stream, columns in SCHEMAS.items():
            names = ["time", "device", "_seq", "place", *columns]
            self.db.execute(f"CREATE TABLE {stream}({', '.join(names)})")
            self.db.executemany(
                f"INSERT INTO {stream} VALUES (:{', :'.join(names)})",
                (r | {"place": sent.index(r)} for r in self.ordered if r["stream"] == stream),
            )
        self.in_order = all(a["time"] <= b["time"] for a, b in itertools.pairwise(sent))
        self.start, self.end = self.ordered[0]["time"], self.ordered[-1]["time"]

    def sql(self, query: str) -> list[Record]:
        return self.db.execute(query).fetchall()


def quoted_time(time: int) -> str:
    return datetime.fromtimestamp(time, timezone.utc).strftime("'%Y-%m-%dT%H:%M:%S'")


def groups_of(rows: list[Record], keys: list[str]) -> list[list[Record]]:
    groups: dict[tuple[Any, ...], list[Record]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return list(groups.values())


# A window's text, and what gives the time and the rows of each of a group's results.
Frames = Iterator[tuple[int, list[Record]]]
Window = tuple[str, Callable[[list[Record]], Frames]]


def between(rows: list[Record], start: int, end: int) -> list[Record]:
    return [row for row in rows if start <= row["time"] < end]


def whole(_random: Random, _data: Data) -> Window:
    return "", lambda rows: iter([(rows[0]["time"], rows)])


def hopping(random: Random, data: Data) -> Window:
    slide = random.choice([1, 3, 5, 10, 60])
    length = random.choice([slide, slide, 2 * slide, 7, 25])
    text = f"[TUMBLE {slide}s]" if length == slide else f"[RANGE {length}s SLIDE {slide}s]"
    starts = range((data.start - 60) // slide * slide, data.end + 1, slide)
    return text, lambda rows: ((start, between(rows, start, start + length)) for start in starts)


def fixed(random: Random, data: Data) -> Window:
    start = random.randint(data.start - 5, data.end)
    end = start + random.randint(1, 60)
    text = f"[BETWEEN {quoted_time(start)} AND {quoted_time(end)}]"
    return text, lambda rows: iter([(start, between(rows, start, end))])


def session(random: Random, _data: Data) -> Window:
    gap = random.choice([1, 2, 4, 15])

    def frames(rows: list[Record]) -> Frames:
        cuts = [i for i in range(1, len(rows)) if rows[i]["time"] - rows[i - 1]["time"] > gap]
        for first, end in zip([0, *cuts], [*cuts, len(rows)]):
            yield rows[first]["time"], rows[first:end]

    return f"[SESSION {gap}s]", frames


def last_rows(random: Random, _data: Data) -> Window:
    count, every = random.randint(1, 9), random.choice([1, 1, 2, 5])
    return f"[ROWS {count}{f' SLIDE {every}' * (every > 1)}]", lambda rows: (
        (rows[end - 1]["time"], rows[max(0, end - count) : end])
        for end in range(every, len(rows) + 1, every)
    )


def last_seconds(random: Random, _data: Data) -> Window:
    length = random.choice([1, 2, 5, 30])
    return f"[RANGE {length}s]", lambda rows: (
        (row["time"], between(rows[: i + 1], row["time"] - length + 1, row["time"] + 1))
        for i, row in enumerate(rows)
    )


def landmark(random: Random, data: Data) -> Window:
    start = random.randint(data.start - 5, data.end)
    return f"[SINCE {quoted_time(start)}]", lambda rows: (
        (row["time"], between(rows[: i + 1], start, row["time"] + 1)) for i, row in enumerate(rows)
    )


def aggregate(random: Random, data: Data, source: str = "a", sql_source: str = "a") -> Case:
    kinds = [whole, hopping, hopping, hopping, fixed, session, last_rows, last_seconds, landmark]
    window, frames = random.choice(kinds)(random, data)
    keys = random.choice([[], ["device"], ["device"], ["k"], ["device", "k"]])
    where, value = random.choice(CONDITIONS), random.choice(VALUES)
    # Which of several devices is first at one time is not defined.
    usable = [name for name in AGGREGATES if "device" in keys or name not in ("first", "last")]
    names = random.sample(usable, 3)
    fewest = random.choice([0, 0, 0, 2])
    rows = data.sql(
        f"SELECT *, {value} AS v FROM {sql_source} WHERE {where} ORDER BY time, device, _seq"
    )

    expected = []
    for group in groups_of(rows, keys):
        for time, members in frames(group):
            if len(members) > fewest:
                values = [row["v"] for row in members if row["v"] is not None]
                result = {"time": time, "records": len(members)}
                result |= {key: group[0][key] for key in keys}
                expected.append(result | {name: AGGREGATES[name](values) for name in names})
    if not (rows or keys or window or fewest):
        expected.append({"records": 0} | {name: AGGREGATES[name]([]) for name in names})
    items = [*keys, "count(*) AS records", *(f"{name}({value}) AS {name}" for name in names)]
    query = f"SELECT {', '.join(items)} FROM {source} {window} WHERE {where}"
    query += f" GROUP BY {', '.join(keys)}" * bool(keys)
    query += f" HAVING count(*) > {fewest}" * bool(fewest)
    return Case(f"CREATE STREAM NAME AS {query}", expected)


def nested(random: Random, data: Data) -> Case:
    """An aggregate over a filter, a union or another window."""
    where = random.choice(CONDITIONS)
    inner = f"SELECT x + 1 AS x, n, k FROM a WHERE {where}"
    minimums = "min(x) AS x, count(n) AS n, min(k) AS k FROM a"
    source, sql_source = random.choice([
        (inner, inner.replace("SELECT", "SELECT time, device, _seq,")),
        (
            f"{inner} UNION ALL SELECT y, 1, tag FROM b",
            inner.replace("SELECT", "SELECT time, device, _seq,")
            + " UNION ALL SELECT time, device, _seq + 100, y, 1, tag FROM b",
        ),
        (
            f"SELECT {minimums} [TUMBLE 4s] WHERE {where} GROUP BY device",
            f"SELECT time / 4 * 4 AS time, device, 0 AS _seq, {minimums} "
            f"WHERE {where} GROUP BY 1, 2",
        ),
    ])
    return aggregate(random, data, f"({source})", f"({sql_source})")


def resampling(random: Random, data: Data) -> Case:
    step, fill = random.choice([1, 2, 5]), random.choice(["NULL", "LAST", "LINEAR"])
    where = f"x IS NOT NULL AND ({random.choice(CONDITIONS)})"
    known = data.sql(
        f"SELECT device, time / {step} * {step} AS time, avg(x) AS v FROM a WHERE {where} "
        "GROUP BY 1, 2 ORDER BY 2"
    )
    expected = list(known)
    for rows in groups_of(known, ["device"]):
        for before, after in itertools.pairwise(rows):
            slope = (after["v"] - before["v"]) / (after["time"] - before["time"])
            for time in range(before["time"] + step, after["time"], step):
                line = before["v"] + slope * (time - before["time"])
                value = {"NULL": None, "LAST": before["v"], "LINEAR": line}[fill]
                expected.append(before | {"time": time, "v": value})
    query = f"SELECT avg(x) AS v FROM a [TUMBLE {step}s FILL {fill}] WHERE {where} GROUP BY device"
    return Case(f"CREATE STREAM NAME AS {query}", expected)


def joined_aggregate(random: Random, data: Data) -> Case:
    on, within = random.choice(["a.device = b.device", "a.k = b.tag"]), random.choice([0, 2, 10])
    items = "count(*) AS pairs, sum(a.x * b.y) AS v"
    keys = random.choice(["", ", a.device"])
    return Case(
        f"CREATE STREAM NAME AS SELECT {items} FROM a JOIN b ON {on} WITHIN {within}s [TUMBLE 10s]"
        + " GROUP BY device" * bool(keys),
        data.sql(
            f"SELECT a.time / 10 * 10 AS time{keys}, {items} FROM a JOIN b ON {on} "
            f"AND abs(a.time - b.time) <= {within} GROUP BY 1{keys}"
        ),
    )


def selection(random: Random, data: Data) -> Case:
    items = f"{random.choice(VALUES)} AS v, k FROM a WHERE {random.choice(CONDITIONS)}"
    other = "y AS v, tag AS k FROM b WHERE y > 0"
    branches = random.choice([[items], [items, other], [other, items, items]])
    return Case(
        "CREATE STREAM NAME AS " + " UNION ALL ".join(f"SELECT {branch}" for branch in branches),
        data.sql(" UNION ALL ".join(f"SELECT time, device, {branch}" for branch in branches)),
    )


def neighbours(random: Random, data: Data) -> Case:
    value, offset, where = random.choice(VALUES), random.randint(1, 3), random.choice(CONDITIONS)
    ours, theirs = random.choice([
        (f"lag({value}, {offset}, -1)", f"lag({value}, {offset}, -1) OVER w"),
        (f"lead({value}, {offset})", f"lead({value}, {offset}) OVER w"),
        ("lead(k, 1, 'end') || lag(k)", "lead(k, 1, 'end') OVER w || lag(k) OVER w"),
        ("rate(x)", "(x - lag(x) OVER w) / (time - lag(time) OVER w)"),
        ("changed(k)", "k IS NOT lag(k, 1, k) OVER w"),
    ])
    return Case(
        f"CREATE STREAM NAME AS SELECT {ours} AS v FROM a WHERE {where}",
        data.sql(
            f"SELECT time, device, {theirs} AS v FROM a WHERE {where} "
            "WINDOW w AS (PARTITION BY device ORDER BY time, _seq)"
        ),
    )


def join(random: Random, data: Data) -> Case:
    on = " AND ".join(random.sample(["a.device = b.device", "a.k = b.tag"], random.randint(1, 2)))
    kind = random.choice(["JOIN", "LEFT JOIN"])
    where = random.choice(["TRUE", "a.x > 0", "b.y > 0", "b.y IS NULL", "a.x < b.y"])
    items = "a.x AS x, b.y AS y, b.tag AS tag"
    if random.random() < 0.5:
        extras = ["", " AND b.y > 0"] + [" AND a.x < b.y", " AND a.n > 2"] * (kind == "JOIN")
        on += random.choice(extras)
        within = random.choice([0, 1, 3, 10])
        ours = f"{kind} b ON {on} WITHIN {within}s"
        theirs = f"{kind} b ON {on} AND abs(a.time - b.time) <= {within}"
    else:
        ours = f"ASOF {kind} b ON {on}"
        latest = f"SELECT max(b.rowid) FROM b WHERE {on} AND b.time <= a.time"
        theirs = f"{kind} b ON b.rowid = ({latest})"
        if "device" not in on:  # Which of several devices is the latest at one time is not defined.
            items, where = "a.x AS x, a.time - b.time AS age", "TRUE"
    return Case(
        f"CREATE STREAM NAME AS SELECT {items} FROM a {ours} WHERE {where}",
        data.sql(f"SELECT a.time, a.device, {items} FROM a {theirs} WHERE {where}"),
    )


def is_witnessed(data: Data, device: str, time: int) -> bool:
    """Whether another device's records span the time, which settles what is pending at the end."""
    spans = data.sql("SELECT device, min(time) AS first, max(time) AS last FROM a GROUP BY device")
    return any(span["device"] != device and span["first"] <= time < span["last"] for span in spans)


def faults_of(data: Data, rows: list[Record], raise_for: int, clear_for: int) -> Iterator[Record]:
    """One device's, from rows that say whether each condition is true, false or null."""
    device, active, since, began = rows[0]["device"], False, None, 0

    def change() -> Record:
        nonlocal active, since, began
        fault = {"time": since + (clear_for if active else raise_for), "since": since}
        active, since, began = not active, None, since
        return fault | {"device": device, "state": "raised" if active else "cleared"}

    for row in rows:
        if active and row["time"] < began:
            continue
        if not active and since is not None and row["time"] > since + raise_for:
            yield change()
        holds = row["clears" if active else "raises"]
        if holds is not None:
            since = None if not holds else row["time"] if since is None else since
        if holds and row["time"] >= since + (clear_for if active else raise_for):
            yield change()
    if not active and since is not None and is_witnessed(data, device, since + raise_for):
        yield change()


def rule(random: Random, data: Data) -> Case:
    when, clear = random.choice([("x > 0", None), ("x > 2", "x < -1"), ("n >= 2 OR k = 'p'", None)])
    raise_for = random.choice([0, 2, 5]) if data.in_order else 0
    clear_for = random.choice([0, 3]) if data.in_order and clear else 0
    clears = clear or f"NOT ({when})"
    rows = data.sql(f"SELECT *, {when} AS raises, {clears} AS clears FROM a ORDER BY place")
    devices = groups_of(rows, ["device"])
    return Case(
        f"CREATE RULE NAME ON a WHEN {when} FOR {raise_for}s"
        + f" CLEAR WHEN {clear} FOR {clear_for}s" * bool(clear),
        [fault for rows in devices for fault in faults_of(data, rows, raise_for, clear_for)],
    )


def silence(random: Random, data: Data) -> Case:
    if not data.in_order:
        return rule(random, data)
    wait = random.choice([3, 8, 20])
    expected = []
    for rows in groups_of(data.sql("SELECT * FROM a ORDER BY place"), ["device"]):
        device = rows[0]["device"]
        times = [row["time"] for row in rows]
        for last, following in zip(times, [*times[1:], None]):
            if following > last + wait if following else is_witnessed(data, device, last + wait):
                expected.append({"device": device, "time": last + wait, "state": "raised"})
                if following:
                    expected.append({"device": device, "time": following, "state": "cleared"})
    return Case(f"CREATE RULE NAME ON a WHEN SILENT FOR {wait}s", expected)


MODELS: list[Callable[[Random, Data], Case]] = [
    *[aggregate] * 4, nested, nested, nested, resampling, joined_aggregate, selection, neighbours,
    join, join, rule, rule, silence,
]
