package surefoot;

import java.util.stream.IntStream;

/** Arithmetic inlined several levels deep, under the hidden frames of lambdas and streams. */
final class Inlining extends Workload {
    @Override
    void round() {
        long odd = IntStream.range(0, 100).mapToLong(i -> outer(i)).filter(x -> x % 2 != 0).count();
        check(odd == 50, "a polynomial that keeps parity");
    }

    private static long outer(long x) {
        return middle(x) * 3 + middle(x + 2) * 2;
    }

    private static long middle(long x) {
        return inner(x) * inner(x + 4);
    }

    private static long inner(long x) {
        return x * x * 31 + 6;
    }
}
