package surefoot;

/** Tiny methods that the flags keep from being inlined: mostly prologues and epilogues. */
final class Calls extends Workload {
    @Override
    void round() {
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += leaf(i) + chain(4, i, i + 1);
        }
        check(sum == 51300, "the sum of 10i + 18");
    }

    static long leaf(long x) {
        return x + 1;
    }

    /** Keeps values live across its calls, which makes C2 use the frame register for data. */
    static long chain(int depth, long a, long b) {
        return depth == 0 ? leaf(a) : chain(depth - 1, b, a + 1) + a + b - leaf(b) + depth + a;
    }
}
