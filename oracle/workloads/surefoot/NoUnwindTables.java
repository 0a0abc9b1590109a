package surefoot;

/** C functions that have no unwind tables, built with and without frame pointers. */
final class NoUnwindTables extends Workload {
    static {
        Run.loadNativeLibrary();
    }

    private static native int withFramePointer(int n);

    private static native int withoutFramePointer(int n);

    @Override
    void round() {
        check(withFramePointer(7) == 13 && withoutFramePointer(7) == 13, "Fibonacci's 13");
    }
}
