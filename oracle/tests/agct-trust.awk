# Adds up the counts of agct_comparison.c, as a Markdown table, and fails if:
# - there is a false alarm;
# - in a trusted place, over 0.5% of answers have a false frame, even if each was then left;
# - the comparison shows nothing, as AGCT was never taken for truth, or never had a false frame.
BEGIN {
    FS = "\t"
    RIGHT = 3; WRONG_TOP_BCI = 4; FALSE_FRAME = 7; TAKEN = 8; FALSE_ALARMS = 9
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
    for (place in trust) {
        print row(place, trust[place]) | "sort"
        if (trust[place] != "nothing")
            misplaced += 200 * count[place, FALSE_FRAME] > count[place, RIGHT] + count[place, WRONG_TOP_BCI]
    }
    close("sort")
    print row("All", "")
    exit count["All", FALSE_ALARMS] || misplaced || !count["All", FALSE_FRAME] || !count["All", TAKEN]
}
