"""The command yawbox-replay: tracks a bag or a folder of scans, and writes it for a viewer."""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from . import _api, ros
from ._support import Reals

# Those of ScanTracker that take one number.
TRACKER_OPTIONS = "max_range max_height ground_tolerance reach min_points memory coast".split()
COLOURS = {"moving": (255, 120, 0), "still": (70, 150, 255), "unknown": (170, 170, 170)}
MOST_FAULTS = 10  # that are named; a wrong mount would give a line for each scan
FLOAT_RANGE = 1000  # metres from the origin within which `yawbox track` computes in float32


@dataclass
class Frame:
    scan: ros.Scan
    name: str
    drive: str = ""  # empty unless there are several
    has_clock: bool = True


class Writer(Protocol):
    def add(self, frame: Frame, tracks: _api.ScanTracks, pose: Reals | None) -> None: ...
    def close(self) -> None: ...


def note(message: object, *_: object) -> None:
    """The library mentions an option as `name`, or as name=value."""
    text = re.sub(r"^\w+: (?=`)", "", str(message))  # the name of a function
    text = re.sub(r"`(\w+)`|\b(scan_width)=", lambda m: flag(m[1] or m[2] + " "), text)
    show_progress("")
    print(f"yawbox-replay: {text}", file=sys.stderr)


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def flag(option: str) -> str:
    return "--" + option.replace("calibration", "calib").replace("_", "-")


def add_numbers(parser: argparse.ArgumentParser, option: str, form: str, meaning: str) -> None:
    least, most = form.partition("[")[0].count(",") + 1, form.count(",") + 1

    def numbers(text: str) -> list[float]:
        values = [float(word) for word in text.split(",")]
        if not least <= len(values) <= most or not np.isfinite(values).all():
            raise argparse.ArgumentTypeError(f"must be {form}, but is {text!r}")
        return values + [0.0] * (most - len(values))

    parser.add_argument(option, type=numbers, metavar=form, help=meaning)


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "yawbox-replay",
        usage="%(prog)s INPUT [-o FILE] [--show] [OPTION...] > tracks.csv",
        description="Follows the obstacles in a recording, and prints the table of yawbox track.",
    )
    add = parser.add_argument
    add(
        "input",
        type=Path,
        metavar="INPUT",
        help="a .bag, .db3 or .mcap file, a rosbag2 folder, or a folder of scans",
    )
    add(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="write an .rrd for Rerun, or an .mcap for Foxglove and RViz",
    )
    add("--show", action="store_true", help="open the result in Rerun")
    add("--topic", help="for a bag: the clouds' topic. Default: the only one")
    add("--fixed-frame", metavar="FRAME", help="for a bag: tf's frame of the poses. Default: odom")
    add("--poses", metavar="PATH", help="for scans: as for yawbox track")
    add("--rate", type=float, metavar="HZ", help="for scans: frame numbers a second")
    add("--calib", metavar="PATH", help="for scans: KITTI's calibration, for its poses")
    add("--scan-width", type=int, metavar="N", help="for scans: the floats of a .bin file's row")
    add_numbers(
        parser,
        "--mount",
        "X,Y,Z,ROLL,PITCH,YAW",
        "the points' frame above the floor. Default: by tf",
    )
    add_numbers(parser, "--sensor", "X,Y[,Z]", "where the points were seen from, in their frame")
    add_numbers(parser, "--robot", "X,Y,Z,DX,DY,DZ[,YAW]", "leave out the points in this box")
    for name in TRACKER_OPTIONS:
        kind = int if name == "min_points" else float
        add(flag(name), type=kind, metavar="N", help="as for yawbox track")
    # argparse would take -1,0,2 for an option.
    joined = re.sub(r"(--[\w-]+)\0(-[\d.]+,)", r"\1=\2", "\0".join(words))
    args = parser.parse_args(joined.split("\0") if words else [])

    try:
        args.mount = args.mount and _api._pose_matrix(args.mount)
    except ValueError:
        parser.error("--mount takes radians, but has an angle of over a turn")
    for output in args.output:
        if output.suffix not in (".rrd", ".mcap") or (output.exists() and not output.is_file()):
            parser.error(f"-o must be an .rrd or .mcap file, but is {output}")
        inputs = [Path(path) for path in (args.input, args.poses, args.calib) if path]
        places = [output, output.resolve().parent] if output.suffix == ".mcap" else [output]
        if any(a.exists() and b.exists() and a.samefile(b) for a in inputs for b in places):
            parser.error(f"-o {output} would overwrite the input, or become a part of it")
    parts = (path for mark in ("*.db3*", "*.mcap*", "*.zstd") for path in args.input.glob(mark))
    # Scans are often unpacked beside their .bag.
    is_split = {path.suffix for path in args.input.glob("*")} - {".active"} == {".bag"}
    args.is_bag = not args.input.is_dir() or any(parts) or is_split
    idle = ("poses", "rate", "calib", "scan_width") if args.is_bag else ("topic", "fixed_frame")
    for name in idle:
        if getattr(args, name) is not None:
            parser.error(f"{flag(name)} is for {'a folder of scans' if args.is_bag else 'a bag'}")
    return args


def bag_frames(args: argparse.Namespace, leave_out: Callable[[object], None]) -> Iterator[Frame]:
    show_progress("reading the topics and tf")
    given = {"mount": args.mount, "sensor": args.sensor or (0, 0, 0), "on_fault": leave_out}
    for k, scan in enumerate(ros.read_scans(args.input, args.topic, args.fixed_frame, **given)):
        if k == 0:
            frame = f"'{scan.frame}'" if scan.frame else "the clouds' frame"
            if scan.mount is not None and (scan.mount != np.eye(4)).any():
                frame = f"the level frame on the floor, {scan.mount[2, 3]:.2f} m below {frame}"
            poses = f"tf's '{scan.fixed_frame}'" if scan.fixed_frame else "the scans alone"
            note(f"tracks are in {frame}; poses are from {poses}")
        yield Frame(scan, str(scan.number))


