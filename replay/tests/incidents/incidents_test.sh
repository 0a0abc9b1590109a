#!/usr/bin/env bash
# incidents_test.sh [all | NAME...]: stages crashes, and checks their summary from the core, from the
# log if the JVM writes one, and from a pack. By default each JDK takes every fifth incident.
# shellcheck disable=SC2016 # the dollars are jq's
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../common.sh"
source_file=$(dirname "$0")/incident.c
need_core_dumps

incidents=(null_pointer unmapped non_canonical truncated_file stack_overflow
    out_of_memory bad_call bad_return illegal_instruction double_free
    deleted_library uncaught_exception fatal_error plain_abort sent_abort
    sent_fault compiler failed_assert jvm_error)
finding=() # options that say where the files are
if [[ $JAVA_HOME == *-arm64 && $(uname -m) != aarch64 ]]; then
    is_emulated=
    finding=(--sysroot "${JAVA_HOME%/usr/lib/jvm/*}")
fi

# stage NAME [FLAG]...: leaves `core`, and `log` if the JVM's handler ran.
stage() {
    rm -f core* log
    (MALLOC_ARENA_MAX=1 timeout 60 "$JAVA_HOME/bin/java" -Xmx8m -Xss400k -Xshare:off -XX:+UseSerialGC \
        -XX:ReservedCodeCacheSize=4m -XX:CompressedClassSpaceSize=4m -XX:-UsePerfData \
        -XX:ErrorFile=log "${@:2}" -cp "$INCIDENT_JAR" Incident "${library:-$INCIDENT_LIBRARY}" "$1" ||
        true) >jvm.out 2>&1
    if compgen -G 'qemu_*.core' >/dev/null; then # the other core is qemu's own
        mv qemu_*.core core
    elif [[ ! -e core ]]; then
        mv core.* core || fail "$1 left no core: $(cat jvm.out)"
    fi
}

# at FUNCTION: its frame, on the line that has its mark.
at() {
    echo "$1 incident.c:$(grep -n "at: $1 " "$source_file" | cut -d: -f1)"
}

# The exit status depends on whether the stacks are complete, which a smashed one is not.
walk() {
    "$SUREFOOT" walk "${finding[@]}" "$@" >out 2>err || (($? == 1)) || fail "walk $*: $(cat err)"
}

