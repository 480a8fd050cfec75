"""Times yawbox-replay against the tracking alone, and gives its peak memory.

Usage: replay.py BAG...
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yawbox

REPEATS = 2  # the best counts
OUTPUTS = "table", "rrd", "mcap"


def track(bag: str) -> float:
    tracker, seconds = None, 0.0
    for scan in yawbox.ros.read_scans(bag):
        tracker = tracker or yawbox.ScanTracker(mount=scan.mount, sensor=scan.sensor)
        start = time.process_time()
        tracker.update(scan.points, scan.time, scan.pose)
        seconds += time.process_time() - start
    return seconds


def replay(*words: str) -> tuple[float, float, int]:
    """The whole command's time, its processor time on all threads, and its megabytes."""
    start = time.perf_counter()
    command = [str(Path(sys.executable).with_name("yawbox-replay")), *words]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


# These come first, since a child's peak memory starts from its parent's.
runs = {}
with tempfile.TemporaryDirectory() as folder:
    for bag in sys.argv[1:]:
        for output in OUTPUTS:
            words = [] if output == "table" else ["-o", f"{folder}/out.{output}"]
            runs[bag, output] = min(replay(bag, *words) for _ in range(REPEATS))
for bag in sys.argv[1:]:
    alone = min(track(bag) for _ in range(REPEATS))
    print(f"{bag}: tracking alone takes {alone:.2f} s")
    for output in OUTPUTS:
        elapsed, processor, megabytes = runs[bag, output]
        ratios = (
            f"{elapsed / alone:5.2f} times (target 2), {processor / alone:.2f} in processor time"
        )
        print(f"  {output:6}{ratios}, {megabytes} MB")
