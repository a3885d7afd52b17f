"""Adapters: binary frames and a logger's text beside scripts that do the same, and noise."""

from __future__ import annotations

import os
import random
import shlex
import struct
from pathlib import Path

from harness import ROWS, Bench, ratio, report, verdict

FRAME_ADAPTER = """<adapter name="jbox">
  <frame sync="A5 5A" endian="little">
    <length offset="2" type="u8" add="4" max="64"/>
    <checksum method="sum8" from="3" offset="-1"/>
    <field name="device" offset="3" size="6" type="text"/>
    <field name="time" offset="9" type="u32" epoch="1970-01-01"/>
    <repeat count="10"><field name="v#" offset="13" type="i16" scale="0.1" missing="-32768"/></repeat>
    <field name="input_v" offset="33" type="i16" scale="0.1" units="V"/>
    <derive name="input_kv" units="kV">input_v / 1000</derive>
  </frame>
</adapter>
"""

# It is spared the search for a sync, and the writing of records.
FRAME_SCRIPT = """
import struct, sys
data, good = open(sys.argv[1], "rb").read(), 0
for at in range(0, len(data), 36):
    _, device, time, *counts, check = struct.unpack_from("<3s6sI11hB", data, at)
    if sum(data[at + 3 : at + 35]) & 255 == check:
        values = [None if count == -32768 else count / 10 for count in counts]
        kilovolts = values[10] / 1000
        good += 1
print(good)
"""

LOG_ADAPTER = r"""<adapter name="log">
  <logger format="%Y/%m/%d %H:%M:%S "/>
  <line pattern="^DAT (?&lt;device>\w+) v=(?&lt;v>\S+) i=(?&lt;i>\S+) t=(?&lt;t>\S+)$">
    <field name="device"/><field name="v" units="V"/><field name="i" units="A"/>
    <field name="t" units="degC"/>
  </line>
  <ignore prefix="MSG "/>
</adapter>
"""

LOG_SCRIPT = r"""
BEGIN { OFS = ","; print "time,device,v,i,t" }
/^[0-9\/]+ [0-9:]+ DAT [A-Za-z0-9_]+ v=[^ ]+ i=[^ ]+ t=[^ ]+$/ {
    gsub("/", "-", $1)
    print $1 "T" $2 "Z", $4, substr($5, 3) + 0, substr($6, 3) + 0, substr($7, 3) + 0
}
"""

# It finds the supervisor's records among the chatter, checks them, and reads their numbers.
DCL_SCRIPT = r"""
import datetime, re, sys
record = re.compile(rb"(\S+ \S+) DAT SUPERV (dcl: .*) (\w+)$")
chatter = re.compile(rb"\S+ \S+ (?:MSG|DAT|ALM|ERR|WNG)(?: |$)(?!.* gf \w+ .* ld .* p1 )")
for line in open(sys.argv[1], "rb"):
    if found := record.match(line):
        if sum(found[2]) & 0xFFFF == int(found[3], 16):
            time = datetime.datetime.fromisoformat(found[1].decode().replace("/", "-"))
            words = found[2].split()
            flags = int(words.pop(3), 16)
            values = [float(word) for word in words if not word[:1].isalpha()]
            print(f"{values[0]:g}")
    elif not chatter.match(line):
        sys.exit("a line is neither a record nor chatter")
"""

SHARED = Path(os.environ.get("SN_SHARED", Path(__file__).resolve().parents[3] / "shared"))
DCL_LOG = SHARED / "seadata/ooi-dcl-syslog/20140915-am.syslog.log"
BLOCK_ROWS = 10_000


def write_repeated(path: Path, block: bytes, copies: int) -> None:
    with path.open("wb") as out:
        for _ in range(max(copies, 1)):
            out.write(block)


