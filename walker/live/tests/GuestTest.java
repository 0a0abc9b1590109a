/** Calls the checks of guest_test.c from stacks that are known. */
public final class GuestTest {
    private static volatile long sink;

    static native void measureStackUse();
    static native void walkFromNativeMethod();
    static native void walkFromNativeThread();
    static native void walkFromNextClockCall();
    static native boolean wasLeafCall();
    static native void installCrashReporter();
    static native void walkWildContexts();

    private static void readClock() {
        sink = System.currentTimeMillis();
    }

    public static void main(String[] args) {
        measureStackUse();
        walkFromNativeMethod();
        walkFromNativeThread();
        for (int i = 0; i < 20000; i++) {
            readClock();
        }
        walkFromNextClockCall();
        readClock();
        if (!wasLeafCall()) {
            throw new AssertionError("the clock was not read by a leaf call");
        }
        installCrashReporter();
        walkWildContexts();
    }
}
