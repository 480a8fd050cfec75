"""yawbox.ros: clouds, containers, tf and damaged bags."""

import lzma
import shutil
import sqlite3
import warnings
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import yawbox
from yawbox.ros import points_of, read_scans

pytest.importorskip("rosbags")
from recordings import HEIGHT, SPEED, START, Recording, scan_at  # noqa: E402

CONTAINERS = [(1, "a.bag"), (1, "lz4.bag"), (1, "a.mcap"), (2, "a.mcap"), (2, "db3"), (2, "mcap")]
FEW = np.float32([[1, 2, 3], [4, 5, 6]])


def organised_cloud(**changes):
    """Big-endian doubles in the order z, y, x, with padding after each point and each row."""
    data = np.zeros((2, 9), ">f8")
    data[:, [2, 1, 0, 6, 5, 4]] = [[1, 2, 3, 0, 0, 0], [np.nan, 1, 1, 4, 5, 6]]
    fields = [SimpleNamespace(name=x, offset=8 * k, datatype=8) for k, x in enumerate("zyx__")]
    layout = dict(height=2, width=2, point_step=32, row_step=72, is_bigendian=True, fields=fields)
    return SimpleNamespace(**layout | {"data": data.tobytes()} | changes)


def test_a_cloud_gives_its_measured_points():
    assert points_of(organised_cloud()).tolist() == FEW.tolist()
    assert points_of(organised_cloud(width=0, data=b"")).shape == (0, 3)


@pytest.mark.parametrize(
    "change", [{"fields": []}, {"height": 3}, {"point_step": 0}, {"data": b""}]
)
def test_a_malformed_cloud_is_refused(change):
    with pytest.raises(ValueError, match="the cloud"):
        points_of(organised_cloud(**change))


@pytest.mark.parametrize("version, name", CONTAINERS)
def test_each_container_gives_times_points_poses_and_the_mount(version, name, tmp_path):
    scans = list(read_scans(Recording(version).drive(3).write(tmp_path / name)))
    assert [scan.time for scan in scans] == [START, START + 0.1, START + 0.2]
    level = yawbox.transform_points(scans[2].points, scans[2].mount)
    assert np.allclose(level, scan_at(0.2) + [0, 0, HEIGHT], atol=1e-5)
    assert np.allclose(scans[2].pose, yawbox.level_pose(0.2 * SPEED, 0, 0, 0), atol=1e-5)


def test_a_split_recording_needs_no_metadata_but_may_not_lack_a_file(tmp_path):
    (tmp_path / "split").mkdir()
    for number in (9, 10):
        part = Recording()
        part.cloud(number, FEW)
        folder = part.write(tmp_path / f"part_{number}")
        next(folder.glob("*.db3")).rename(tmp_path / f"split/a_{number}.db3")
    assert [scan.time - START for scan in read_scans(tmp_path / "split")] == [9, 10]
    (folder / "metadata.yaml").rename(tmp_path / "split/metadata.yaml")
    with pytest.raises(ValueError, match="metadata.yaml"):
        list(read_scans(tmp_path / "split"))


@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
def test_a_compressed_recording_needs_its_folder(mode, tmp_path):
    path = Recording().drive(2).write(tmp_path / "a", mode)
    assert len(list(read_scans(path))) == 2
    with pytest.raises(ValueError, match="is compressed"):
        list(read_scans(next(path.glob("*.db3*"))))


def test_the_log_of_a_recorder_that_died_is_read(tmp_path):
    file = Recording().drive(1).write(tmp_path / "a") / "a.db3"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        columns = "topic_id, timestamp, data"
        database.execute(f"INSERT INTO messages ({columns}) SELECT {columns} FROM messages")
        for name in ("a.db3", "a.db3-wal"):
            shutil.copy(file.with_name(name), tmp_path)
    with pytest.warns(UserWarning, match="repeat"):
        assert len(list(read_scans(tmp_path / "a.db3"))) == 2


