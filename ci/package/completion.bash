# shellcheck shell=bash
# Completes commands and options from surefoot's own help, and file names otherwise.

_surefoot() {
    local words word
    COMPREPLY=()
    for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
        [[ $word != -- ]] || return 0
    done
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
    elif [[ $2 == -* ]]; then
        words="--help $("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '^  (-., )?--[a-z-]+' |
            grep -oE -- '--[a-z-]+')"
    else
        return 0
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

complete -o default -F _surefoot surefoot
