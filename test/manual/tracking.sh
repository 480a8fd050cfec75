# The sensor drives at 10 m/s, behind a car at 15 m/s and towards a parked van.
python3 - <<'PYTHON'
with open("detections.csv", "w") as boxes, open("poses.txt", "w") as poses:
    print("frame,x,y,z,dx,dy,dz,yaw,score,label", file=boxes)
    for k in range(10):
        print(f"{k},{20 + k / 2},0,-1,4.5,1.8,1.5,0,0.9,Car", file=boxes)
        print(f"{k},{30 - k},-6,-0.7,5.3,2,2.1,0,0.9,Van", file=boxes)
        print(f"1 0 0 {k} 0 1 0 0 0 0 1 0", file=poses)
PYTHON
