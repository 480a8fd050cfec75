<?xml version="1.0"?>
<package format="3">
  <name>yawbox</name>
  <version>0.3.0</version>
  <description>Upright 3D box geometry for robots: IoU, NMS, boxes from LiDAR, tracking and evaluation</description>
  <maintainer email="maintainers@yawbox.invalid">The yawbox maintainers</maintainer>
  <license file="LICENSE">Apache-2.0</license>

  <buildtool_depend>meson</buildtool_depend>
  <buildtool_depend>pkg-config</buildtool_depend>
  <build_depend>cli11</build_depend>
  <build_depend>eigen</build_depend>
  <build_depend>rapidjson-dev</build_depend>
  <build_export_depend>eigen</build_export_depend>

  <export>
    <build_type>meson</build_type>
  </export>
</package>
