package surefoot;

/** Compiled and interpreted methods that call each other with arguments on the stack. */
final class Adapters extends Workload {
    @Override
    void round() {
        check(compiled(4, 1, 2, 3, 4, 5, 6, 7, 8.0, 9f, this) == 49, "45 and one for each level");
    }

    private static long compiled(int depth, long a, int b, long c, int d, long e, int f, long g,
        double h, float i, Object j) {
        return depth == 0 ? a + b + c + d + e + f + g + (long) (h + i)
                          : interpreted(depth, a, b, c, d, e, f, g, h, i, j) + 1;
    }

    private static long interpreted(int depth, long a, int b, long c, int d, long e, int f, long g,
        double h, float i, Object j) {
        return compiled(depth - 1, a, b, c, d, e, f, g, h, i, j);
    }
}
