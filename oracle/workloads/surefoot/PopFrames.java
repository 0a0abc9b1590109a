package surefoot;

/** JVMTI's PopFrame: each call is undone once, and then its caller makes it again. */
final class PopFrames extends Workload {
    private int entries;

    PopFrames() {
        Debugger.breakInVictims(PopFrames.class, true);
    }

    @Override
    void round() {
        entries = 0;
        check(interpreted(3) == 12 && compiled(3) == 12, "the arguments to be kept");
        check(entries == 8, "each of four calls to be made twice");
    }

    private long interpreted(int n) {
        return victim(n, 2L * n) + victimWithLock(n);
    }

    /** It is deoptimised, to call again. */
    private long compiled(int n) {
        return victim(n, 2L * n) + victimWithLock(n);
    }

    private long victim(int a, long b) {
        entries++;
        return a + b;
    }

    private synchronized int victimWithLock(int a) {
        entries++;
        return a;
    }
}
