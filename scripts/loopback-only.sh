#!/bin/sh
# Runs a command in a network namespace that has only loopback, so that ROS 2 finds no peers.
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
PATH=$PATH:/usr/sbin:/sbin # where some systems keep `ip`

isolate="unshare --net"
[ "$(id -u)" = 0 ] || isolate="$isolate --map-root-user"

if $isolate ip link set lo up 2>/dev/null; then
  exec $isolate sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo "No network namespace can be made here; ROS 2 discovery is still kept to this machine." >&2
exec "$@"
