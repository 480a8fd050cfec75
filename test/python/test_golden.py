"""The golden cases, through the calls that a user of torch-pointcloud would write."""

from pathlib import Path

import numpy as np
import pytest
import yawbox

FILES = sorted((Path(__file__).parents[1] / "data/golden").glob("*.*.txt"))


class Case:
    def __init__(self, path, dtype):
        self.dtype = dtype
        self.blocks = {}
        words = iter(path.read_text().split())
        for name in words:
            kind = next(words)
            shape = [int(next(words)) for _ in range(int(next(words)))]
            values = np.array([next(words) for _ in range(int(np.prod(shape)))], float)
            if kind == "i":
                values = values.astype(np.int64)
            elif not name.startswith("out_"):
                values = values.astype(np.float32).astype(dtype)
            self.blocks[name] = values.reshape(shape)[()]

    def __getitem__(self, name):
        return self.blocks[name]

    def named(self, prefix):
        return {k.removeprefix(prefix): v for k, v in self.blocks.items() if k.startswith(prefix)}

    def keywords(self, **renamed):
        given = self.named("in_") | self.named("opt_")
        return {renamed.get(name, name): value for name, value in given.items()}

    def check(self, **results):
        for name, result in results.items():
            expected = self["out_" + name]
            assert np.shape(result) == expected.shape, name
            if expected.dtype == np.int64:
                assert np.array_equal(result, expected), name
            else:
                tolerance = 1e-5 if self.dtype == np.float32 else 1e-9
                np.testing.assert_allclose(result, expected, tolerance, tolerance, err_msg=name)


# The blocks whose names are not torch-pointcloud's keywords.
KEYWORDS = {
    "box3d_overlap": {"corners1": "boxes1", "corners2": "boxes2"},
    "class_to_angle": {"class": "heading_class", "residual": "heading_residual"},
    "class_to_size": {"class": "size_class", "residual": "size_residual"},
}


def run_function(case, name, **more):
    result = getattr(yawbox, name)(**case.keywords(**KEYWORDS.get(name, {})), **more)
    results = result if isinstance(result, tuple) else (result,)
    assert all(x.dtype in (case.dtype, np.int64, bool) for x in results)
    case.check(**dict(zip(case.named("out_"), results, strict=True)))


def run_nms3d(case, name):
    run_function(case, name, mode="aabb")


def run_generate_anchors(case, name):
    run_function(case, name, dtype=case.dtype)


def run_assign_anchor_targets(case, _):
    case.check(**yawbox.assign_anchor_targets(**case.keywords(), force_match="all_tied"))


def run_box_matches(case, _):
    record = yawbox.box_matches(case.named("in_pred_"), case.named("in_gt_"))
    fields = [name for name in record.keys() if name.startswith("pred_")] + ["gt_labels"]
    case.check(**{name: record[name] for name in fields})
    for kind in ("all", "r11", "r40"):
        mean = yawbox.box_average_precision([record], **case.named("opt_"), interpolation=kind)
        case.check(**{"map_" + kind: mean})


def run_box_average_precision(case, _):
    def part(name, k):
        offsets = case["in_gt_offsets" if name == "gt_labels" else "in_pred_offsets"]
        return case["in_" + name][offsets[k] : offsets[k + 1]]

    names = [name for name in case.named("in_") if not name.endswith("offsets")]
    records = [{x: part(x, k) for x in names} for k in range(len(case["in_gt_offsets"]) - 1)]
    options = case.named("opt_")
    if "threshold_classes" in options:
        table = zip(options.pop("threshold_classes"), options.pop("threshold_values"), strict=True)
        options["iou_threshold"] = dict(table)
    for kind in ("all", "r11", "r40"):
        mean = yawbox.box_average_precision(records, **options, interpolation=kind)
        each = yawbox.box_average_precision(records, **options, interpolation=kind, average="none")
        case.check(**{"map_" + kind: mean, "ap_" + kind: np.nan_to_num(each, nan=-1)})


def scene_of(case, prefix="in_"):
    blocks = case.named(prefix)
    of_boxes = ("velocity", "truncation", "occlusion", "bbox_height")
    return yawbox.Scene(
        blocks.get("pos", []),
        blocks.get("box", []),
        blocks.get("label", []),
        point_columns={x: blocks[x] for x in ("intensity", "instance", "segment") if x in blocks},
        box_columns={x: blocks[x] for x in of_boxes if x in blocks},
    )


def check_scene(case, scene):
    parts = {"pos": scene.positions, "box": scene.boxes, "label": scene.labels}
    parts |= scene.point_columns | scene.box_columns
    if "intensity" in parts:
        parts["intensity"] = parts["intensity"][:, None]
    expected = case.named("out_").keys() - {"index", "offsets", "pasted"}
    case.dtype = np.float32  # as scenes are
    case.check(**{name: parts[name] for name in expected})


def run_RelabelBoxes(case, _):
    low, high = case.named("opt_low_"), case.named("opt_high_")
    relabel = yawbox.RelabelBoxes(
        mapping=dict(case["opt_mapping"]),
        ignore_mapping=dict(case.blocks.get("opt_ignore_mapping", [])),
        ignore_fields={name: (low.get(name), high.get(name)) for name in low | high},
    )
    check_scene(case, relabel(scene_of(case)))


def run_InstanceToBox(case, _):
    check_scene(case, yawbox.InstanceToBox(**case.named("opt_"))(scene_of(case)))


def run_cut_boxes(case, _):
    objects = yawbox.cut_boxes(scene_of(case))
    case.check(offsets=np.append(0, objects.ends))
    check_scene(case, objects.contents)


def run_PasteBoxes(case, _):
    objects = yawbox.ObjectDatabase(scene_of(case, "in_obj_"), case["in_obj_offsets"][1:])
    paste = yawbox.PasteBoxes(
        objects, dict(case["opt_num_samples"]), count_existing=case["opt_count_existing"]
    )
    check_scene(case, paste(scene_of(case)))
    case.check(pasted=paste.pasted)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_golden_case(path, dtype):
    name = path.name.split(".")[0]
    globals().get("run_" + name, run_function)(Case(path, dtype), name)


def test_the_cases_are_there():
    assert len(FILES) > 100
