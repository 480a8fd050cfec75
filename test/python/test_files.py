"""Readers and writers, the installed command, and the manual's examples."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yawbox


def test_a_box_table_survives_a_file(cars, tmp_path):
    columns = {"label": ["Car", "=Läufer, 1", "car"], "frame": [8, 8, 9]}
    yawbox.write_box_table(yawbox.BoxTable(cars(3), [0.1, 0.2, 0.3], columns), tmp_path / "a.csv")
    table = yawbox.read_boxes(tmp_path / "a.csv")
    assert table.boxes.shape == (3, 7) and table.scores.tolist() == [0.1, 0.2, 0.3]
    assert table.columns["label"].tolist() == columns["label"]
    assert (table.columns["frame"] == 8).tolist() == [True, True, False]
    labels = yawbox.Categories.for_labels()
    assert labels.ids(table.columns["label"]).tolist() == [0, 1, 0]
    assert labels.names == columns["label"][:2]


def test_columns_are_numbers_unless_they_only_look_so(tmp_path):
    text = (
        "x,y,z,dx,dy,dz,yaw,frame,points,top\n0,0,0,4,2,1,0,000008,0,1.5\n0,0,0,4,2,1,0,000009,7,\n"
    )
    (tmp_path / "a.csv").write_text(text)
    table = yawbox.read_boxes(tmp_path / "a.csv")
    assert (table.columns["points"] == 0).tolist() == [True, False]
    assert np.array_equal(table.columns["top"], [1.5, np.nan], equal_nan=True)
    assert table.columns["frame"].tolist() == ["000008", "000009"]
    yawbox.write_box_table(table, tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text() == text


def test_a_file_is_tracked_in_one_call():
    boxes = [[10 + k, 3, 0, 4, 2, 1.5, 0] for k in range(12)]
    table = yawbox.BoxTable(boxes, columns={"frame": np.arange(12), "time_ms": 50 * np.arange(12)})
    tracks = yawbox.track_table(table, coast=0.1)
    assert tracks.columns["track"].tolist() == [0] * 12
    assert tracks.columns["vx"][-1] == pytest.approx(20, abs=0.1)
    del table.columns["time_ms"]
    with pytest.warns(UserWarning, match="`rate`"):
        assert np.isnan(yawbox.track_table(table).columns["vx"]).all()
    with pytest.raises(ValueError, match="12 entries"):
        yawbox.track_table(yawbox.BoxTable(boxes, columns={"frame": [0]}))


def test_options_say_what_a_file_cannot(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,dx,dy,dz,yaw,what\n0,0,0,4,2,1,90,Bär\n", "latin-1")
    options = {"columns": {"label": "what"}, "angles": "degrees", "encoding": "latin1"}
    table = yawbox.read_boxes(tmp_path / "a.csv", **options)
    assert (table.boxes[0, 6], table.columns["label"][0]) == (pytest.approx(np.pi / 2), "Bär")


def test_points_survive_a_file(rng, root, tmp_path):
    points = rng.uniform([-50, -50, -2, 0, 0], [50, 50, 1, 255, 31], (9, 5)).astype(np.float32)
    yawbox.write_scan(points, tmp_path / "a.pcd.bin")
    assert np.array_equal(yawbox.read_scan(tmp_path / "a.pcd.bin"), points)
    assert np.array_equal(yawbox.read_points(tmp_path / "a.pcd.bin").points, points[:, :3])
    intensity = yawbox.read_points(tmp_path / "a.pcd.bin").columns["intensity"]
    assert intensity.dtype == np.float32 and np.array_equal(intensity, points[:, 3])
    path = root / "test/data/pcd/binary_compressed.pcd"
    xs = yawbox.read_points(path).points[:, 0]
    assert np.array_equal(yawbox.read_pcd(path).fields["x"], xs, equal_nan=True)


def test_json_is_read(tmp_path):
    parts = {"position": (1, 2, 3), "scale": (4, 2, 1), "rotation": (0, 0, 0.5)}
    psr = {name: dict(zip("xyz", values, strict=True)) for name, values in parts.items()}
    (tmp_path / "a.json").write_text(json.dumps([{"obj_type": "Car", "psr": psr}]))
    assert yawbox.read_boxes(tmp_path / "a.json").boxes.tolist() == [[1, 2, 3, 4, 2, 1, 0.5]]


def test_a_kitti_frame_survives_its_files(tmp_path):
    calibration = (
        "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
        "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"
    )
    boxes = [[20, 1, -1, 4, 2, 1.5, 0.25], [90, 1, -1, 4, 2, 1.5, 0]]
    scene = yawbox.Scene([[20, 1, -1]], boxes, [0, 0], ["Car"])
    yawbox.write_kitti_frame(yawbox.KittiFrame(scene, [], calibration), tmp_path, "000008")
    frame = yawbox.read_kitti_frame(tmp_path, "000008")
    assert np.allclose(frame.scene.boxes, boxes, atol=1e-4)  # a label has four decimals
    camera = yawbox.parse_kitti_calibration(frame.calibration).lidar_to_image()
    assert yawbox.projected_ignore_mask(boxes, camera, (375, 1242)).tolist() == [False, True]
    flags = yawbox.RelabelBoxes.kitti_moderate()(frame.scene).box_columns["ignore_mask"]
    assert flags.tolist() == [False, True]
    data_set = pickle.loads(pickle.dumps(yawbox.DataSet(tmp_path)))
    assert list(data_set) == [data_set[-1]] == [frame.scene]
    table = yawbox.read_boxes(tmp_path / "label_2", calibration=tmp_path / "calib")
    assert np.allclose(table.boxes, frame.scene.boxes) and table.parts[0].frame == "000008"
    with pytest.raises(ValueError, match="calib"):
        yawbox.check_scorable(table, yawbox.read_boxes(tmp_path / "label_2"))


@pytest.mark.parametrize(
    "read", [getattr(yawbox, name) for name in yawbox.__all__ if name.startswith("read_")]
)
def test_a_missing_file_is_an_os_error(read, tmp_path):
    split = [("", True, ([], {"box": []}))] if read is yawbox.read_nuscenes_results else []
    frame = ["000008"] if read is yawbox.read_kitti_frame else []
    with pytest.raises(FileNotFoundError, match="absent"):
        read(tmp_path / "absent", *split, *frame)


def test_other_failures_of_files(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        yawbox.write_scan([[0, 0, 0, 0]], tmp_path / "absent/a.bin")
    with pytest.raises(ValueError, match="null byte"):
        yawbox.read_boxes("a\0b")
    path = Path(os.fsdecode(bytes(tmp_path) + b"/\xff.csv"))
    path.write_text("x,y,z,dx,dy,dz,yaw\n0,0,0,1,1,1,north\n")
    with pytest.raises(ValueError, match=r"\.csv.*2.*north"):
        yawbox.read_boxes(path)


def test_the_command_is_installed():
    command = shutil.which("yawbox", path=Path(sys.executable).parent)
    printed = subprocess.run([command, "--version"], check=True, capture_output=True, text=True)
    assert yawbox.__version__ in printed.stdout


def test_the_first_steps_print_what_their_comments_say(root, capsys):
    source = (root / "docs/examples/first_steps.py").read_text()
    exec(source, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", source)
