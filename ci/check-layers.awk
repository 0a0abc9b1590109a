# Reads ci/layers.txt, and then the paths of all C files. Prints each violation.

function complain(text) { print text; failed = 1 }
function folder_of(path) { return sub(/\/[^\/]*$/, "", path) ? path : "." }
function part_of(path) { sub(/\/.*/, "", path); return path }
function is_test(path) { return path ~ /(^|\/)(tests|examples)\// }

# The header's path from the top, or "". A generated header is known by its folder alone.
function resolve(file, name,    i) {
    if (name in exists || folder_of(name) in rank)
        return name
    if (part_of(file) in unordered && (folder_of(file) "/" name) in exists)
        return folder_of(file) "/" name
    for (i = 1; i <= root_count; i++)
        if ((roots[i] "/" name) in exists)
            return roots[i] "/" name
    return ""
}

function is_exported(header, part,    i) {
    for (i = 1; i <= export_count; i++)
        if (header ~ exports[i] && (importers[i] == "" || index(importers[i], " " part " ")))
            return 1
    return !(part_of(header) in has_exports)
}

# A test counts as coming after its own part, or after everything if that part lists no folder.
function last_rank(path) {
    return part_of(path) in part_end ? part_end[part_of(path)] : folder_count + 1
}

function check_include(place, file, header,    from, to, is_same_part) {
    from = folder_of(file)
    to = folder_of(header)
    is_same_part = part_of(file) == part_of(header)
    if (is_test(file)) {
        if (last_rank(header) > last_rank(file))
            complain(place ": " part_of(header) " comes after " part_of(file))
    } else if (is_test(header)) {
        complain(place ": only a test may include a test's header")
    } else if ((from, to) in apart) {
        complain(place ": " from " and " to " must not use each other")
    } else if (from in rank && to in rank && !(is_same_part && part_of(file) in unordered)) {
        reaches[from, to] = 1
        if (rank[to] > rank[from]) {
            wrong_place[++wrong_count] = place
            wrong_from[wrong_count] = from
            wrong_to[wrong_count] = to
        } else if (!is_same_part && !is_exported(header, part_of(file))) {
            complain(place ": " part_of(header) " does not export it to " part_of(file))
        }
    }
}

function check_file(file,    line, number, words, place, header) {
    if (!is_test(file) && !(folder_of(file) in rank))
        complain(file ": " folder_of(file) " is missing from ci/layers.txt")
    while ((getline line <file) > 0) {
        number++
        if (line !~ /^[ \t]*#[ \t]*include[ \t]*["<]/)
            continue
        split(line, words, /["<>]/)
        place = file ":" number ": includes " words[2]
        header = resolve(file, words[2])
        if (header != "")
            check_include(place, file, header)
        else if (line ~ /include[ \t]*"/)
            complain(place ": that is no path from the top of the checkout")
    }
    close(file)
}

# A cycle needs an include that goes the wrong way, so cycles are reported with those.
function report_wrong_ways(    via, from, to, i) {
    for (via in rank)
        for (from in rank)
            if ((from, via) in reaches)
                for (to in rank)
                    if ((via, to) in reaches)
                        reaches[from, to] = 1
    for (i = 1; i <= wrong_count; i++)
        complain(wrong_place[i] ": " wrong_to[i] " comes after " wrong_from[i] \
                 ((wrong_to[i], wrong_from[i]) in reaches ? ", and they are on a cycle" : ""))
}

NR != FNR { files[++file_count] = $0; exists[$0] = 1; has_files[folder_of($0)] = 1; next }
/^(#|$)/ { next }
$1 == "folder" && !($2 in rank) { part_end[part_of($2)] = rank[$2] = ++folder_count; next }
$1 == "apart" { apart[$2, $3] = apart[$3, $2] = 1; next }
$1 == "root" { roots[++root_count] = $2; next }
$1 == "unordered" { unordered[$2] = 1; next }
$1 == "export" {
    has_exports[part_of($2)] = 1
    gsub(/\./, "[.]", $2)
    gsub(/\*/, ".*", $2)
    exports[++export_count] = "^" $2 "$"
    for (i = 3; i <= NF; i++)
        importers[export_count] = importers[export_count] " " $i " "
    next
}
{ complain(FILENAME ":" FNR ": unknown or repeated: " $0) }

END {
    for (folder in rank)
        if (!(folder in has_files))
            complain("ci/layers.txt: " folder " holds no C file")
    for (i = 1; i <= file_count; i++)
        check_file(files[i])
    report_wrong_ways()
    exit failed
}