def frame(rng: random.Random, row: int) -> bytes:
    counts = [rng.randrange(3000, 4000) for _ in range(11)]
    body = struct.pack("<6sI11h", b"SJB%03d" % (row % 50), 1767225600 + row // 50, *counts)
    return b"\xa5\x5a" + bytes([len(body)]) + body + bytes([sum(body) & 255])


def log_line(rng: random.Random, row: int) -> bytes:
    stamp = b"2026/01/01 %02d:%02d:%02d " % (row // 3600, row // 60 % 60, row % 60)
    if row % 2:
        return stamp + b"MSG SUPERV the port answered its heartbeat in good time\n"
    readings = (row % 50, rng.uniform(370, 380), rng.uniform(2, 3), rng.uniform(20, 30))
    return stamp + b"DAT SJB%03d v=%.1f i=%.2f t=%.2f\n" % readings


def frames(bench: Bench, rng: random.Random) -> None:
    block = b"".join(frame(rng, row) for row in range(BLOCK_ROWS))
    write_repeated(bench.work / "frames.bin", block, ROWS // BLOCK_ROWS)
    (bench.work / "frames.xml").write_text(FRAME_ADAPTER)
    ours = "snadapt --strict -a ./frames.xml frames.bin"
    theirs = f"python3 -c {shlex.quote(FRAME_SCRIPT)} frames.bin"
    if int(bench.output(f"{ours} -f jsonl | wc -l")) != int(bench.output(theirs)):
        raise SystemExit("snadapt and Python find different numbers of frames")
    timings = bench.race({"snadapt": f"{ours} >/dev/null", "Python struct": theirs})
    report("Binary frames of 11 readings, with a checksum and a derived value", timings)
    speed = ratio(timings["Python struct"], timings["snadapt"])
    verdict("ahead of Python", f"{speed:.1f}x", speed > 1)


def log(bench: Bench, rng: random.Random) -> None:
    block = b"".join(log_line(rng, row) for row in range(BLOCK_ROWS))
    write_repeated(bench.work / "logger.log", block, ROWS // BLOCK_ROWS)
    (bench.work / "log.xml").write_text(LOG_ADAPTER)
    commands = {
        "snadapt": "snadapt --strict -a ./log.xml -f csv logger.log | cksum",
        "mawk": f"mawk {shlex.quote(LOG_SCRIPT)} logger.log | cksum",
    }
    if len({bench.output(command) for command in commands.values()}) != 1:
        raise SystemExit("snadapt and mawk write different CSV")
    timings = bench.race(commands)
    report("A logger's text, half of it chatter, through a regular expression to CSV", timings)
    speed = ratio(timings["mawk"], timings["snadapt"])
    verdict("ahead of mawk", f"{speed:.1f}x", speed > 1)


def dcl(bench: Bench) -> None:
    if not DCL_LOG.exists():
        print(f"\n{DCL_LOG} is absent, so only the made-up log is measured")
        return
    block = DCL_LOG.read_bytes()
    write_repeated(bench.work / "dcl.log", block, 40 * ROWS // len(block))
    ours = "snadapt --strict -a ooi-dcl-syslog dcl.log"
    theirs = f"python3 -c {shlex.quote(DCL_SCRIPT)} dcl.log"
    volts = bench.output(f"{ours} -f csv | tail -n +2 | cut -d, -f3 | cksum")
    if volts != bench.output(f"{theirs} | cksum"):
        raise SystemExit("snadapt and Python find different records in the DCL log")
    timings = bench.race({"snadapt": f"{ours} >/dev/null", "Python re": f"{theirs} >/dev/null"})
    report(f"A mooring's DCL log, repeated to {40 * ROWS // 10**6} MB", timings)
    speed = ratio(timings["Python re"], timings["snadapt"])
    verdict("ahead of Python", f"{speed:.1f}x", speed > 1)


def noise(bench: Bench, rng: random.Random) -> None:
    """Random bytes thick with false syncs, and with no line end."""
    block = b"".join(b"\xa5\x5a\x20\x7f\x7f" + rng.randbytes(11) for _ in range(BLOCK_ROWS))
    block = block.replace(b"\n", b" ").replace(b"\r", b" ")
    copies = max(ROWS // BLOCK_ROWS // 20, 1)
    write_repeated(bench.work / "noise-1", block, copies)
    write_repeated(bench.work / "noise-10", block, 10 * copies)
    for adapter in ("rdi-pd0", "nortek", "nmea0183"):
        # Nothing decodes, which is status 1.
        command = f"snadapt -a {adapter} noise-%d >/dev/null 2>&1 || [ $? = 1 ]"
        timings = bench.race({"noise": command % 1, "ten times as much": command % 10})
        report(f"Noise through {adapter}", timings)
        small, large = timings.values()
        growth = ratio(large, small)
        extra_mb = large[0].peak_mb - small[0].peak_mb
        measured = f"{growth:.1f}x the time, {extra_mb:+.1f} MB"
        verdict("linear time, flat memory", measured, growth < 13 and extra_mb < 2)


def run(bench: Bench) -> None:
    bench.work.mkdir(parents=True, exist_ok=True)
    rng = random.Random(1)
    frames(bench, rng)
    log(bench, rng)
    dcl(bench)
    noise(bench, rng)
