#!/usr/bin/env bash
# Cores as they really arrive: compressed, truncated, or without the files that they name.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"
need_core_dumps

# A JDK that can be moved: links to the real one, except for the files that must seem to be here.
cp -Rs "$(realpath "$JAVA_HOME")" jdk
while read -r file; do
    cp --remove-destination "$(realpath "$file")" "$file"
done < <(find jdk -name java -path '*/bin/*' -o -name libjli.so -o -path '*/server/libjvm.so')
libjvm=$(find jdk -path '*/server/libjvm.so')
archive=$(dirname "$libjvm")/classes.jsa
rm -f "$archive"
dump_archive() {
    jdk/bin/java -Xshare:dump -Xmx64m -XX:+UseSerialGC "$@" >dump.out 2>&1 || fail "$(cat dump.out)"
}
dump_archive

# Leave out of the core all that a file holds, as JDK 8 does by default.
lean=(-Xshare:on -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions
    -XX:-DumpPrivateMappingsInCore -XX:-DumpSharedMappingsInCore -XX:ArchiveRelocationMode=0)
echo 0x33 >/proc/self/coredump_filter
java=jdk/bin/java crash jni "${lean[@]}"
mv jni.core lean.core
expect 0 walk --json lean.core
same "messages" "" "$(cat err)"
whole=$(stacks out)

gives_whole_stacks() {
    expect 0 walk --json "$@"
    same "the stacks of walk $*" "$whole" "$(stacks out)"
}

zstd -q -1 lean.core -o lean.zst
gzip -1 <lean.core >lean.gz
gives_whole_stacks lean.zst
gives_whole_stacks lean.gz
gives_whole_stacks - < <(cat lean.core)

# The kernel writes thread stacks before the libraries above them, and the main stack last.
size=$(wc -c <lean.core)
head -c $((size - 65536)) lean.core >cut.core
expect 1 walk --json cut.core
said "truncated: it has $((size - 65536)) of $size bytes"
same "the crashed thread of a truncated core" root "$(jq -r '.threads[0].end' out)"
head -c 2000000 lean.core >cut.core
expect 1 walk --json cut.core
said 'truncated'
same "the threads of a stump" "$(jq -r 'select(.tid).tid' <<<"$whole")" "$(jq '.threads[].tid' out)"
head -c $(($(wc -c <lean.zst) / 2)) lean.zst >cut.zst
expect 1 walk cut.zst
said 'truncated'
head -c 100 lean.core >cut.core
expect 2 walk cut.core
said 'truncated'

mv jdk moved
expect 1 walk --json lean.core
said "$libjvm is missing: Java frames .* (see --java-home)"
jq -e '.threads[0].frames[0].module | startswith("libc")' out >/dev/null || fail "no native frames"
mv out native.json
expect 0 extract lean.core -o native.pack
expect 1 walk --json native.pack
same "a pack of what could be walked" "$(stacks native.json)" "$(stacks out)"

gives_whole_stacks --java-home moved lean.core
mkdir -p "root$PWD"
mv moved "root$PWD/jdk"
gives_whole_stacks --sysroot root lean.core
mv "root$PWD/jdk" jdk

mv "$libjvm" libjvm.so
cp "$share/libworkloads.so" "$libjvm"
expect 1 walk lean.core
said "$libjvm is not the file that the JVM had"
mv libjvm.so "$libjvm"

mv -f "$archive" classes.jsa
"$SUREFOOT" walk lean.core >out 2>err || true
said "$archive is missing"
# An archive of the same JDK, with one class more at its start.
cat <(echo java/util/zip/Adler32) "$(find jdk -name classlist)" >classes.txt
dump_archive -XX:+UnlockDiagnosticVMOptions -XX:SharedClassListFile=classes.txt
"$SUREFOOT" walk lean.core >out 2>err || true
said "$archive is not the file that the JVM had"
mv -f classes.jsa "$archive"

# A library of the application that is only on a debuginfod server, here a folder.
mkdir app
cp "$SUREFOOT_WORKLOADS" "$share/crash.flags" "$share/libworkloads.so" app/
SUREFOOT_WORKLOADS=$PWD/app/workloads.jar crash jni "${lean[@]}" -Xshare:off
id=$(readelf -n app/libworkloads.so | sed -n 's/.*Build ID: //p')
mkdir -p "server/buildid/$id"
mv app/libworkloads.so "server/buildid/$id/executable"
export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
expect 1 walk jni.core
said 'libworkloads.so is missing: its frames cannot be unwound or named (see --sysroot)'
[[ ! -e cache ]] || fail "a server was asked without --debuginfod"
expect 0 walk --debuginfod jni.core
grep -q ' read_indirectly+' out || fail "the fetched library is not used: $(cat out)"
