/** Deep FRAMES SECONDS: spins under that many compiled frames. */
public final class Deep {
    private static volatile long sink;

    public static void main(String[] args) {
        int frames = Integer.parseInt(args[0]);
        long end = System.nanoTime() + Long.parseLong(args[1]) * 1000000000;
        while (System.nanoTime() < end) {
            descend(frames);
        }
    }

    private static void descend(int left) {
        if (left > 2) {
            descend(left - 1);
            return;
        }
        for (int i = 0; i < 1000000; i++) {
            sink = i;
        }
    }
}
