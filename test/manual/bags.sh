PYTHONPATH=$ROOT/test/python python3 -c '
from pathlib import Path
from recordings import Recording

Recording().drive().write(Path("drive.mcap"))'
