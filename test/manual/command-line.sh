# The demo's objects standing for five frames, as the truth and as detections.
awk 'NR == 1 { print $0 ",frame,track"; next } { for (k = 0; k < 5; ++k) print $0 "," k "," NR }' \
  truth.csv > true_tracks.csv
sed '1s/track$/score/; 2,$s/[0-9]*$/0.9/' true_tracks.csv > detections.csv
for _ in 0 1 2 3 4; do echo 1 0 0 0 0 1 0 0 0 0 1 0; done > poses.txt
yawbox nms proposals.csv -t 0.1 | cut -d, -f2- > pillars.csv
cp pillars.csv voxels.csv

# A data set of one frame, and a scene with room for its cars.
mkdir -p dataset/points dataset/labels
cp scan.bin dataset/points/000000.bin
tail -n +2 truth.csv | tr , ' ' > dataset/labels/000000.txt
grep -E 'label|Pedestrian' truth.csv > pedestrians.csv

# The made-up sets of test/data, in the benchmarks' layouts.
for folder in label_2 results; do
  mkdir $folder
  awk -v folder=$folder '/^# / { close(file); file = folder "/" $2; printf "" > file; next } { print > file }' \
    "$ROOT/test/data/kitti_corner/$folder.txt"
done
tar xzf "$ROOT/test/data/nuscenes/two_scenes.tar.gz"
cp "$ROOT/test/data/waymo/ground_truth.bin" gt.bin
cp "$ROOT/test/data/waymo/predictions.bin" .
