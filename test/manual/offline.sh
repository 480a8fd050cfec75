# Three seconds in which the demo's objects drive on, as a standing sensor's two detectors see them.
python3 - <<'END'
import csv, math, random

rng = random.Random(0)
objects = list(csv.reader(open("truth.csv")))[1:]
head = "frame,label,x,y,z,dx,dy,dz,yaw"
truth, pillars, voxels = [head + ",track"], [head + ",score"], [head + ",score"]
for frame in range(30):
    for track, (*numbers, label) in enumerate(objects):
        x, y, *rest = map(float, numbers)
        if abs(y) < 4:
            x += math.copysign(0.5, -y) * frame
        tail = ",".join(numbers[2:])
        truth.append(f"{frame},{label},{x:.3f},{y:.3f},{tail},{track}")
        for rows in pillars, voxels:
            if rng.random() < 0.85:
                seen = f"{x + rng.uniform(-0.15, 0.15):.3f},{y + rng.uniform(-0.15, 0.15):.3f}"
                rows.append(f"{frame},{label},{seen},{tail},{rng.uniform(0.5, 0.95):.2f}")
for name, rows in ("true_tracks", truth), ("pillars", pillars), ("voxels", voxels):
    open(name + ".csv", "w").write("\n".join(rows) + "\n")
open("poses.txt", "w").write("1 0 0 0 0 1 0 0 0 0 1 0\n" * 30)
END
cp pillars.csv detections.csv
