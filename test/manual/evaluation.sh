# A detector's boxes, and those of an older one that missed more.
yawbox nms proposals.csv -t 0.1 > kept.csv
head -n 16 kept.csv > baseline.csv
