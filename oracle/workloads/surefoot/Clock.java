package surefoot;

/** Leaf calls from Java through the JVM and the C library into the vDSO. */
final class Clock extends Workload {
    @Override
    void round() {
        long before = System.nanoTime();
        sink = System.currentTimeMillis();
        check(System.nanoTime() - before >= 0, "time not to run backwards");
    }
}