def test_base_link_is_on_the_floor_only_if_the_scan_shows_it(tmp_path):
    low, *_ = read_scans(Recording().drive(1, "base_link").write(tmp_path / "low.mcap"))
    assert low.mount[2, 3] == HEIGHT
    high, *_ = read_scans(Recording().drive(1, "base_link", 0.3).write(tmp_path / "high.mcap"))
    assert high.mount is None and high.frame == "base_link"
    assert np.allclose(high.sensor, [0, 0, HEIGHT - 0.3])
    assert np.allclose(high.points, scan_at(0) + high.sensor, atol=1e-5)


def test_a_given_mount_overrides_tf(tmp_path):
    bag = Recording().drive(1).write(tmp_path / "a.mcap")
    (scan,) = read_scans(bag, mount=(1, 0, HEIGHT, np.pi, 0, 0))
    assert np.allclose(scan.pose, yawbox.level_pose(-1, 0, 0, 0), atol=1e-5)


def test_poses_are_interpolated_in_odom_and_never_invented(tmp_path):
    bag = Recording()
    for time, x, yaw in [(1, 0, 3.0), (2, 4, -3.0), (9, 5, 0.0)]:
        bag.tf(time, "map", "odom", (100 * time, 0, 0))
        bag.tf(time, "odom", "lidar", (x, 0, 0), (0, 0, np.sin(yaw / 2), np.cos(yaw / 2)))
    for time in (0.5, 1.5, 5, 10):
        bag.cloud(time, FEW)
    path = bag.write(tmp_path / "a.mcap")
    with pytest.warns(UserWarning, match="3 of 4 clouds have no upright pose in 'odom'"):
        before, within, in_gap, after = (scan.pose for scan in read_scans(path))
    assert before is in_gap is after is None
    assert np.allclose(within, yawbox.level_pose(2, 0, 0, np.pi))
    with pytest.warns(UserWarning, match="'map'"):
        assert list(read_scans(path, fixed_frame="/map"))[1].pose[0, 3] == pytest.approx(152)
    with pytest.raises(ValueError, match="lidar.*odom.*map"):
        list(read_scans(path, fixed_frame="earth"))


def test_a_transform_that_never_changes_does_not_say_that_the_robot_stands(tmp_path):
    bag = Recording()
    for time in (0, 1):
        bag.tf(time, "map", "lidar", (0, 0, 1))
        bag.tf(time, "lidar", "map", (0, 0, 0), (0, 0, 0, 0))
    bag.cloud(0.5, FEW)
    path = bag.write(tmp_path / "a.mcap")
    assert next(read_scans(path)).pose is None
    assert next(read_scans(path, fixed_frame="map")).pose[2, 3] == 1


def test_a_sensor_on_a_pole_does_not_ride_with_a_robot(tmp_path):
    bag = Recording().drive(2)
    bag.tf(0, "odom", "pole", (5, 5, 3), topic="/tf_static")
    bag.cloud(0.1, FEW, "pole", "/pole")
    (scan,) = read_scans(bag.write(tmp_path / "a.mcap"), "/pole")
    assert (scan.frame, scan.pose, scan.mount) == ("pole", None, None)


def test_clouds_in_odom_are_brought_to_the_robot(tmp_path):
    bag = Recording()
    for time in (0, 1):
        bag.tf(time, "odom", "base_link", (50 + time, 0, 0))
        bag.cloud(time, FEW + [50 + time, 0, 0], "odom")
    path = bag.write(tmp_path / "a.mcap")
    with pytest.warns(UserWarning, match="seen from 'base_link'"):
        scans = list(read_scans(path))
    for scan in scans:
        assert scan.points.tolist() == FEW.tolist() and not scan.sensor.any()
        assert scan.pose[0, 3] == 50 + scan.time - START
    assert [scan.sensor.tolist() for scan in read_scans(path, sensor=(1, 0, 2))] == [[1, 0, 2]] * 2


def test_clouds_that_slam_registered_are_brought_to_its_body(tmp_path):
    bag = Recording()
    for time in (0, 1):
        bag.tf(time, "camera_init", "body", (50 * time, 0, 0))
    bag.cloud(1, FEW + [50, 0, 0], "camera_init")
    (scan,) = read_scans(bag.write(tmp_path / "a.mcap"))
    assert (scan.frame, scan.points.tolist(), scan.pose[0, 3]) == ("body", FEW.tolist(), 50)


