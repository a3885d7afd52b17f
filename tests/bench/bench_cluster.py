"""snnode: moves and failures on three servers, and a heavy spec on one node and on two."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Any

from harness import ROUNDS, ROWS, Bench, verdict

PAUSE_TARGET_S = 1.0
RECOVERY_TARGET_S = 45.0
SPEEDUP_TARGET = 1.5
HEAVY_CPU_S = 10.0
PATIENCE_S = 120.0

LIVE_SPEC = """
CREATE VIEW smooth AS SELECT median(input_v) AS v FROM csv [ROWS 300] GROUP BY device;
CREATE STREAM overall AS SELECT avg(v) AS v, last(device) AS last FROM smooth [TUMBLE 1m];
CREATE STREAM hourly AS SELECT avg(temp1) AS t, quantile(temp2, 0.9) AS high
    FROM csv [RANGE 1h SLIDE 1m] GROUP BY device;
CREATE RULE leak ON csv WHEN leak > 0;
"""
HEAVY_SPEC = """
CREATE VIEW smooth AS
    SELECT median(input_v) + median(input_i) + median(output_v) + median(output_i) AS power,
           median(temp1) + median(temp2) + median(temp3) + median(temp4) AS heat
    FROM csv [ROWS 300] GROUP BY device;
SELECT avg(power) AS power, max(heat) AS heat FROM smooth [TUMBLE 10m] GROUP BY device;
"""

Record = dict[str, Any]


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def wait_until(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not holds():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.5)


class Cluster:
    """Servers and nodes on loopback, from the stream `in` to `out`."""

    def __init__(self, bench: Bench, servers: int) -> None:
        self.bench = bench
        self.folder = bench.work / "cluster"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.ports = free_ports(2 * servers)
        self.servers = servers
        self.url = ",".join(f"nats://127.0.0.1:{port}" for port in self.ports[:servers])
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)

    def start(self, name: str, command: str) -> None:
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=self.bench.work,
                env={**os.environ, "PATH": f"{self.bench.path}:/usr/sbin"},
                stderr=log,
                process_group=0,
            )

    def start_server(self, index: int) -> None:
        command = (
            f"nats-server -a 127.0.0.1 -p {self.ports[index]} -n server{index} "
            f"-js -sd cluster/server{index}"
        )
        if self.servers > 1:
            routes = [f"nats://127.0.0.1:{port}" for port in self.ports[self.servers :]]
            command += f" --cluster_name bench --cluster {routes[index]}"
            command += f" --routes {','.join(routes)}"
        self.start(f"server{index}", command)

    def start_node(self, name: str, options: str = "", pin: str = "") -> None:
        self.start(name, f"{pin} snnode --server {self.url} --name {name} {options} in out")

    def send(self, name: str, number: signal.Signals) -> None:
        os.killpg(self.processes[name].pid, number)

    def kill(self, name: str) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.send(name, signal.SIGKILL)
        self.processes.pop(name).wait()

    def shown(self, stream: str) -> list[Record]:
        lines = self.bench.output(
            f"snbus top --server {self.url} --once --timeout 2s -s {stream} -f jsonl"
            " 2>/dev/null || :"
        )
        return [json.loads(line) for line in lines.splitlines()]

    def nodes(self) -> list[str]:
        return [node["device"] for node in self.shown("nodes")]

    def manager(self) -> str:
        return next(str(node["device"]) for node in self.shown("nodes") if node["manager"])

    def worker(self) -> str:
        """A node other than the manager that runs operators; or "" if there is none."""
        busy = [n["device"] for n in self.shown("nodes") if n["operators"] and not n["manager"]]
        return str(busy[0]) if busy else ""

    def wait_until_level(self) -> None:
        """Until results come again, and the input that waited meanwhile has been taken."""
        written = max((status["written"] for status in self.shown("cluster")), default=0)
        wait_until(
            "the cluster has caught up",
            lambda: any(
                status["written"] > written and status["lag"] is not None and status["lag"] < 1
                for status in self.shown("cluster")
            ),
        )

    def check_results(self, expected: str) -> None:
        """Every record of each stream, in order. How streams interleave depends on batching."""
        by_stream = "LC_ALL=C sort -s -t, -k1,1"
        self.bench.output(
            f"snbus sub --server {self.url} -f jsonl out | {by_stream}"
            f" | cmp - <({by_stream} {expected}) >&2"
        )


@contextlib.contextmanager
def cluster_of(bench: Bench, servers: int) -> Iterator[Cluster]:
    cluster = Cluster(bench, servers)
    try:
        for index in range(servers):
            cluster.start_server(index)
        yield cluster
    finally:
        for name in list(cluster.processes):
            cluster.kill(name)


def lose_node(cluster: Cluster, name: str, number: signal.Signals, options: str) -> float:
    """The seconds until the others have caught up. The node is then brought back."""
    start = time.monotonic()
    cluster.send(name, number)
    wait_until(f"{name} is given up", lambda: name not in (cluster.nodes() or [name]))
    cluster.wait_until_level()
    seconds = time.monotonic() - start
    if number == signal.SIGSTOP:
        cluster.send(name, signal.SIGCONT)
    else:
        cluster.kill(name)
        cluster.start_node(name, options)
    wait_until(f"{name} is back", lambda: name in cluster.nodes())
    return seconds


def lose_server(cluster: Cluster, index: int) -> float:
    start = time.monotonic()
    cluster.kill(f"server{index}")
    cluster.wait_until_level()
    return time.monotonic() - start


def moves_and_failures(bench: Bench) -> None:
    options = "-q cluster-live.sql --cpu 0.04"
    (bench.work / "cluster-live.sql").write_text(LIVE_SPEC)
    with cluster_of(bench, 3) as cluster:
        cluster.start_node("a", options)
        wait_until("there is a manager", cluster.nodes)
        cluster.start(
            "player",
            "(echo $BASHPID > cluster/player.pid;"
            " exec snplay --by-time --speed 100 --loop cluster.sn)"
            f" | tee cluster/played.sn | snbus pub --server {cluster.url} in",
        )
        wait_until("the windows hold state", lambda: cluster.shown("cluster")[0]["taken"] > 30_000)
        cluster.start_node("b", options)
        cluster.start_node("c", options)
        wait_until("work has moved", lambda: any(m["pause"] for m in cluster.shown("moves")))
        pauses = [move["pause"] for move in cluster.shown("moves") if move["pause"]]
        recoveries = {}
        for what, victim, number in (
            ("a node is killed", cluster.worker, signal.SIGKILL),
            ("the manager is killed", cluster.manager, signal.SIGKILL),
            ("a node is frozen", cluster.worker, signal.SIGSTOP),
            ("the manager is frozen", cluster.manager, signal.SIGSTOP),
        ):
            wait_until("there is a victim", victim)
            recoveries[what] = lose_node(cluster, victim(), number, options)
        server_s = lose_server(cluster, 0)
        os.kill(int((cluster.folder / "player.pid").read_text()), signal.SIGTERM)
        cluster.processes["player"].wait()
        bench.output("snquery -q cluster-live.sql -f jsonl cluster/played.sn > cluster/expected")
        cluster.check_results("cluster/expected")

    print("\nThree servers and three nodes, at 5,000 records a second; seconds until caught up")
    for what, seconds in {**recoveries, "a server is killed": server_s}.items():
        print(f"  {what:24}{seconds:8.1f}")
    print("  the output equals snquery's")
    verdict("a move pauses under 1 s", f"{max(pauses):.3f} s", max(pauses) < PAUSE_TARGET_S)
    worst_s = max(recoveries.values())
    verdict("recovery from a dead node under 45 s", f"{worst_s:.1f} s", worst_s < RECOVERY_TARGET_S)


def time_nodes(bench: Bench, cores: list[int]) -> float:
    """From the first record published to the last result read, with a node on each core."""
    with cluster_of(bench, 1) as cluster:
        for core in cores:
            cluster.start_node(f"core{core}", "-q cluster-heavy.sql", f"taskset -c {core}")
        wait_until("all nodes have joined", lambda: len(cluster.nodes()) == len(cores))
        start = time.monotonic()
        cluster.start("publisher", f"snbus pub --server {cluster.url} in cluster-heavy.sn")
        cluster.check_results("cluster-heavy.jsonl")
        return time.monotonic() - start


def speedup(bench: Bench) -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        print("\nskipped the heavy spec: it needs two cores")
        return
    (bench.work / "cluster-heavy.sql").write_text(HEAVY_SPEC)
    sample_rows = 100_000
    rows_of = f"head -n {{}} {bench.telemetry().name} | snadapt -a csv > cluster-heavy.sn".format
    query = "snquery -q cluster-heavy.sql -f jsonl cluster-heavy.sn > cluster-heavy.jsonl"
    bench.output(rows_of(sample_rows + 1))
    rows = min(ROWS, round(1.3 * HEAVY_CPU_S * sample_rows / bench.time(query).cpu_s))
    bench.output(rows_of(rows + 1))
    alone = bench.time(query)
    count = min(ROUNDS, 3)
    rounds = [(time_nodes(bench, cores[:1]), time_nodes(bench, cores)) for _ in range(count)]
    times = statistics.median(one / two for one, two in rounds)

    print(f"\nEight moving medians by device over {rows:,} records; wall seconds")
    print(f"  {'snquery':24}{alone.wall_s:8.2f}")
    print(f"  {'one node':24}{statistics.median(one for one, _ in rounds):8.2f}")
    print(f"  {'two nodes':24}{statistics.median(two for _, two in rounds):8.2f}")
    verdict(
        "two nodes 1.5 times as fast as one, on 10 CPU seconds or more",
        f"{times:.2f} times, on {alone.cpu_s:.1f}",
        times >= SPEEDUP_TARGET and alone.cpu_s >= HEAVY_CPU_S,
    )


def run(bench: Bench) -> None:
    if not shutil.which("nats-server", path=f"{bench.path}:/usr/sbin") or not bench.has("snnode"):
        print("\nskipped the cluster: it needs snnode and nats-server")
        return
    bench.output(f"head -n 500001 {bench.telemetry().name} | snadapt -a csv > cluster.sn")
    moves_and_failures(bench)
    speedup(bench)
