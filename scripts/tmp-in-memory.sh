#!/bin/sh
# Runs a command with a temporary folder in memory that only it sees, unless TMPDIR names one.
# The tests make thousands of commits and whole-file writes, and each would wait for the disk.
folder=/tmp/in-memory

isolate="unshare --mount"
[ "$(id -u)" = 0 ] || isolate="$isolate --map-root-user"

if [ -z "$TMPDIR" ] && mkdir -p $folder && $isolate mount -t tmpfs tmpfs $folder 2>/dev/null; then
  export TMPDIR=$folder
  exec $isolate sh -c 'mount -t tmpfs tmpfs "$TMPDIR" && exec "$@"' sh "$@"
fi
exec "$@"
