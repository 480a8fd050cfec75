"""One cycle of a sampling planner. Usage: sampling_planner.py [PICTURE], which needs Matplotlib."""

import sys

import numpy as np
import yawbox

# Candidates: over 4 s, keep a speed of 2 to 12 m/s and glide up to 4 m to either side.
times = np.linspace(0, 4, 21)
speed, shift = (
    x.reshape(-1, 1) for x in np.meshgrid(np.linspace(2, 12, 11), np.linspace(-4, 4, 17))
)
phase = np.pi * times / times[-1]
paths = np.tile([0, 0, 0.75, 4.5, 1.8, 1.5, 0], (len(speed), len(times), 1))
paths[..., 0] = speed * times
paths[..., 1] = shift * (1 - np.cos(phase)) / 2
paths[..., 6] = np.arctan2(shift * np.sin(phase) * np.pi / 2 / times[-1], speed)

obstacles = np.array(  # x, y, z, dx, dy, dz, yaw, vx, vy
    [
        [27, -1.5, 1.25, 6, 2.2, 2.5, 0, 0, 0],  # a parked van
        [75, 3.5, 0.75, 4.5, 1.8, 1.5, np.pi, -7, 0],  # an oncoming car
        [18, -8, 0.9, 0.6, 0.6, 1.8, np.pi / 2, 0, 1.4],  # a person who crosses
        [10, 0, 5, 1, 14, 1, 0, 0, 0],  # a gantry overhead
    ]
)

checks = yawbox.check_paths(paths, obstacles, times, margin=0.2)
clear = np.isinf(checks.time)
merit = speed[:, 0] - 0.2 * abs(shift[:, 0]) + 3 * np.minimum(checks.clearance, 1)
best = np.argmax(np.where(clear, merit, -np.inf))
print(f"{clear.sum()} of {len(paths)} paths are clear")
print(f"best: {speed[best, 0]} m/s, {shift[best, 0]} m aside, {checks.clearance[best]:.2f} m clear")

if len(sys.argv) > 1:
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(11, 3))
    for rows, colour, label in [(~clear, "salmon", "collides"), (clear, "seagreen", "clear")]:
        lines = np.pad(paths[rows, ::2, :2], [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
        axes.plot(*lines.reshape(-1, 2).T, color=colour, linewidth=0.4, label=label)
    for corners in yawbox.box_corners(paths[best, ::5]):
        outline = axes.fill(*corners[:4, :2].T, fill=False, color="navy", zorder=3)
    outline[0].set_label("the best, each second")
    for box, corners in zip(obstacles, yawbox.box_corners(obstacles), strict=True):
        axes.fill(*corners[:4, :2].T, color="black", alpha=0.15 if box[2] > 3 else 0.7, zorder=3)
        axes.annotate("", box[:2] + box[7:] * times[-1], box[:2], arrowprops={"arrowstyle": "->"})
    axes.set(aspect="equal", xlabel="metres; arrows show 4 s of motion")
    axes.legend(loc="lower right", ncols=3, frameon=False)
    figure.savefig(sys.argv[1], bbox_inches="tight", metadata={"Date": None})
