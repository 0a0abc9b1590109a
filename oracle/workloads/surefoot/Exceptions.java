package surefoot;

/** Exceptions that cross ten frames, with monitors and finally blocks on their way. */
final class Exceptions extends Workload {
    /** Made once, so that the time goes into unwinding and not into stack traces. */
    private final IllegalStateException explicit = new IllegalStateException();

    private final int[] empty = {};
    private int[] absent;
    private int cleanups;

    @Override
    void round() {
        cleanups = 0;
        for (int i = 0; i < 40; i++) {
            try {
                plain(5, i);
                check(false, "an exception");
            } catch (RuntimeException e) {
                check((e == explicit) == (i > 2), "the JVM to raise the first three");
            }
        }
        check(cleanups == 40 * 5, "every finally block to run");
    }

    private int plain(int depth, int kind) {
        return depth == 0 ? raise(kind) : guarded(depth, kind) + 1;
    }

    private synchronized int guarded(int depth, int kind) {
        try {
            return plain(depth - 1, kind);
        } finally {
            cleanups++;
        }
    }

    private int raise(int kind) {
        switch (kind) {
            case 0:
                return absent.length;
            case 1:
                return kind / empty.length;
            case 2:
                return empty[kind];
            default:
                throw explicit;
        }
    }
}
