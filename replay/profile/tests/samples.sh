# shellcheck shell=bash
# What the tests share that count the samples in out.collapsed.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"
tests=$(dirname "$PROFILE_TESTS_JAR")
# shellcheck disable=SC2034
jvm=("$JAVA_HOME/bin/java" -Xmx64m -cp "$tests/agent-tests.jar")

# samples TEXT: how many have a stack with that text.
samples() {
    { grep -aF -- "$1" out.collapsed || true; } | awk '{ sum += $NF } END { print sum + 0 }'
}

# between LEAST MOST TEXT
between() {
    local found
    found=$(samples "$3")
    ((found >= $1 && found <= $2)) || fail "$found samples, not $1 to $2, have $3: $(<err)"
}

# about NUMBER TEXT: give or take a quarter.
about() {
    between $(($1 * 3 / 4)) $(($1 * 5 / 4)) "$2"
}
