# shellcheck shell=bash

# remove_check FILE TEXT REPLACEMENT: edits a copy of a source file. TEXT must be there once.
remove_check() {
    local source
    source=$(<"$1")
    [[ $source == *"$2"* && ${source#*"$2"} != *"$2"* ]] || die "$1 does not have '$2' exactly once"
    printf '%s\n' "${source/"$2"/"$3"}" >"$1"
}
