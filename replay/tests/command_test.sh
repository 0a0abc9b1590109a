#!/usr/bin/env bash
# command_test.sh SUREFOOT: wrong usage and unusable input each get one line and their exit status.
export SUREFOOT=$1 SUREFOOT_WORKLOADS=
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"

# refuses STATUS MESSAGE ARGUMENT...
refuses() {
    local status=$1 message=$2
    shift 2
    expect "$status" "$@"
    said "$message"
    [[ $(wc -l <err) == 1 && ! -s out ]] || fail "surefoot $* says more: $(cat out err)"
}

expect 0 --version
grep -Eqx 'surefoot [0-9.]+' out || fail "--version: $(cat out)"
expect 64
expect 0 --help
commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' out)
[[ $commands == walk* ]] || fail "--help lists no commands"
for command in $commands; do
    expect 0 "$command" --help
    grep -q "^  surefoot $command " out || fail "$command --help has no example"
    refuses 64 'has no option --nonsense' "$command" --nonsense
done

refuses 64 "there is no command 'run'" run
refuses 64 'needs a pack' walk
refuses 64 '--pid needs a value' walk --pid
refuses 64 "takes a number .* not '-1'" walk --snapshot -1 a.pack
refuses 64 'a file or --pid, not both' walk --pid 1 a.pack
refuses 64 'nowhere is not a folder' walk --sysroot nowhere core
refuses 64 'has no option --json' explain --json a.pack
refuses 64 'only one of --json, --full' walk --full --jstack a.pack
refuses 64 'needs files or folders' triage
refuses 64 'takes no process' triage --pid 1
refuses 64 'needs -o PACK' extract core

: >empty
echo 'Dear diary' >letter
gzip <letter | tr 'A-z' 'B-{' >damaged.gz
printf '\xfd7zXZ' >core.xz
refuses 64 'is the input' extract letter -o ./letter
refuses 2 'missing: No such file' walk missing
refuses 2 'a\\u001b\[2J: No such file' walk $'a\033[2J'
refuses 2 'Is a directory' walk .
refuses 2 'the file is empty' walk empty
refuses 2 'letter: .*not a' walk --json letter
refuses 2 'cannot unpack its gzip data' walk damaged.gz
refuses 2 'xz format' walk core.xz
refuses 2 'not a core file' explain "${SUREFOOT%-emulated}"
refuses 2 'not a HotSpot JVM\|cannot read it' walk --pid $$
refuses 2 'no such process' walk --pid 2147483647

packs=$(dirname "$0")/../../corpus/packs/zero
mkdir fleet
refuses 2 'there are no files' triage fleet
mkfifo fleet/pipe
cp letter "$packs"/jdk17-*.pack fleet
expect 1 triage --json fleet
same "triage past a file that it cannot read" '[["no crash or hang found",1],"fleet/letter"]' \
    "$(jq -c '[(.groups[] | [.signature, .count]), .unreadable[].path]' out)"

expect 0 walk --json --thread 'm?i*' fleet/*.pack
same "a pattern of names" main "$(jq -r '[.threads[].name] | unique[]' out)"

# on_terminal VARIABLE=VALUE: whether walk uses colour there.
on_terminal() {
    # shellcheck disable=SC2016 # for the inner shell
    env -u NO_COLOR TERM=xterm "$1" script -qec '"$SUREFOOT" walk --snapshot 0 fleet/*.pack' /dev/null >out
    grep -q $'\033' out
}
on_terminal NO_COLOR= || fail "no colour on a terminal"
! on_terminal NO_COLOR=1 || fail "colour in spite of NO_COLOR"
