# The made-up sets of test/data, in the benchmarks' layouts.
for folder in label_2 results; do
  mkdir $folder
  awk -v folder=$folder '/^# / { close(file); file = folder "/" $2; printf "" > file; next } { print > file }' \
    "$ROOT/test/data/kitti_corner/$folder.txt"
done
ls label_2 | sed 's/\.txt$//' > val.txt
tar xzf "$ROOT/test/data/nuscenes/two_scenes.tar.gz"
cp "$ROOT/test/data/waymo/ground_truth.bin" gt.bin
cp "$ROOT/test/data/waymo/predictions.bin" .
