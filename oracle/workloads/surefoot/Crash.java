package surefoot;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;

/**
 * Crashes the JVM on a stack that is known: main, outer, middle, leaf, inner, and then the place
 * that the argument names. With the flags of crash.flags, C2 compiles outer and leaf, and inlines
 * middle and inner into them.
 */
public final class Crash {
    private static final List<String> PLACES = Arrays.asList("java", "stub", "vm", "jni");
    private static final int JAVA = 0, STUB = 1, VM = 2;
    private static final int WARM_UP = 20_000;

    private static final byte[] BYTES = new byte[1 << 20];
    private static final byte[] COPY = new byte[256];
    private static int copyLength = COPY.length;

    private Crash() {}

    /** Makes the memory around the middle of the array unreadable. */
    private static native void protectMiddle(byte[] bytes);

    /** Calls read_indirectly(), which calls read_byte(). */
    private static native int read(byte[] bytes, int index);

    public static void main(String[] args) {
        int place = args.length == 1 ? PLACES.indexOf(args[0]) : -1;
        if (place < 0) {
            Run.refuse("usage: java [FLAGS] -cp workloads.jar surefoot.Crash java|stub|vm|jni");
        }
        Run.loadNativeLibrary();
        for (int i = 0; i < WARM_UP; i++) {
            outer(place, 0);
        }
        protectMiddle(BYTES);
        outer(place, BYTES.length / 2);
        throw new AssertionError("expected a crash");
    }

    private static int outer(int place, int index) {
        return middle(place, index) + 1;
    }

    private static int middle(int place, int index) {
        return leaf(place, index) + 1;
    }

    private static int leaf(int place, int index) {
        return inner(place, index) + 1;
    }

    private static int inner(int place, int index) {
        switch (place) {
            case JAVA:
                return BYTES[index] / (index | 1); // C2 gives a bare load no debug record.
            case STUB:
                System.arraycopy(BYTES, index, COPY, 0, copyLength);
                return 0;
            case VM:
                return Array.getByte(BYTES, index);
            default:
                return read(BYTES, index);
        }
    }
}
