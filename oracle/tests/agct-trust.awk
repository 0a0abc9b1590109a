# Adds up the counts of agct_comparison.c, as a Markdown table. Fails on a false alarm, and if the
# comparison shows nothing: AGCT must have been taken for truth, and have been false elsewhere.
BEGIN {
    FS = "\t"
    RIGHT = 3; FALSE_FRAME = 7; TAKEN = 8; FALSE_ALARMS = 9
}

{
    sub(/^AGCT starts /, "")
    trust[$1] = $2
    for (column = RIGHT; column <= FALSE_ALARMS; column++) {
        count[$1, column] += $column
        count["All", column] += $column
    }
}

function row(place, trusted,    column, text) {
    text = "| " place " | " trusted
    for (column = RIGHT; column <= FALSE_ALARMS; column++)
        text = text " | " count[place, column]
    return text " |"
}

END {
    print "| AGCT starts | Trusted | Right | Wrong top bci | No answer | Cut short | False frame | Taken | False alarms |"
    print "|---|---|---|---|---|---|---|---|---|"
    fflush()
    for (place in trust)
        print row(place, trust[place]) | "sort"
    close("sort")
    print row("All", "")
    exit count["All", FALSE_ALARMS] || !count["All", FALSE_FRAME] || count["All", TAKEN] <= count["All", RIGHT] / 4
}
