#!/bin/sh
echo 'yawbox: the Python module was built without the command, which needs CLI11.' \
  'Install that (on Debian or Ubuntu: apt install libcli11-dev), and then install yawbox again' \
  'with pip install --force-reinstall --no-cache-dir.' >&2
exit 1
