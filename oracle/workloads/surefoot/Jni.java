package surefoot;

/** JNI in both directions: short native methods, and Java and C calling each other in turn. */
final class Jni extends Workload {
    static {
        Run.loadNativeLibrary();
    }

    private final IllegalStateException failure = new IllegalStateException();

    private static native void empty();

    private synchronized native Object self();

    private static native long sum(
        int a, long b, int c, long d, int e, long f, int g, long h, double i, float j);

    private static native void raise(Throwable failure);

    /** Returns callback(depth). */
    private static native int callBack(int depth);

    private static int callback(int depth) {
        return depth == 0 ? 0 : callBack(depth - 1) + 1;
    }

    @Override
    void round() {
        for (int i = 0; i < 20; i++) {
            empty();
            check(self() == this, "the receiver");
            check(sum(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) == 55, "the sum 55");
        }
        check(callback(3) == 3, "three callbacks");
        try {
            raise(failure);
            check(false, "an exception");
        } catch (IllegalStateException e) {
            check(e == failure, "the exception that was passed");
        }
    }
}
