"""The messages of a bag in any container, up to the place where it is damaged."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import apsw
from mcap.reader import NonSeekingReader
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype
from rosbags.typesys.store import Typestore

TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
SUFFIXES = ".db3", ".mcap", ".bag", ".active"
ROS1_MAGIC, ZSTD_MAGIC = b"#ROSBAG V2.0\n", b"\x28\xb5\x2f\xfd"
COMPRESSED = "is compressed, and can be read only from its whole folder, with metadata.yaml"


class Topic(NamedTuple):
    name: str
    type: str
    encoding: str  # "ros1" or "cdr", if it is one of ROS's

    @property
    def holds_clouds(self) -> bool:
        return self.type == "sensor_msgs/msg/PointCloud2"

    @property
    def holds_tf(self) -> bool:
        return self.type in TRANSFORMS and self.name.rpartition("/")[2] in ("tf", "tf_static")

    def decode(self, data: bytes) -> Any:  # noqa: ANN401
        store = typestore(self.encoding)
        read = store.deserialize_cdr if self.encoding == "cdr" else store.deserialize_ros1
        try:
            return read(data, self.type)
        except Exception:  # see `Bag`
            fault = COMPRESSED if data[:4] == ZSTD_MAGIC else "is damaged"
            raise ValueError(f"a message of {self.name} {fault}") from None


# With the record time in nanoseconds.
Record = tuple[Topic, int, bytes]


@cache
def typestore(encoding: str) -> Typestore:
    """Clouds and tf are the same in all releases, so a bag's own definitions are not needed."""
    if encoding == "cdr":
        return get_typestore(Stores.ROS2_HUMBLE)
    store = get_typestore(Stores.ROS1_NOETIC)
    for name in TRANSFORMS:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
    return store


def _walk_ros1(file: BinaryIO, end: int, topics: dict[int, Topic]) -> Iterator[Record]:
    while file.tell() < end:
        header, size = Header.read(file), read_uint32(file)
        kind = header.get_uint8("op")
        if kind == RecordType.CHUNK and header["compression"] == b"none":
            continue  # its records follow, even if it was never closed
        data = read_bytes(file, size)
        if kind == RecordType.CHUNK:
            data = decompressors[header.get_string("compression")](data)
            yield from _walk_ros1(io.BytesIO(data), len(data), topics)
        elif kind == RecordType.CONNECTION:
            fields = Header.read(io.BytesIO(size.to_bytes(4, "little") + data))
            name = normalize_msgtype(fields.get_string("type"))
            topics[header.get_uint32("conn")] = Topic(header.get_string("topic"), name, "ros1")
        elif kind == RecordType.MSGDATA:
            yield topics[header.get_uint32("conn")], header.get_time("time"), data


def _walk_sqlite(path: Path) -> Iterator[Record]:
    query = """SELECT name, type, serialization_format, timestamp, data
               FROM messages CROSS JOIN topics ON topic_id = topics.id ORDER BY messages.id"""
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or a short file is refused outright
        for name, kind, encoding, time, data in database.execute(query):
            yield Topic(name, kind, encoding), time, data
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as database:
        database.execute("SELECT count(*) FROM topics")  # raises if it is short


def _walk(path: Path) -> Iterator[Record]:
    """All messages in the file's order, without its index. Raises where it is damaged."""
    with path.open("rb") as file:
        magic = file.read(len(ROS1_MAGIC))
        if magic == ROS1_MAGIC:
            yield from _walk_ros1(file, path.stat().st_size, {})
            raise EOFError  # it would have opened by its index
        if magic.startswith(b"SQLite"):
            yield from _walk_sqlite(path)
            return
        file.seek(0)
        reader = NonSeekingReader(file, validate_crcs=True)
        for schema, channel, message in reader.iter_messages(log_time_order=False):
            kind, encoding = schema.name if schema else "", channel.message_encoding
            kind = normalize_msgtype(kind) if encoding == "ros1" else kind
            yield Topic(channel.topic, kind, encoding), message.log_time, message.data


def parts_of(folder: Path) -> list[Path]:
    """The files of a split recording, with _10 after _9."""
    parts = [path for path in folder.iterdir() if path.suffix in SUFFIXES]
    return sorted(parts, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), path.name))


def _topic_of(connection: Connection) -> Topic:
    encoding = getattr(connection.ext, "serialization_format", "ros1")
    return Topic(connection.topic, connection.msgtype, encoding)


class Bag(ExitStack):
    """`counts` has each topic's number of messages, and `damage` says if some are lost.

    The readers raise nearly every kind of exception for damaged bytes, so all are caught.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.damage: str | None = None
        self.counts: Counter[Topic] = Counter()
        self._parts: dict[Path, rosbag1.Reader | rosbag2.Reader | None] = {}
        if not path.is_dir():
            self._add(path)
        elif not self._open(rosbag2.Reader, path):
            for part in parts_of(path):
                self._add(part)
            has_metadata = (path / "metadata.yaml").exists()
            if has_metadata and not self.damage and all(self._parts.values()):
                self.damage = (
                    f"{path}: its metadata.yaml is damaged, or names a file that is missing"
                )

    def _open(self, kind: type[rosbag1.Reader | rosbag2.Reader], path: Path) -> bool:
        try:
            reader = kind(path)
            reader.open()
        except Exception:
            return False
        self.callback(reader.close)
        self._parts[path] = reader
        for connection in reader.connections:
            self.counts[_topic_of(connection)] += connection.msgcount
        return True

    def _add(self, path: Path) -> None:
        with path.open("rb") as file:
            magic = file.read(len(ROS1_MAGIC))
        if magic.startswith(ZSTD_MAGIC):
            self.damage = f"{path}: {COMPRESSED}"
            return
        if not magic.startswith((ROS1_MAGIC, b"SQLite", b"\x89MCAP")):
            self.damage = f"{path}: is no ROS 1 bag, .db3 or MCAP file, nor a folder of scans"
            return
        kind = rosbag1.Reader if magic == ROS1_MAGIC else rosbag2.Reader
        # A recorder that died leaves its last messages in a log, which rosbags does not read.
        if Path(f"{path}-wal").exists() or not self._open(kind, path):
            self._parts[path] = None
            self.counts.update(topic for topic, _, _ in self._read(path, ()))

    def _read(self, path: Path, topics: Collection[Topic]) -> Iterator[Record]:
        """Without an index, no topics stand for all."""
        reader = self._parts[path]
        try:
            if reader is None:
                yield from (record for record in _walk(path) if not topics or record[0] in topics)
            elif wanted := [each for each in reader.connections if _topic_of(each) in topics]:
                for connection, time, data in reader.messages(wanted):
                    yield _topic_of(connection), time, data
        except Exception:
            self.damage = f"{path}: is cut short or damaged, and was read only up to there"

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        for path in self._parts if topics else ():
            yield from self._read(path, topics)
