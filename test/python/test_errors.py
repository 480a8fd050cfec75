"""The library's errors, in Python's terms."""

import errno
import re

import numpy as np
import pytest
import yawbox

HEADER = "x,y,z,dx,dy,dz,yaw"
LIDAR_LABEL = "Car 0 0 0 0 0 50 50 1.5 1.8 4 20 8 -1 0\n"

# A file, its reader, and the keywords that the error must offer.
DOUBTS = {
    "angles='degrees'": (yawbox.read_boxes, "a.csv", f"{HEADER}\n0,0,0,4,2,1,90\n"),
    "encoding='CP1252'": (yawbox.read_boxes, "a.csv", f"{HEADER},label\n0,0,0,4,2,1,0,Bär\n"),
    "axes='lidar_bottom'": (yawbox.read_boxes, "a.txt", LIDAR_LABEL * 20),
    "columns={'x': 'east'}": (yawbox.read_boxes, "a.csv", f"east{HEADER[1:]}\n0,0,0,4,2,1,0\n"),
}


@pytest.mark.parametrize("keyword", DOUBTS)
def test_an_error_offers_a_keyword_that_settles_it(keyword, tmp_path):
    read, name, text = DOUBTS[keyword]
    (tmp_path / name).write_text(text, "latin-1")
    with pytest.raises(ValueError, match=re.escape(keyword)) as raised:
        read(tmp_path / name)
    assert " --" not in str(raised.value)
    assert len(read(tmp_path / name, **eval(f"dict({keyword})")).boxes) > 0


def test_a_scans_width_goes_by_the_readers_own_keyword(tmp_path):
    np.ones(7, np.float32).tofile(tmp_path / "a.bin")
    with pytest.raises(ValueError, match=r"[ `]width\b"):
        yawbox.read_scan(tmp_path / "a.bin")
    with pytest.raises(ValueError, match=r"[ `]scan_width\b"):
        yawbox.read_points(tmp_path / "a.bin")


def test_no_source_of_the_library_names_a_flag(root):
    flags = re.compile(r'^[^/\n]*"[^"\n]*(?<![\w-])(?<!iconv )--[a-z]', re.MULTILINE)
    sources = list((root / "lib").rglob("*.[ch]pp"))
    assert sources and [path for path in sources if flags.search(path.read_text())] == []


@pytest.mark.parametrize(
    "read",
    [
        yawbox.DataSet,
        yawbox.list_kitti_files,
        yawbox.read_boxes,
        yawbox.read_nuscenes_split,
        lambda folder: yawbox.evaluate_kitti(folder, folder),
        lambda folder: yawbox.read_kitti_frame(folder, "000008"),
    ],
)
def test_a_missing_folder_is_an_os_error(read, tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        read(tmp_path / "absent")
    assert raised.value.errno == errno.ENOENT
    assert raised.value.filename.startswith(str(tmp_path / "absent"))


def test_the_systems_code_chooses_the_class(tmp_path):
    with pytest.raises(IsADirectoryError) as raised:
        yawbox.read_waymo_objects(tmp_path)
    assert raised.value.filename == str(tmp_path)
    # A file's text cannot pass for the system's words.
    (tmp_path / "a: cannot open").write_text("Permission denied")
    with pytest.raises(ValueError):
        yawbox.read_kitti_calibration(tmp_path / "a: cannot open")
