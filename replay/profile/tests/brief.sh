# shellcheck shell=bash
# What the tests share that run Brief.java.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"
unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS
prefix=$(dirname "$SUREFOOT")/..
# shellcheck disable=SC2034
brief=("$JAVA_HOME/bin/java" -Xint -Xmx16m -XX:+UseSerialGC -cp "$PROFILE_TESTS_JAR" Brief)

# has_steps FILE STEP...: those, and no others.
has_steps() {
    same "the steps in $1" "${*:2}" \
        "$(grep -Eo 'Brief\.(first|second|third);' "$1" | sort -u | cut -c7- | tr -d ';' | xargs)"
}

# await COMMAND...
await() {
    local end=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < end)) || fail "waited in vain for $*: $(cat err jvm.out)"
        sleep 0.02
    done
}

# Has the JVM that waits on descriptor 9 take this step.
take_step() {
    rm -f taken
    printf '%s\ntaken\n' "$1" >&9
    await test -e taken
}

# install_in FOLDER: a copy, since both parts find each other by their real paths.
install_in() {
    mkdir -p "$1"/{bin,lib}
    cp "$SUREFOOT" "$1/bin"
    cp "$prefix/lib/libsurefoot-agent.so" "$1/lib"
}
