"""A simulated drive, and bags of it in every container."""

import numpy as np
import yawbox
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

CLOUD, TF = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"
START, SPEED, CAR_SPEED, HEIGHT = 1_700_000_000, 3.0, 8.0, 1.75
STORES = {1: get_typestore(Stores.ROS1_NOETIC), 2: get_typestore(Stores.ROS2_HUMBLE)}
STORES[1].register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))


def scan_at(time):
    """The robot drives along x past two parked cars, and another car overtakes it."""
    cars = [[10 + CAR_SPEED * time, 4], [14, -5], [-9, -5]]
    boxes = [[x - SPEED * time, y, -1, 4, 2, 1.5, 0] for x, y in cars]
    return yawbox.scan_boxes(np.float32(boxes), ground_z=-HEIGHT, beams=32, azimuth_step=0.01)[0]


class Recording:
    """Times count from START."""

    def __init__(self, version=2):
        self.version, self.store, self.records = version, STORES[version], []

    def make(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, time, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(nanoseconds(time), 10**9))
        return self.make("std_msgs/Header", *[0] * (self.version == 1), stamp, frame)

    def add(self, topic, time, message):
        write = self.store.serialize_ros1 if self.version == 1 else self.store.serialize_cdr
        kind = message.__msgtype__
        self.records.append((topic, kind, nanoseconds(time), bytes(write(message, kind))))

    def cloud(self, time, points, frame="lidar", topic="/points", stamp=None):
        fields = [self.make("sensor_msgs/PointField", x, 4 * k, 7, 1) for k, x in enumerate("xyz")]
        data = np.ascontiguousarray(points, np.float32).view(np.uint8).ravel()
        header = self.header(time if stamp is None else stamp, frame)
        layout = 1, len(points), fields, False, 12, len(data), data, True
        self.add(topic, time, self.make("sensor_msgs/PointCloud2", header, *layout))

    def tf(self, time, parent, child, place, turn=(0, 0, 0, 1), topic="/tf"):
        place = self.make("geometry_msgs/Vector3", *place)
        turn = self.make("geometry_msgs/Quaternion", *turn)
        link = self.header(time, parent), child, self.make("geometry_msgs/Transform", place, turn)
        links = [self.make("geometry_msgs/TransformStamped", *link)]
        self.add(topic, time, self.make("tf2_msgs/TFMessage", links))

    def drive(self, scans=8, body="base_footprint", lift=0.0):
        """The sensor hangs upside down, and `body` is `lift` above the floor."""
        self.tf(0, body, "lidar", (0, 0, HEIGHT - lift), (1, 0, 0, 0), "/tf_static")
        for time in np.arange(scans) / 10:
            for moment in (time - 0.03, time + 0.02):
                self.tf(moment, "/odom", "/" + body, (SPEED * moment, 0, lift))
            self.cloud(time, scan_at(time) * [1, -1, -1])
        return self

    def write(self, path, compression="NONE"):
        """A .bag or a bare .mcap, or else a folder of the kind that its name ends in."""
        if path.suffix == ".mcap":
            return self.write_mcap(path)
        if path.suffix == ".bag":
            writer = rosbag1.Writer(path)
            writer.chunk_threshold = 200_000
            if "lz4" in path.name:
                writer.set_compression(writer.CompressionFormat.LZ4)
        else:
            storage = rosbag2.StoragePlugin["MCAP" if path.name.endswith("mcap") else "SQLITE3"]
            writer = rosbag2.Writer(path, version=8, storage_plugin=storage)
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
        with writer:
            topics = {record[:2] for record in self.records}
            made = {key: writer.add_connection(*key, typestore=self.store) for key in topics}
            for topic, kind, time, data in self.records:
                writer.write(made[topic, kind], time, data)
        return path

    def write_mcap(self, path):
        with path.open("wb") as file:
            writer = McapWriter(file, chunk_size=200_000, compression=CompressionType.ZSTD)
            writer.start(f"ros{self.version}")
            channels = {}
            for topic, kind, time, data in self.records:
                if topic not in channels:
                    text = self.store.generate_msgdef(kind, ros_version=self.version)[0].encode()
                    name = kind.replace("/msg/", "/") if self.version == 1 else kind
                    schema = writer.register_schema(name, f"ros{self.version}msg", text)
                    encoding = "ros1" if self.version == 1 else "cdr"
                    channels[topic] = writer.register_channel(topic, encoding, schema)
                writer.add_message(channels[topic], time, data, time)
            writer.finish()
        return path


def nanoseconds(time):
    return START * 10**9 + round(time * 1e9)
