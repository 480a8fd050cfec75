<?xml version="1.0"?>
<package format="3">
  <name>consumer</name>
  <version>0.0.0</version>
  <description>A package that depends on yawbox</description>
  <maintainer email="maintainers@yawbox.invalid">The yawbox maintainers</maintainer>
  <license>Apache-2.0</license>
  <depend>yawbox</depend>
  <export>
    <build_type>cmake</build_type>
  </export>
</package>
