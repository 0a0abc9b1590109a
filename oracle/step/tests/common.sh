# shellcheck shell=bash
# What the live tests of the stepping oracle share.

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

step_once() {
    local flags
    read -ra flags < <(awk -F '\t' -v name="$1" '$1 == name { print $4 == "-" ? "" : $4 }' \
        "${SUREFOOT_WORKLOADS%.jar}.tsv")
    "$SUREFOOT" verify --step --json --count "$2" "${@:3}" -- \
        "$JAVA_HOME/bin/java" "${flags[@]}" -jar "$SUREFOOT_WORKLOADS" "$1" 100 >report.json
}

# step WORKLOAD STEPS [OPTION...]: leaves the report in report.json, and returns verify's status.
# AGCT is only graded here, so a run that it crashes is repeated without it, unless that would hide
# a wrong walk.
step() {
    local status=0
    step_once "$@" || status=$?
    jq -e '.trouble == "the JVM crashed inside AsyncGetCallTrace" and .walkers.surefoot.wrong == 0' \
        report.json >/dev/null || return $status
    step_once "$@" --no-agct
}

# expect WHAT FILTER: the jq filter must hold for the report.
expect() {
    jq -e "$2" report.json >/dev/null || {
        jq '.trouble, .physical_frames, .walkers.surefoot' report.json >&2
        fail "expected $1"
    }
}
