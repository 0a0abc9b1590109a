package surefoot;

/** Recursion into the guard pages. */
final class Overflow extends Workload {
    private static volatile long one = 1;

    @Override
    void round() {
        try {
            sink = descend();
            check(false, "an overflow");
        } catch (StackOverflowError e) {
            sink++;
        }
    }

    /** Large frames, so that few are needed to overflow. */
    private static long descend() {
        long a = one, b = one, c = one, d = one, e = one, f = one, g = one, h = one;
        return (((descend() * a + b) * c + d) * e + f) * g + h;
    }
}
