import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.SplittableRandom;

/** Branching MILLISECONDS: uses that much CPU time under 300 frames, never the same ones twice. */
public final class Branching {
    private static final SplittableRandom TURNS = new SplittableRandom(1);
    private static volatile long sink;

    public static void main(String[] args) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + Long.parseLong(args[0]) * 1000000;
        while (threads.getCurrentThreadCpuTime() < end) {
            choose(150);
        }
    }

    private static void choose(int levels) {
        if (levels == 0) {
            for (int i = 0; i < 10000; i++) {
                sink += i;
            }
        } else if (TURNS.nextBoolean()) {
            left(levels - 1);
        } else {
            right(levels - 1);
        }
    }

    private static void left(int levels) {
        choose(levels);
    }

    private static void right(int levels) {
        choose(levels);
    }
}
