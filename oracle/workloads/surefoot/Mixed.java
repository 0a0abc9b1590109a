package surefoot;

import java.util.stream.IntStream;

/** Java calls C, whose qsort calls back into Java that the compilers inline. */
final class Mixed extends Workload {
    static {
        Run.loadNativeLibrary();
    }

    /** Sorts with the C library's qsort, in the order of compare(). */
    private static native void sort(int[] numbers);

    @Override
    void round() {
        int[] numbers = IntStream.rangeClosed(1, 100).toArray();
        sort(numbers);
        check(numbers[99] == 97, "97 to take the most Collatz steps below 101");
    }

    private static int compare(int a, int b) {
        return Integer.compare(collatzSteps(a), collatzSteps(b));
    }

    private static int collatzSteps(long n) {
        int steps = 0;
        for (; n != 1; n = next(n)) {
            steps++;
        }
        return steps;
    }

    private static long next(long n) {
        return n % 2 == 0 ? n / 2 : 3 * n + 1;
    }
}