# summary_is FILTER EXPECTED INPUT...: in jq, `.` is the crash and $frames are the frames from the
# faulting one on.
summary_is() {
    walk --json "${@:3}"
    same "$incident, from ${*:3}" "$2" "$(jq -r '
        def place: "\(.name) \(.file):\(.line)";
        .threads as $threads | .crash | $threads[0].frames[.frame_index // 0:] as $frames
        | '"$1" out)"
}

# check INPUTS FILTER EXPECTED WORDS: the words must be at the top of the text.
check() {
    local input
    for input in $1; do
        summary_is "$2" "$3" "$input"
    done
    walk "${1%% *}"
    grep -q -- "$4" <(head -n 25 out) || fail "$incident: no '$4' in: $(head -n 25 out)"
}

# What the pack keeps, it must give as the core does.
check_pack() {
    local kept='.kind, .region, .operand, .exception, .sender, .compiling, .frame, $frames[:4]'
    expect 0 extract "${finding[@]}" core -o pack
    walk --json core
    summary_is "$kept" "$(jq -r '.threads as $threads | .crash
        | $threads[0].frames[.frame_index // 0:] as $frames | '"$kept" out)" pack
    ! "$PACK_CONTAINS" pack "$PWD" || fail "$incident: the pack holds a path"
}

parsing='($frames[:3][] | place)'
in_parse=$(printf '%s\n' "$(at length_of)" "$(at checksum)" "$(at parse)")
operand_is_at_24='(.operand | test("0x18]$"))'

null_pointer() {
    stage null_pointer
    check 'core log' "$parsing, .kind, .address, .access, $operand_is_at_24, .operand_registers[]" \
        "$in_parse"$'\nnull_pointer\n0x18\nread\ntrue\n0x0' 'Faulting frame: length_of .*incident.c'
    local logged
    logged=$(jq -c .crash.registers <("$SUREFOOT" walk --json log 2>/dev/null))
    summary_is ".registers | with_entries(select(.key | in($logged))) | tojson" "$logged" core
    walk --json log
    same "the JVM's version and architecture" "$(jq -c .vm out)" "$(walk --json core && jq -c .vm out)"
    check_pack
}

unmapped() {
    stage unmapped
    check 'core log' '.kind, .region' $'bad_access\nunmapped' 'unmapped: freed'
}

non_canonical() {
    stage non_canonical
    check 'log core' '.region, .address, .operand_registers[]' \
        $'non_canonical\n0xadbeefdead0018\n0xadbeefdead0000' 'non-canonical'
}

truncated_file() {
    stage truncated_file
    local inputs='log core'
    [[ ! -v is_emulated ]] || inputs=log # qemu's core names no files
    check "$inputs" '.kind, .mapped_file, .mapped_offset' $'mapped_file\n'"$PWD"$'/records.dat\n0x18' \
        'records.dat.*past its end'
    check_pack
}

stack_overflow() {
    stage stack_overflow
    check core '.kind, .frame.name' $'stack_overflow\nstack_overflow' 'a stack overflow'
}

bad_call() {
    stage bad_call
    check 'core log' '.kind, (.frame | place), .access, .operand_registers[.operand]' \
        "bad_call"$'\n'"$(at bad_call)"$'\ncall\n0x12345678' 'called 0x12345678'
}

bad_return() {
    stage bad_return
    check 'core log' '.kind, .address' $'bad_return\n0x41414141414140' 'returned to 0x41414141414140'
}

illegal_instruction() {
    stage illegal_instruction
    check 'core log' '.kind, .frame.name' $'illegal_instruction\nillegal_instruction' \
        'illegal instruction: .byte \(06 07\|34 12 00 00\)'
}

# check_abort KIND WORDS
check_abort() {
    stage "$incident"
    check core '.kind, (.frame | place)' "$1"$'\n'"$(at "$incident")" "$2"
}

double_free() {
    check_abort libc_abort "double free"
    summary_is .message "$(grep 'double free' jvm.out)" core
}

failed_assert() {
    check_abort libc_abort 'sink == 42'
}

uncaught_exception() {
    check_abort uncaught_exception 'std::out_of_range: no record 7'
    check_pack
}

fatal_error() {
    check_abort jni_fatal_error FatalError
}

plain_abort() {
    check_abort abort 'abort()'
}

out_of_memory() {
    stage out_of_memory -XX:+CrashOnOutOfMemoryError
    check 'core log' '.kind, (.message | sub(".*; "; "")), .signal != "INVALID",
        (.frame.name | test("alloc"; "i"))' \
        $'java_out_of_memory\nfatal error: OutOfMemory encountered: Java heap space\ntrue\ntrue' \
        'Java heap space'
}

jvm_error() {
    ((SUREFOOT_JDK > 8)) || return 0 # only its debug builds have the flag
    stage exception -XX:+UnlockDiagnosticVMOptions -XX:AbortVMOnException=ArithmeticException
    local reported
    reported=$(sed -n 's/^#  \(Internal Error.*\), pid=.*/\1;/p; s/^#  fatal/fatal/p' log | xargs)
    check 'core log' '.kind, .message' $'jvm_error\n'"$reported" 'ArithmeticException'
}

# check_sent INPUTS
check_sent() {
    stage "$incident"
    check "$1" '.kind, .sender.pid, .frame, any($threads[]; .crashed)' \
        $'sent_signal\n'"$(<sender)"$'\nnull\nfalse' "sent by process $(<sender) "
}

sent_abort() {
    if [[ -v is_emulated ]]; then # qemu's core does not name the sender
        stage sent_abort
        summary_is '.kind, .sender.pid' $'sent_signal\nnull' core
        return
    fi
    check_sent core
    check_pack
}

sent_fault() {
    check_sent 'core log'
}

compiler() {
    [[ ! -v is_emulated ]] || return 0 # its launcher sets the library path
    cp "$INCIDENT_LIBRARY" hsdis-amd64.so
    cp "$INCIDENT_LIBRARY" hsdis-aarch64.so
    LD_LIBRARY_PATH=$PWD stage compiler -Xbatch -XX:+UnlockDiagnosticVMOptions \
        -XX:CompileCommand=print,Incident::hot
    check 'core log' '.kind, .compiling' $'null_pointer\nIncident.hot' 'While compiling Incident.hot'
}

deleted_library() {
    cp "$INCIDENT_LIBRARY" unpacked.tmp
    library=unpacked.tmp stage null_pointer
    local input other=$share/libworkloads.so
    for input in core log; do
        summary_is '.frame.file' null --library "$other" $input
        [[ -v is_emulated ]] || said 'unpacked.tmp.*--library'
        summary_is "$parsing" "$in_parse" --library "$other" --library "$INCIDENT_LIBRARY" $input
    done
}

chosen=("$@")
if [[ ${1-} == all ]]; then
    chosen=("${incidents[@]}")
elif (($# == 0)); then
    case $SUREFOOT_JDK in 8) turn=0 ;; 11) turn=1 ;; 17) turn=2 ;; 21) turn=3 ;; *) turn=4 ;; esac
    for ((; turn < ${#incidents[@]}; turn += 5)); do
        chosen+=("${incidents[turn]}")
    done
fi
for incident in "${chosen[@]}"; do
    "$incident"
done
rm -f core*