def folder_frames(args: argparse.Namespace, leave_out: Callable[[object], None]) -> Iterator[Frame]:
    files, has_clock = _api._time_scans(
        args.input, args.poses or "", args.calib or "", args.mount, args.rate
    )
    has_drives = files[0][2] != files[-1][2]
    for k, (path, name, drive, time, pose) in enumerate(files):
        try:
            if Path(path).suffix == ".bin":  # it is float32, which spares two conversions
                points, sensor = _api.read_scan(path, args.scan_width)[:, :3], np.zeros(3)
            else:
                table = _api.read_points(path, scan_width=args.scan_width)
                points, sensor = table.points, np.asarray(table.sensor)
        except (ValueError, OSError) as error:
            leave_out(error)
            continue
        sensor = np.array(args.sensor or sensor)
        points = points.astype(
            np.float32 if abs(sensor).max() <= FLOAT_RANGE else float, copy=False
        )
        scan = ros.Scan(time, points, pose, args.mount, sensor, number=k, total=len(files))
        yield Frame(scan, name, drive if has_drives else "", has_clock)


def open_writer(path: Path) -> Writer:
    if path.suffix == ".rrd":
        from ._to_rerun import RerunWriter

        return RerunWriter(path)
    from ._to_mcap import McapWriter

    return McapWriter(path)


def track(args: argparse.Namespace, writers: list[Writer]) -> tuple[int, bool]:
    """Prints the table. Returns the number of scans in it, and whether any is missing."""
    options: dict[str, Any] = {name: getattr(args, name) for name in [*TRACKER_OPTIONS, "robot"]}
    options = {name: value for name, value in options.items() if value is not None}
    options["max_points"] = 1  # memory is taken as the scans need it
    done = faults = lost = 0
    damage = None
    last: Frame | None = None

    def leave_out(fault: object) -> None:
        nonlocal faults
        faults += 1
        if faults <= MOST_FAULTS:
            note(fault)

    frames = (bag_frames if args.is_bag else folder_frames)(args, leave_out)
    while True:
        try:
            frame = next(frames)
        except StopIteration:
            break
        except ValueError as error:  # what came before the damage is kept
            damage = error
            break
        scan = frame.scan
        if last is None:
            tracker = _api.ScanTracker(mount=scan.mount, sensor=scan.sensor, **options)
            sensor = scan.sensor
        elif frame.drive != last.drive:
            tracker.reset()
        last = frame
        try:
            if (scan.sensor != sensor).any():
                raise ValueError("its VIEWPOINT differs from the first scan's")
            tracks = tracker.update(scan.points, scan.time, scan.pose)
            _api.check_floor(tracker.floor, mount=scan.mount)
        except ValueError as error:
            leave_out(f"{args.input}: frame {frame.name}: {error}")
            continue
        _api._print_tracks(tracker, frame.name, frame.drive, frame.has_clock, done == 0)
        pose = tracker.pose
        for writer in writers:
            writer.add(frame, tracks, pose)
        done, lost = done + 1, lost + (pose is None)
        show_progress(f"scan {scan.number + 1} of {scan.total}")
    show_progress("")
    if lost:
        note(f"in {lost} of {done} scans nothing showed how the sensor moved, so all is unknown")
    if faults:
        note(f"{faults} of {done + faults} scans had to be left out")
    if damage:
        note(damage)
    return done, bool(faults or damage)


def replay(args: argparse.Namespace) -> int:
    with ExitStack() as stack:
        # Each file is made beside its place, and renamed once all are complete.
        drafts: dict[Path, Path] = {}
        suffixes = {output.resolve(): output.suffix for output in args.output}
        if args.show and ".rrd" not in suffixes.values():
            suffixes[Path(stack.enter_context(tempfile.TemporaryDirectory()), "drive.rrd")] = ".rrd"
        for output, suffix in suffixes.items():
            if not os.access(output if output.exists() else output.parent, os.W_OK):
                raise ValueError(f"{output}: cannot be written")
            folder = tempfile.TemporaryDirectory(prefix=".yawbox-", dir=output.parent)
            drafts[output] = Path(stack.enter_context(folder), "draft" + suffix)
        with ExitStack() as opened:
            writers = [opened.enter_context(closing(open_writer(path))) for path in drafts.values()]
            done, has_failed = track(args, writers)
        if done == 0:
            return 1
        for output, draft in drafts.items():
            draft.replace(output)
        if args.show:
            shown = next(output for output, suffix in suffixes.items() if suffix == ".rrd")
            viewer = [sys.executable, "-m", "rerun", "--bind", "127.0.0.1", str(shown)]
            has_failed |= subprocess.run(viewer, stdout=sys.stderr).returncode != 0
    return int(has_failed)


def main() -> int:
    args = parse(sys.argv[1:])
    np.empty(30 << 20, np.uint8)  # once it has freed this, glibc reuses each cloud's memory
    warnings.showwarning = note  # type: ignore[assignment]
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # so that no draft is left
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        return replay(args)
    except ModuleNotFoundError as error:
        extra = "rerun" if error.name == "rerun" else "ros"
        note(f'{error.name} is missing; install yawbox with its extra: pip install ".[{extra}]"')
    except OSError as error:
        note(f"{error.filename}: {error.strerror}" if error.filename else error)
    except (ValueError, RuntimeError) as error:  # Rerun raises the latter for a full disk
        note(error)
    return 1
