#!/bin/bash
# Runs one instance of the Apollo at /apollo in lock-step, and edits nothing in the checkout.
#
#   run.sh MAP_FOLDER NAME COMMAND... [:: NAME COMMAND...]...
#
# It stays in the foreground, and stops all modules when one of them ends or it is told to stop.
#
#   EVITA_ENVIRONMENT  the script that sets Apollo's variables
#   EVITA_RUN          gets NAME.log for each module, and in `ended` the first that ended, and how
#   EVITA_CACHE        keeps what instances on one map can share
#   EVITA_NOTIFIER     Cyber's; `multicast` idles far less, but needs a network of its own
#   EVITA_LIFELINE     if set, it also stops when its standard input ends

if [ $# -lt 3 ]; then
  echo "usage: $0 MAP_FOLDER NAME COMMAND... [:: NAME COMMAND...]..." >&2
  exit 2
fi
# Apollo's scripts read $1 and set variables of their own, hence the long names.
evita_here=$(cd "$(dirname "$0")" && pwd)
evita_words=("$@" ::)
set --
source "${EVITA_ENVIRONMENT:-/apollo/cyber/setup.bash}"

run=${EVITA_RUN:-$(mktemp -d)}
cache=${EVITA_CACHE:-$run}
[ "$EVITA_RUN" ] || echo "The modules' logs are in $run."
fail() {
  echo "$1" >&2
  echo "setup 1" >>"$run/ended"
  exit 1
}
map=$(realpath -e "${evita_words[0]}") || fail "there is no map folder ${evita_words[0]}"
cd /apollo || fail "there is no /apollo"
ulimit -c 0

mkdir -p "$run/cyber/conf" "$cache"
# With one scheduler thread, a module takes its messages in the order in which they were sent.
cat >"$run/cyber/conf/cyber.pb.conf" <<END
run_mode_conf { run_mode: MODE_REALITY clock_mode: MODE_MOCK }
scheduler_conf { routine_num: 100 default_proc_num: 1 }
transport_conf { shm_conf { notifier_type: "${EVITA_NOTIFIER:-condition}" } }
END
export CYBER_PATH=$run/cyber CYBER_IP=127.0.0.1 OMP_NUM_THREADS=1
# Planning allocates at a great rate; this saves a twentieth of its time.
malloc=glibc.malloc.tcache_count=127:glibc.malloc.trim_threshold=268435456
export GLIBC_TUNABLES=${GLIBC_TUNABLES:-$malloc:glibc.malloc.mmap_threshold=33554432}
export GLOG_logtostderr=1 GLOG_colorlogtostderr=0 GLOG_minloglevel=1

# From Apollo 9 on, one of the flags in flags.txt is a line of this file.
open_space=modules/planning/tasks/open_space_trajectory_provider/conf/default_conf.pb.txt
if [ -f $open_space ]; then
  mkdir -p "$run/conf/${open_space%/*}"
  { grep -v enable_open_space_planner_thread $open_space; echo "enable_open_space_planner_thread: false"; } \
    >"$run/conf/$open_space"
  export APOLLO_CONF_PATH=$run/conf:${APOLLO_CONF_PATH:-/apollo}
fi

# Instances may get here together, so each makes its own and then moves it into place.
for part in BRIDGE MODULE; do
  if [ ! -f "$cache/$part.so" ]; then
    "${CC:-cc}" -O2 -shared -fPIC -D$part "$evita_here/preload.c" -o "$run/new.so" ||
      fail "preload.c cannot be compiled; it needs the C compiler that built Apollo, as cc or \$CC"
    mv "$run/new.so" "$cache/$part.so"
  fi
done
if ! compgen -G "$map/routing_map.*" >/dev/null; then
  if [ ! -d "$cache/routed" ]; then
    creator=/apollo/bazel-bin/modules/routing/topo_creator # the program itself from Apollo 9 on
    [ -f $creator ] || creator=$creator/topo_creator
    mkdir -p "$run/new" && cp "$map"/base_map.* "$run/new" &&
      $creator --flagfile=/apollo/modules/routing/conf/routing.conf --map_dir="$run/new" ||
      fail "the map has no routing_map, and Apollo's topo_creator could not make one"
    mv -T "$run/new" "$cache/routed" 2>/dev/null
  fi
  map=$cache/routed
fi

# Prints the path of a copy of a DAG file, in which each component reads our flags after its own.
with_our_flags() {
  local copy=$run/$1-${2##*/} line count=0
  while IFS= read -r line || [ "$line" ]; do
    if [[ $line =~ ^([^#]*flag_file_path[[:space:]]*:[[:space:]]*\")([^\"]*)(.*) ]]; then
      count=$((count + 1))
      printf '%s\n' "--flagfile=${BASH_REMATCH[2]}" "$(<"$evita_here/flags.txt")" \
        "--map_dir=$map" >"$copy.$count.flags"
      line=${BASH_REMATCH[1]}$copy.$count.flags${BASH_REMATCH[3]}
    fi
    printf '%s\n' "$line"
  done <"$2" >"$copy"
  echo "$copy"
}

set -m # each module in a process group of its own, which is how they are stopped
trap 'for job in $(jobs -p); do kill -KILL -- "-$job"; done 2>/dev/null' EXIT
trap exit INT TERM HUP
name= words=()
for word in "${evita_words[@]:1}"; do
  if [ "$word" = :: ]; then
    [[ ${words[0]} == *cyber_bridge* ]] && part=BRIDGE || part=MODULE
    {
      LD_PRELOAD="$cache/$part.so $LD_PRELOAD" "${words[@]}" 2>&1
      echo "$name $?" >>"$run/ended"
    } >"$run/$name.log" 2>/dev/null </dev/null & # bash's own word on a crash says nothing more
    name= words=()
  elif [ ! "$name" ]; then
    name=$word
  elif [[ $word == *.dag && -f $word ]]; then
    words+=("$(with_our_flags "$name" "$word")")
  else
    words+=("$word")
  fi
done
if [ "$EVITA_LIFELINE" ]; then
  cat >/dev/null &
fi
wait -n
[ ! -f "$run/ended" ] || { echo "This module ended, with this status: $(head -1 "$run/ended")" >&2 && exit 1; }
