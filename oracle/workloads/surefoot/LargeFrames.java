package surefoot;

/** Many values live across a call, in a method that the flags inline into itself. */
final class LargeFrames extends Workload {
    private static volatile long one = 1;

    @Override
    void round() {
        check(wide(15) == 16 * 12, "twelve ones at each level");
    }

    private static long wide(int depth) {
        long a = one, b = one, c = one, d = one, e = one, f = one;
        long g = one, h = one, i = one, j = one, k = one, l = one;
        long below = depth == 0 ? opaque() : wide(depth - 1);
        return ((((((below + a) * b + c) * d + e) * f + g) * h + i) * j + k) * l + 6;
    }

    private static long opaque() {
        return 0;
    }
}
