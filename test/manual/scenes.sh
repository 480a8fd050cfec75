# A data set of two frames: the demo's street, and the same with only its pedestrians labelled.
mkdir -p dataset/points dataset/labels
cp scan.bin dataset/points/000000.bin
cp scan.bin dataset/points/000001.bin
tail -n +2 truth.csv | tr , ' ' > dataset/labels/000000.txt
grep Pedestrian dataset/labels/000000.txt > dataset/labels/000001.txt
printf '000000\n000001\n' > train.txt
