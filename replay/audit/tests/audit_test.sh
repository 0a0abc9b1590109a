#!/usr/bin/env bash
# The audit of a running JVM passes, lets the JVM run on, and finds faults that are planted.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"

start_stopped -XX:+TieredCompilation
expect 0 audit --json --pid "$jvm_pid"
jq -e '.schema == 1 and .passed and .inconsistent == 0 and .no_rule == 0 and .lost == 0
       and .instructions == ([.kinds[].instructions] | add) and .unchecked < .edges / 20
       and .declarations > 500 and .kinds.interpreter.instructions > 15000
       and .kinds.interpreter.unreached < 1000
       and all(.kinds["c1", "native_wrapper", "adapter", "stub"]; .instructions > 500)' out ||
    fail "the counts: $(jq -c 'del(.findings)' out)"

"$PLANTED_RULES" --pid "$jvm_pid" >planted || fail "planted faults were missed: $(tail -30 planted)"
grep -q '^Inconsistent in interpreter code, .*: cfa differs across the marked edge$' planted ||
    fail "the report names no edge"
grep -q '^  => 0x[0-9a-f]*  [a-z].* cfa=.* ra=' planted || fail "the report shows no code"
grep -q '^FAILED: JDK' planted || fail "the report has no verdict"

expect 64 audit --thread main --pid "$jvm_pid"
end_stopped

expect 2 audit "$(compgen -G "$(dirname "$0")/../../../corpus/packs/x86_64/*.pack" | sed -n 1p)"
said "needs a core file or --pid"
