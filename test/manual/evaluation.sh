# A detector's boxes, and those of an older one that missed more.
yawbox nms proposals.csv -t 0.1 > predictions.csv
head -n 16 predictions.csv > baseline.csv
