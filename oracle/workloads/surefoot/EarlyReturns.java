package surefoot;

/** JVMTI's ForceEarlyReturn, which has an entry in the interpreter for each type of result. */
final class EarlyReturns extends Workload {
    EarlyReturns() {
        Debugger.breakInVictims(EarlyReturns.class, false);
    }

    @Override
    void round() {
        check(interpreted() && compiled(), "the results that were forced");
    }

    private boolean interpreted() {
        return victimInt() == Debugger.FORCED && victimDouble() == Debugger.FORCED;
    }

    private boolean compiled() {
        return victimLong() == Debugger.FORCED && victimObject() == null;
    }

    private int victimInt() {
        return 1;
    }

    private synchronized double victimDouble() {
        return 1;
    }

    private long victimLong() {
        return 1;
    }

    private synchronized Object victimObject() {
        return this;
    }
}
