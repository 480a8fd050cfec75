"""torch-pointcloud on the workloads of yawbox-bench, on one thread."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch_pointcloud.ops import anchors, box3d


def uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count).uniform_(low, high)


def cars(x: Tensor, y: Tensor, yaw: Tensor) -> Tensor:
    count = len(x)
    sides = [uniform(count, 3.5, 5), uniform(count, 1.6, 2), uniform(count, 1.4, 1.8)]
    return torch.stack([x, y, torch.full([count], -1.0), *sides, yaw], dim=1)


def crowd(count: int) -> Tensor:
    x, y = 0.5 * torch.randn(2, count)
    return cars(x, y, uniform(count, -math.pi, math.pi))


def parked_cars(count: int, side: float) -> Tensor:
    x, y = side * (torch.rand(2, count) - 0.5)
    return cars(x, y, uniform(count, -math.pi, math.pi))


def street(count: int) -> Tensor:
    objects = parked_cars(count // 64, math.sqrt(150 * count / 64))
    seen = objects[torch.randperm(count) % len(objects)]
    noise = torch.randn(3, count)
    return cars(
        seen[:, 0] + 0.3 * noise[0], seen[:, 1] + 0.3 * noise[1], seen[:, 6] + 0.1 * noise[2]
    )


def workloads() -> dict[str, Callable[[], object]]:
    """By the name of the row that yawbox-bench prints for the same work."""
    torch.set_num_threads(1)
    torch.manual_seed(1)
    a, b = crowd(1024), crowd(1024)
    proposals, scores = street(4096), torch.rand(4096)
    points = (torch.rand(120_000, 3) - 0.5) * torch.tensor([139, 139, 3]) - torch.tensor(
        [0, 0, 0.5]
    )
    parked = parked_cars(128, 139)
    grid = anchors.generate_anchors(
        (0, -39.68, -3, 69.12, 39.68, 1), (216, 248), [(3.9, 1.6, 1.56)], [0, 1.57], [-1.78]
    ).reshape(-1, 7)
    truth = parked_cars(32, 64)
    truth[:, 0] += 34
    labels = torch.ones(32, dtype=torch.long)
    return {
        "BEV IoU, crowd(1024)²": lambda: box3d.boxes_iou_bev(a, b),
        "rotated NMS, street(4096) at 0.01": lambda: box3d.nms3d(
            proposals, scores, 0.01, rotated=True
        ),
        "rotated NMS, street(4096) at 0.7": lambda: box3d.nms3d(
            proposals, scores, 0.7, rotated=True
        ),
        "count points, uniform": lambda: box3d.count_points_in_boxes(points, parked),
        "assign targets, 107,136 anchors x 32 boxes": lambda: anchors.assign_anchor_targets(
            grid, truth, labels, matched_threshold=0.6, unmatched_threshold=0.45
        ),
    }
