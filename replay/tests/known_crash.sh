# shellcheck shell=bash
# The stacks that Crash.java builds, and the same form of a walk's.
source_file=$(dirname "$0")/../../oracle/workloads/surefoot/Crash.java

# frame KIND METHOD STATEMENT
frame() {
    echo "$1 surefoot.Crash.$2:$(grep -nF -- "$3" "$source_file" | cut -d: -f1)"
}

# known_stack PLACE INLINED-KIND COMPILED-KIND
known_stack() {
    local statement
    case $1 in
    java) statement='BYTES[index]' ;;
    stub) statement='System.arraycopy(' && echo 'stub jbyte_disjoint_arraycopy' ;;
    vm) statement='Array.getByte(' && printf '%s\n' 'native Reflection::array_get' \
        'native JVM_GetPrimitiveArrayElement' 'jni java.lang.reflect.Array.getByte' ;;
    jni) statement='return read(BYTES' && printf '%s\n' 'native read_byte' \
        'native read_indirectly' 'native Java_surefoot_Crash_read' 'jni surefoot.Crash.read' ;;
    esac
    frame "$2" inner "$statement"
    frame "$3" leaf 'return inner('
    frame "$2" middle 'return leaf('
    frame "$3" outer 'return middle('
    frame interpreted main 'outer(place, BYTES.length'
    echo 'stub call_stub'
}

# From the crash to the entry into Java. Above it is the error handler, which may crash in its turn.
found_stack() {
    jq -r '.crash.pc as $pc | .threads[0].frames | .[map(.pc) | index($pc):][]
        | select(.kind != "native" or (.inlined | not))
        | "\(.kind) \(.name // "" | sub("(\\(.*|_avx3)$"; ""))"
          + if .line and .kind != "native" then ":\(.line)" else "" end' "$1" |
        sed '/Java_java_lang_reflect/d # most builds make a tail call here
             /call_stub/q'
}

check_summary() {
    same "the crash, against the JVM's log" \
        "$(sed -n 's/^#  \(SIG[A-Z]*\) .* at pc=0x0*\([0-9a-f]*\),.*/\1 0x\2/p
                   s/^siginfo:.*(\(SEGV_[A-Z]*\)), si_addr: 0x0*/\1 0x/p' "$1.log")" \
        "$(jq -r '.crash | "\(.signal) \(.pc)\n\(.code) \(.address)"' "$1.json")"
    same "the crashed thread" 'main true root' \
        "$(jq -r '.threads[0] | "\(.name) \(.crashed) \(.end)"' "$1.json")"
    jq -e '.crash | .pc as $pc | any(.instructions[]; .address == $pc)' "$1.json" >/dev/null ||
        fail "the faulting instruction is not shown"
}
