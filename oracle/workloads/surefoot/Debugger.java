package surefoot;

import java.lang.reflect.Method;

/** Breakpoints at which a frame is removed. The JVM must have loaded libworkloads as an agent. */
final class Debugger {
    static {
        Run.loadNativeLibrary();
    }

    /** What a method that is forced to return gives, if it returns a number. */
    static final int FORCED = 42;

    private Debugger() {}

    /**
     * Breaks at the last bytecode of the class's methods whose names start with "victim". Every
     * second hit pops the frame, or else each hit forces it to return.
     */
    static void breakInVictims(Class<?> holder, boolean pops) {
        for (Method method : holder.getDeclaredMethods()) {
            if (method.getName().startsWith("victim")) {
                Workload.check(setBreakpoint(method, pops) == 0, "a JVM with -agentlib:workloads");
            }
        }
    }

    /** Returns JVMTI's error code. */
    private static native int setBreakpoint(Method method, boolean pops);
}