@pytest.mark.parametrize("frame, x", [("base_link", 0), ("odom", 500)])
def test_clouds_of_a_base_link_on_the_floor_have_a_mount(frame, x, tmp_path):
    bag = Recording()
    bag.tf(0, "odom", "base_link", (x, 0, -x))
    bag.cloud(0, scan_at(0) + [x, 0, HEIGHT - x], frame)
    path = bag.write(tmp_path / "a.mcap")
    with pytest.warns(UserWarning, match="give `sensor`"):
        assert np.array_equal(next(read_scans(path)).mount, np.eye(4))


@pytest.mark.parametrize("body", ["base_link", "r1/base_link", "r1_base_link", "chassis"])
def test_a_parts_own_base_link_is_not_the_robots(body, tmp_path):
    bag = Recording()
    bag.tf(0, body, "velodyne_base_link", (0, 0, HEIGHT), (0, 0, 1, 0), "/tf_static")
    bag.tf(0, "velodyne_base_link", "lidar", (0, 0, 0), topic="/tf_static")
    for time in (0, 1):
        bag.tf(time, "map", "odom_combined", (100 * time, 0, 0))
        bag.tf(time, "odom_combined", body, (time, 0, 0))
    bag.cloud(1, scan_at(0) * [-1, -1, 1])
    (scan,) = read_scans(bag.write(tmp_path / "a.mcap"))
    assert np.allclose(scan.mount, yawbox.level_pose(0, 0, HEIGHT, np.pi))
    assert scan.fixed_frame == "odom_combined"
    assert np.allclose(scan.pose, yawbox.level_pose(1, 0, 0, 0))


def test_a_stamp_of_zero_falls_back_on_the_record_time(tmp_path):
    bag = Recording()
    bag.cloud(7, FEW, stamp=-START)
    with pytest.warns(UserWarning, match="record time"):
        assert [scan.time for scan in read_scans(bag.write(tmp_path / "a.mcap"))] == [START + 7]


@pytest.mark.parametrize("version, name", CONTAINERS)
def test_a_damaged_bag_gives_its_first_scans_and_then_a_value_error(version, name, tmp_path):
    path = Recording(version).drive(6).write(tmp_path / name)
    whole = list(read_scans(path))
    file = max(path.iterdir(), key=lambda file: file.stat().st_size) if path.is_dir() else path
    data, counts = file.read_bytes(), []
    warnings.simplefilter("ignore")
    for size in [*range(0, len(data), len(data) // 12), len(data) - 5000]:
        file.write_bytes(data[:size])
        scans = []
        with pytest.raises(ValueError, match=": is (no ROS 1 bag|cut short)"):
            scans.extend(read_scans(path))
        assert all(np.array_equal(a.points, b.points) for a, b in zip(scans, whole, strict=False))
        counts.append(len(scans))
    assert counts[0] == 0 and counts[-1] >= 3


def test_bags_that_others_recorded(root, tmp_path):
    folder = root.parent / "shared/data/bags"
    if not folder.is_dir():
        pytest.skip("needs the real bags")

    def unpacked(name):
        path = tmp_path / name.rpartition("/")[2]
        path.write_bytes(lzma.decompress((folder / f"{name}.xz").read_bytes()))
        return path

    road = list(read_scans(unpacked("luminar_road.bag")))
    assert [len(scan.points) for scan in road] == [35707, 36055, 36267, 36457, 36336]
    assert road[0].time == pytest.approx(1583971570.0152996, abs=1e-6) and road[0].pose is None
    planar = read_scans(unpacked("sick_three_topics.bag"), "cloud")
    assert sum(len(scan.points) for scan in planar) == 48149 - 2345
    with pytest.raises(ValueError, match="raw packets"):
        next(read_scans(unpacked("humble_packets/1713492677464078412_0.db3")))
