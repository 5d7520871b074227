#!/bin/bash
# usage: keep-running COMMAND...
# Starts COMMAND again whenever it ends, until SIGTERM or SIGINT. Kubernetes takes a whole pod out of service
# while one of its containers is down, so a sidecar's container must outlive the faults of its program.
stopping='' child='' running=''
trap 'stopping=yes; kill -TERM $child 2>/dev/null' TERM INT
trap '[[ $running ]] && kill -HUP $child 2>/dev/null' HUP

# Returns only when the command has ended, whatever signals come in between.
supervise() {
    "$@" &
    child=$!
    [[ $stopping ]] && kill -TERM $child
    while wait $child; status=$?; kill -0 $child 2>/dev/null; do :; done
}

until [[ $stopping ]]; do
    running=yes supervise "$@"
    [[ $stopping ]] && exit "$status"
    echo "keep-running: $1 ended with status $status, and starts again in ${PAUSE_SECONDS:=10} s" >&2
    running='' supervise sleep "$PAUSE_SECONDS"
done
