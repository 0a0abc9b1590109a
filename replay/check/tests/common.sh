# shellcheck shell=bash
# What the tests of record, check, verify and add share.

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# run STATUS ARGUMENT...: surefoot must exit with STATUS. Leaves its output in `out` and `err`.
run() {
    local status=0
    "$SUREFOOT" "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "surefoot ${*:2} exited with $status, not $1: $(tail -n 40 out err)"
}

# expect WHAT FILTER: the jq filter must hold for the output.
expect() {
    jq -e "$2" out >/dev/null || fail "expected $1: $(jq -c 'del(.. | .causes?)' out)"
}

# says FILE TEXT
says() {
    grep -qF -- "$2" "$1" || fail "expected '$2' in: $(head -n 40 "$1")"
}
