import numpy as np
import yawbox

boxes = np.array([[0, 0, 0, 4, 2, 1.5, 0], [1, 0, 0, 4, 2, 1.5, 0], [9, 3, 0, 4, 2, 1.5, 0.3]])
print(yawbox.boxes_iou_bev(boxes[:1], boxes))  # [[1.  0.6 0. ]]
print(yawbox.nms3d(boxes, [0.8, 0.9, 0.7], 0.5))  # [1 2]
