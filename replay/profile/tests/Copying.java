import java.io.File;
import java.io.IOException;

/**
 * Copies arrays in copy(), and does nothing else there; mix() only computes. By default C2 leaves
 * no debug record for either, so a pc there has that of the next place that can throw. It goes on
 * for the milliseconds given.
 */
public final class Copying {
    private static final byte[] FROM = new byte[1 << 11], TO = new byte[1 << 11];
    private static volatile int length = 64, divisor = 1;
    private static volatile long sum;

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < 20000; i++) {
            round();
        }
        length = FROM.length;
        new File("ready").createNewFile();
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1000000;
             System.nanoTime() < end;) {
            for (int i = 0; i < 100; i++) {
                round();
            }
        }
    }

    private static void round() {
        copy();
        sum = check(mix(mix(mix(mix(sum)))));
    }

    private static void copy() {
        System.arraycopy(FROM, 0, TO, 0, length);
    }

    private static long mix(long x) {
        x = (x ^ x >>> 31) * 0x7fb5d329728ea185L + 1;
        x = (x ^ x >>> 27) * 0x81dadef4bc2dd44dL;
        return x ^ x >>> 33;
    }

    private static long check(long x) {
        return x / divisor;
    }
}
