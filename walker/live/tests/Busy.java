/** Busy SECONDS: computes on a stack that is known, and then exits from main. */
public final class Busy {
    private static int sum;

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        while (System.nanoTime() < end) {
            sum += descend(22);
        }
        System.exit(0);
    }

    private static int descend(int left) {
        return left < 2 ? new int[left + 8].length : descend(left - 1) + descend(left - 2);
    }
}
