# shellcheck shell=bash
# Shared by the scripts beside it: where the tools are, and processes that end with the script.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
tools=${DOCSCORE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/docscore-tools}
spark_version=3.5.10
fetched_spark=$tools/spark-$spark_version
jar_sources=("$here/pom.xml" "$here/ServerFactory.java")
beam_jar=$tools/beam-spark-$(cat "${jar_sources[@]}" | cksum | cut -d' ' -f1).jar
started="" # process groups, newest first
servers="" # each as NAME:PROCESS

fail() {
  echo "Error: $1" >&2
  exit "${2:-1}"
}

# Usage: prepare ARGS
# Sets `bin` to the folder of docscore and its Python, `work` to a private folder, and `logs`.
prepare() {
  local docscore
  docscore=$(command -v docscore || uv run --project "$here/../.." sh -c 'command -v docscore') ||
    fail "Activate the virtual environment that has docscore, or install uv."
  bin=$(dirname "$(realpath "$docscore")")
  unstarted=("$@")
  trap 'tell_if_unstarted $?' EXIT
  case " $* " in
    "  " | *" --help "* | *" -h "*) exec "$docscore" run "$@" ;;
    *" --no-wait "*) fail "Leave out --no-wait: Spark's driver ends with this script." 2 ;;
  esac
  command -v "${JAVA_HOME:+$JAVA_HOME/bin/}java" >/dev/null || fail "Spark needs Java 11 or 17."
  "$here/install.sh"
  work=$(mktemp -d "${TMPDIR:-/tmp}/docscore-spark.XXXXXX")
  trap 'status=$?; clean_up; tell_if_unstarted $status' EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM
  mkdir -p "${DOCSCORE_SPARK_LOGS:-$work}"
  logs=$(cd "${DOCSCORE_SPARK_LOGS:-$work}" && pwd)
}

# Usage: tell_if_unstarted STATUS
# Once `docscore run` has started, it tells of failures itself.
tell_if_unstarted() {
  trap - HUP INT TERM
  (($1 && ${#unstarted[@]})) || return 0
  [[ -n ${DOCSCORE_NOTIFY:-} || " ${unstarted[*]}" == *" --notify"* ]] || return 0
  "$bin/python3" "$here/failed.py" "${unstarted[@]}" || true
}

# Runs a command in a process group of its own, so that its children can be stopped with it.
start() {
  set -m
  "$@" </dev/null &
  started="$! $started"
  set +m
}

# Starts a server that logs to NAME.log. Spark has no use for the secret, and might log it.
serve() {
  local name=$1
  shift
  start env -u DOCSCORE_NOTIFY "$@" >"$logs/$name.log" 2>&1
  servers="$servers $name:$!"
  disown
}

free_port() {
  "$bin/python3" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# Waits until something listens on a port, unless a server has died.
await() {
  local port=$1 server deadline=$((SECONDS + 300))
  until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    for server in $servers; do
      kill -0 "${server#*:}" 2>/dev/null && continue
      grep -v '^[[:space:]]at ' "$logs/${server%:*}.log" | tail -n 20 >&2 || true
      fail "Spark's ${server%:*} did not start."
    done
    ((SECONDS < deadline)) || fail "Spark did not start in five minutes."
    sleep 0.2
  done
}

clean_up() {
  trap '' HUP INT TERM
  local group deadline=$((SECONDS + 30))
  for group in $started; do
    kill -TERM -- "-$group" || true
    while kill -0 "$group" && ((SECONDS < deadline)); do sleep 0.1; done
    kill -KILL -- "-$group" || true
  done 2>/dev/null
  rm -rf "$work"
}

# Usage: start_driver PARTITIONS [SPARK-SUBMIT ARGS]
# Beam's job server is Spark's driver. A task's whole output waits on the heap, and Spark's default
# of one partition for each core would overflow it. And with a wait for locality, reading would
# crowd onto the node that listed the tasks.
start_driver() {
  local partitions=$1
  shift
  job_port=$(free_port)
  serve driver "$SPARK_HOME/bin/spark-submit" --deploy-mode client --conf spark.locality.wait=0 \
    --conf spark.default.parallelism="${DOCSCORE_SPARK_PARTITIONS:-$partitions}" "$@" \
    --class org.apache.beam.runners.spark.SparkJobServerDriver "$beam_jar" \
    --job-host 127.0.0.1 --job-port "$job_port" --artifact-port 0 --expansion-port 0 \
    --artifacts-dir "$work/artifacts"
  await "$job_port"
}

run_docscore() {
  local environment
  environment=$("$bin/python3" "$here/worker.py" --describe)
  unstarted=()
  # Without the cache, Beam starts Python again for every task.
  start "$bin/docscore" run --runner=PortableRunner --job_endpoint="127.0.0.1:$job_port" \
    --job_name=docscore --environment_type=PROCESS --environment_config="$environment" \
    --environment_cache_millis=600000 --sdk_location=container \
    --experiments=disable_logging_submission_environment "$@"
  wait "$!" # unlike a command in the foreground, this gives way to a signal
}
