#!/usr/bin/env bash
# `surefoot profile --pid` from outside a container that has namespaces of its own, a read-only
# root, a JVM that is not root, and no sight of Surefoot.
# shellcheck source=replay/profile/tests/brief.sh
source "$(dirname "$0")/brief.sh"

# Runs in the new namespaces. The root has the system, the JDK, and the test's folder as /work.
# $1 is a command that adds to it.
enter() {
    local folder
    mount -t tmpfs -o mode=755 none root
    mkdir -p root/{proc,work,tmp,dev,old} "root$JAVA_HOME"
    for folder in /usr /etc /bin /lib /lib64; do
        [[ ! -e $folder ]] || { mkdir -p "root$folder" && mount --rbind "$folder" "root$folder"; }
    done
    mount --rbind "$JAVA_HOME" "root$JAVA_HOME"
    mount --rbind . root/work
    mount -t proc none root/proc
    cd root
    eval "$1"
    PATH=$PATH:/usr/sbin:/sbin pivot_root . old
    umount -l /old
    mount -o remount,ro,bind /
    cd /work
    exec unshare --map-user=1000 --map-group=1000 env "LD_PRELOAD=${preload-}" \
        "$JAVA_HOME/bin/java" -Xint -Xmx16m -XX:+UseSerialGC -cp tests.jar Brief ready wait
}
export -f enter

namespaces=(unshare --user --map-root-user --mount --pid --net --ipc --fork --kill-child)
mkdir root
mkfifo input
cp "$PROFILE_TESTS_JAR" tests.jar
chmod a+w .

# Root starts the container as another user, for whom root is then nobody.
user=()
if ((EUID == 0)); then
    mkdir jdk
    # shellcheck disable=SC2016
    user=(unshare --mount bash -c 'mount --bind "$JAVA_HOME" jdk && mount --rbind . /mnt && cd /mnt &&
        JAVA_HOME=/mnt/jdk exec "$@"' bash setpriv --reuid=65534 --regid=65534 --clear-groups)
fi
"${user[@]}" "${namespaces[@]}" --mount-proc true || skip "namespaces are not allowed"

start() {
    rm -f ready
    "${user[@]}" "${namespaces[@]}" bash -ec 'enter "$@"' bash "$1" >jvm.out 2>&1 &
    container=$!
    await test -e ready
    exec 9>input
    jvm_pid=$(pgrep -P "$container")
    inside=/proc/$jvm_pid/root
}

finish() {
    exec 9>&-
    wait "$container" || fail "the JVM did not end normally: $(<jvm.out)"
    [[ $(grep -vc '^WARNING: \|already being profiled' jvm.out) == 0 ]] || fail "the JVM was made to print: $(<jvm.out)"
}

# begin_profile [WRAPPER]...
begin_profile() {
    rm -f profile.err
    "$@" "$SUREFOOT" profile -o out.collapsed --interval 1ms --pid "$jvm_pid" 2>profile.err 9>&- &
    profiler=$!
    until grep -qs 'sampling JVM' profile.err; do
        kill -0 "$profiler" || fail "surefoot has ended: $(<profile.err)"
        sleep 0.02
    done
}

# end_profile STEP
end_profile() {
    take_step "$1"
    kill -TERM "$profiler"
    wait "$profiler" || fail "the profile fails: $(<profile.err)"
    has_steps out.collapsed "$1"
}

refused() {
    expect 2 profile -o out.html --duration 1 --pid "$jvm_pid"
    said "$1"
}

is_clean() {
    same "what is left in the container" '' \
        "$(find "$@" -mindepth 1 ! -name .java_pid1 ! -path '*/hsperfdata_*')"
}

# As `docker run --read-only --tmpfs /tmp`. Something else has the path of our agent.
agent=$(realpath "$prefix/lib/libsurefoot-agent.so")
start "mount -t tmpfs -o noexec none tmp; mount -t tmpfs -o mode=755 none dev
       mkdir -p '.${agent%/*}' && echo other >'.$agent'"
kept=$(find "$inside"/{tmp,dev} -mindepth 1 ! -path '*/hsperfdata_*' | sort)
begin_profile
refused 'already being profiled'
end_profile first
begin_profile "$prefix/tests/refusing" openat2
end_profile second
same "agents in the JVM" 1 "$(awk '/surefoot-agent/ { print $5 }' "/proc/$jvm_pid/maps" | sort -u | wc -l)"
same "what is left in the container" "$kept" \
    "$(find "$inside"/{tmp,dev} -mindepth 1 ! -path '*/hsperfdata_*' ! -name .java_pid1 | sort)"
finish

# Its /tmp is a link to a folder that is outside too.
outside=$(mktemp -d -p /var/tmp)
trap 'rmdir "$outside"' EXIT
start "rmdir tmp; ln -s $outside tmp; mkdir -p .$outside; mount -t tmpfs none .$outside"
touch -d @0 "$outside"
printf '#!/bin/sh\nexec %s openat2 %s "$@"\n' "$prefix/tests/refusing" "$SUREFOOT" >older-kernel
chmod +x older-kernel
SUREFOOT=./older-kernel refused 'cannot reach the /tmp'
begin_profile
end_profile third
same "when the folder outside last changed" 0 "$(stat -c %Y "$outside")"
is_clean "$inside$outside"
finish

start 'mount -t tmpfs -o noexec none tmp'
refused 'nowhere to load a copy from'
is_clean "$inside/tmp"
finish

start true
refused 'must be writable'
finish

# A stand-in for musl: any library with the name of its loader.
cp "$prefix/tests/libplugin_a.so" ld-musl-test.so.1
start 'mount -t tmpfs none tmp; preload=/work/ld-musl-test.so.1'
refused 'uses musl'
install_in installed
mkdir installed/lib/musl
mv installed/lib/{,musl/}libsurefoot-agent.so
SUREFOOT=installed/bin/surefoot begin_profile
end_profile first
finish
rm -r installed
