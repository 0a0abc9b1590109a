# Usage: awk -v seed=N -f list.awk FILE...
# Lists every mutant of C files that clang-format has laid out, with tabs between the columns:
#
#     rank  line  new text of the line  file  function  if (size {{< => <=}} limit)
#
# The last three are the mutant's key, which holds no line number. The rank is a hash of the key
# and the seed, so a seed keeps its choice of mutants while the code around them changes.
BEGIN {
    OFS = "\t"
    count = split("< <=,<= <,> >=,>= >,== !=,!= ==,&& ||,|| &&,+ -,- +,* +,/ *,% /," \
                  "<< >>,>> <<,& |,| &,^ |,+= -=,-= +=,|= &=,&= |=", pairs, ",")
    for (i = 1; i <= count; i++) {
        split(pairs[i], pair, " ")
        binary[pair[1]] = pair[2]
    }
    for (i = 1; i < 256; i++)
        ordinal[sprintf("%c", i)] = i
}

function rank(key,    hash, i) {
    hash = seed
    for (i = 1; i <= length(key); i++)
        hash = (hash * (hash % 8191 + 1) + ordinal[substr(key, i, 1)] + i * seed) % 2147483647
    return hash
}

function mutate(start, size, new,    before, after, change, key) {
    before = substr($0, 1, start - 1)
    after = substr($0, start + size)
    change = before "{{" substr($0, start, size) " => " new "}}" substr(code_text, start + size)
    gsub(/^ +| +$/, "", change)
    key = FILENAME OFS scope OFS change
    if (++seen[key] > 1)
        key = key " #" seen[key]
    print rank(key), FNR, before new after, key
}

# Sets `code` to the line with its comments and literals blanked, and `code_text` to the line
# without a comment at its end.
function blank(    i, c, quote) {
    code = ""
    for (i = 1; i <= length($0); i++) {
        c = substr($0, i, 1)
        if (in_comment || (!quote && substr($0, i, 2) == "/*")) {
            in_comment = substr($0, i - 1, 2) != "*/"
            c = " "
        } else if (quote) {
            if (c == quote)
                quote = ""
            else if (c == "\\" && ++i)
                code = code "@"
            c = "@"
        } else if (c == "\"" || c == "'") {
            quote = c
        }
        code = code c
    }
    sub(/ +$/, "", code)
    code_text = substr($0, 1, length(code))
}

function mutate_token(at, token,    is_spaced) {
    is_spaced = substr(code, at - 1, 1) == " " && substr(code " ", at + length(token), 1) == " "
    if (token in binary && is_spaced)
        mutate(at, length(token), binary[token])
    else if (token == "++" || token == "--")
        mutate(at, 2, token == "++" ? "--" : "++")
    else if (token == "true" || token == "false")
        mutate(at, length(token), token == "true" ? "false" : "true")
    else if (token == "!" || token == "~" || (token == "-" && !is_spaced))
        mutate(at, 1, "")
    else if (token ~ /^[0-9]/)
        mutate(at, length(token), "(" token " + 1)")
}

function mutate_tokens(    at, size) {
    for (at = 1; match(substr(code, at), /[A-Za-z0-9_]+|->|[-+]=|\+\+|--|[<>=!&|]+|[-+*\/%^~]/); at += size) {
        at += RSTART - 1
        size = RLENGTH
        mutate_token(at, substr(code, at, size))
    }
}

# A declaration, or a function's last return: nothing compiles without those.
function is_needed() {
    return code ~ /^    return / || (code ~ /^ +[a-z_0-9]+ [*a-z_]/ && code !~ /^ +(return|goto) /)
}

# Negates a condition, or drops a statement, if it stands on one line.
function mutate_statement(    start, size) {
    if (match(code, /^ +(} else )?(if|while) \(/) && code ~ /\)( {)?$/) {
        start = RLENGTH + 1
        size = length(code) - RLENGTH - (code ~ /{$/ ? 3 : 1)
        mutate(start, size, "!(" substr($0, start, size) ")")
    } else if (previous ~ /([;{}:)]|else)$/ && code ~ /;$/ && !is_needed() && match(code, /^ +/)) {
        mutate(RLENGTH + 1, length(code) - RLENGTH, "{}")
    }
}

{
    blank()
    if (code ~ /^[A-Za-z]/ && match(code, /[a-z_0-9]+(\(|\[| =| {)/)) {
        scope = substr(code, RSTART, RLENGTH)
        sub(/[^a-z_0-9]+$/, "", scope)
    } else if (code ~ /^#/) {
        scope = "-"
    }
    if (code !~ /^#include/) {
        mutate_tokens()
        mutate_statement()
    }
    if (code != "")
        previous = code
}
