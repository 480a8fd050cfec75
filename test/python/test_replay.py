"""The command yawbox-replay, whose files are read back by other libraries than wrote them."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rosbags")
from recordings import CAR_SPEED, HEIGHT, SPEED, Recording, nanoseconds, scan_at  # noqa: E402


def run(*words, program="yawbox-replay"):
    command = [Path(sys.executable).with_name(program), *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done


def run_without(modules, *words):
    hide = f"import sys; sys.modules.update(dict.fromkeys({modules}))"
    start = f"{hide}; from yawbox._replay import main; sys.exit(main())"
    return run("-c", start, *words, program="python")


def rows_of(done, frame):
    return [row for row in csv.DictReader(done.stdout.splitlines()) if row["frame"] == frame]


def numbers(rows, *names):
    return np.array([[float(row[name]) for name in names] for row in rows])


@pytest.fixture
def bag(tmp_path):
    return Recording().drive().write(tmp_path / "drive.mcap")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    for k in range(8):
        np.save(tmp_path / f"scans/a,{k}.npy", scan_at(k / 10))
    poses = [f"{k / 10} {SPEED * k / 10} 0 0 0 0 0 1\n" for k in range(8)]
    (tmp_path / "poses.txt").write_text("".join(poses))
    return tmp_path / "scans"


def test_a_bag_gives_velocities_over_the_ground_in_the_level_frame(bag):
    done = run(bag)
    rows = rows_of(done, "7")
    assert done.returncode == 0 and "'odom'" in done.stderr
    assert sorted(row["motion"] for row in rows) == ["moving", "still", "still"]
    ((y, top, vx, vy),) = numbers(
        [r for r in rows if r["motion"] == "moving"], "y", "top", "vx", "vy"
    )
    assert (y, top, vx, vy) == pytest.approx((4, 1.5, CAR_SPEED, 0), abs=0.3)


@pytest.mark.parametrize("options", [[], ["--rate", "10", "--mount", f"-1,0,{HEIGHT},0,0,0"]])
def test_a_folder_gives_the_table_of_track_with_no_extra(folder, options):
    options = [*options, "--poses", folder.parent / "poses.txt"] if options else []
    done = run_without(["rosbags", "mcap", "rerun"], folder, *options)
    assert done.returncode == 0 and len(rows_of(done, "a,7")) == 3
    assert done.stdout == run("track", folder, *options, program="yawbox").stdout


def cells_of(path, scan):
    """What an .rrd shows at one scan, by entity."""
    cells = {}
    for chunk in pytest.importorskip("rerun.chunk").RrdReader(path).stream():
        batch = chunk.to_record_batch()
        for row in batch.select([x for x in batch.schema.names if "time" not in x]).to_pylist():
            if row.get("scan", scan) == scan:  # the colours and the mount are for all scans
                given = {name: value for name, value in row.items() if value is not None}
                cells.setdefault(chunk.entity_path.removeprefix("/world/"), {}).update(given)
    return cells


def test_the_rrd_holds_the_table(bag, tmp_path):
    pytest.importorskip("rerun")
    moving = [
        r for r in rows_of(run(bag, "-o", tmp_path / "a.rrd"), "7") if r["motion"] == "moving"
    ]
    last = cells_of(tmp_path / "a.rrd", 7)
    boxes, arrows = last["robot/tracks/moving"], last["robot/velocities"]["Arrows3D:vectors"]
    assert np.allclose(
        boxes["Boxes3D:half_sizes"], numbers(moving, "dx", "dy", "dz") / 2, atol=1e-4
    )
    assert np.allclose(boxes["Boxes3D:centers"], numbers(moving, "x", "y", "z"), atol=1e-4)
    assert last["robot/points"]["Transform3D:translation"] == [[0, 0, HEIGHT]]
    assert boxes["Boxes3D:labels"] == [moving[0]["track"]]
    assert boxes["Boxes3D:colors"] != last["robot/tracks/still"]["Boxes3D:colors"]
    assert np.allclose(np.array(arrows)[:, :2], numbers(moving, "vx", "vy"), atol=1e-4)
    assert np.allclose(last["robot/points"]["Points3D:positions"], scan_at(0.7) * [1, -1, -1])
    assert np.allclose(last["robot"]["Transform3D:translation"], [0.7 * SPEED, 0, 0], atol=0.05)


def test_a_long_rrd_has_each_scans_own_tracks(tmp_path):
    pytest.importorskip("rerun")
    done = run(Recording().drive(53).write(tmp_path / "a.mcap"), "-o", tmp_path / "a.rrd")
    assert done.returncode == 0 and done.stderr.count("\n") == 1
    for scan in (0, 20, 49, 50, 52):
        cells = cells_of(tmp_path / "a.rrd", scan)
        for motion in ("moving", "still", "unknown"):
            rows = [row for row in rows_of(done, str(scan)) if row["motion"] == motion]
            boxes = cells[f"robot/tracks/{motion}"]
            assert boxes["Boxes3D:labels"] == [row["track"] for row in rows]
            assert np.allclose(boxes["Boxes3D:centers"], numbers(rows, "x", "y", "z"), atol=1e-4)


def test_far_poses_that_start_late_keep_their_digits_in_the_rrd(tmp_path):
    pytest.importorskip("rerun")
    bag = Recording()
    for time in np.arange(4) / 10:
        if time > 0:
            bag.tf(time, "odom", "lidar", (5e6 + SPEED * time, 0, 0))
        bag.cloud(time, scan_at(time))
    run(bag.write(tmp_path / "a.mcap"), "-o", tmp_path / "a.rrd")
    a, b = (cells_of(tmp_path / "a.rrd", k)["robot"]["Transform3D:translation"] for k in (2, 3))
    assert b[0][0] - a[0][0] == pytest.approx(SPEED / 10, abs=0.03)


def test_the_mcap_holds_the_table(bag, tmp_path):
    decoder = pytest.importorskip("mcap_ros2.decoder").DecoderFactory()
    rows = rows_of(run(bag, "-o", tmp_path / "a.mcap"), "7")
    with (tmp_path / "a.mcap").open("rb") as file:
        reader = pytest.importorskip("mcap.reader").make_reader(file, decoder_factories=[decoder])
        last = {channel.topic: message for _, channel, _, message in reader.iter_decoded_messages()}
    clear, *markers = last["/yawbox/tracks"].markers
    cubes = [marker for marker in markers if marker.type == 1]
    assert clear.action == 3 and [str(cube.id) for cube in cubes] == [row["track"] for row in rows]
    found = [(cube.pose.position.x, cube.pose.position.z, cube.scale.x) for cube in cubes]
    assert np.allclose(found, numbers(rows, "x", "z", "dx"), atol=1e-4)
    turns = [(cube.pose.orientation.z, cube.pose.orientation.w) for cube in cubes]
    halves = numbers(rows, "yaw") / 2
    assert np.allclose(turns, np.hstack([np.sin(halves), np.cos(halves)]), atol=1e-4)
    assert [cube.ns for cube in cubes] == [row["motion"] for row in rows]
    (mover,), (arrow, label) = (
        [row for row in rows if row["motion"] == "moving"],
        [marker for marker in markers if marker.type != 1],
    )
    assert (arrow.type, arrow.color.r, label.type, label.text) == (0, 1, 9, mover["track"])
    assert arrow.scale.x == pytest.approx(np.hypot(*numbers([mover], "vx", "vy")[0]), abs=1e-3)
    cloud, (pose, mount) = last["/yawbox/points"], last["/tf"].transforms
    assert np.array_equal(
        np.frombuffer(cloud.data, "<f4").reshape(-1, 3), scan_at(0.7) * [1, -1, -1]
    )
    assert cloud.header.stamp.sec * 10**9 + cloud.header.stamp.nanosec == nanoseconds(0.7)
    assert pose.child_frame_id == mount.header.frame_id == cubes[0].header.frame_id
    assert mount.child_frame_id == cloud.header.frame_id and abs(mount.transform.rotation.x) == 1
    assert pose.transform.translation.x == pytest.approx(0.7 * SPEED, abs=0.05)


def test_the_markers_are_the_bytes_that_rosbags_would_write(bag, tmp_path):
    run(bag, "-o", tmp_path / "a.mcap")
    store, kind = Recording().store, "visualization_msgs/msg/MarkerArray"
    with (tmp_path / "a.mcap").open("rb") as file:
        records = (
            pytest.importorskip("mcap.reader").make_reader(file).iter_messages("/yawbox/tracks")
        )
        written = [message.data for _, _, message in records]
    assert len(written) == 8
    assert [store.serialize_cdr(store.deserialize_cdr(x, kind), kind) for x in written] == written


def test_a_folder_of_split_ros1_bags_is_one_recording(tmp_path):
    bag = Recording(1).drive()
    whole, records = run(bag.write(tmp_path / "whole.bag")), bag.records
    (tmp_path / "split").mkdir()
    for number, bag.records in ((9, records[:10]), (10, records[10:])):
        bag.write(tmp_path / f"split/a_{number}.bag")
    done = run(tmp_path / "split")
    assert done.returncode == 0 and rows_of(done, "7") and done.stdout == whole.stdout


def test_a_bag_whose_storage_is_still_packed_is_no_folder_of_scans(tmp_path):
    (tmp_path / "metadata.yaml").write_text("rosbag2_bagfile_information:\n")
    (tmp_path / "drive_0.db3.xz").write_bytes(b"\xfd7zXZ\0")
    done = run(tmp_path)
    assert done.returncode == 1 and "names a file that is missing" in done.stderr


def test_a_truncated_bag_still_gives_its_first_scans(bag):
    whole = run(bag).stdout
    bag.write_bytes(bag.read_bytes()[: bag.stat().st_size * 2 // 3])
    done = run(bag)
    assert done.returncode == 1 and "cut short" in done.stderr
    assert rows_of(done, "1") and whole.startswith(done.stdout) and done.stdout != whole


def test_several_topics_are_listed_and_an_empty_cloud_is_left_out(tmp_path):
    bag = Recording().drive(1)
    bag.cloud(0, np.zeros((5, 3)), topic="/rear")
    bag.cloud(0.1, scan_at(0), "other", topic="/rear")
    path = bag.write(tmp_path / "a.mcap")
    done = run(path)
    assert done.returncode == 1 and not done.stdout
    assert all(word in done.stderr for word in ("--topic", "/points", "/rear"))
    done = run(path, "--topic", "/rear")
    assert done.returncode == 1 and "cloud 0" in done.stderr and len(rows_of(done, "1")) == 3


def test_livoxs_own_message_is_named(tmp_path):
    from mcap_ros2.writer import Writer

    with (tmp_path / "a.mcap").open("wb") as file, Writer(file) as writer:
        schema = writer.register_msgdef("livox_ros_driver2/msg/CustomMsg", "uint32 point_num")
        writer.write_message("/livox/lidar", schema, {"point_num": 0})
    done = run(tmp_path / "a.mcap")
    assert done.returncode == 1 and "xfer_format" in done.stderr


@pytest.mark.parametrize("module, extra", [("rosbags", "[ros]"), ("rerun", "[rerun]")])
def test_a_missing_extra_is_named(bag, module, extra):
    done = run_without([module], bag, "-o", bag.with_suffix(".rrd"))
    assert done.returncode == 1 and extra in done.stderr and done.stderr.count("\n") == 1


def test_a_failure_leaves_all_files_as_they_were(bag, folder, tmp_path):
    (tmp_path / "link.mcap").symlink_to(bag)
    (tmp_path / "old.mcap").write_text("old")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}
    assert "overwrite" in run(bag, "-o", tmp_path / "link.mcap").stderr
    assert "--rate" in run(folder, "-o", tmp_path / "old.mcap").stderr
    assert "--mount" in run(bag, "--mount", "0,0,9,0,0,0", "-o", tmp_path / "old.mcap").stderr
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before
