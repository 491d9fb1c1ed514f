// Spends CPU time under known stacks. embed_java.c calls `enter`, and provides `callNative`.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.function.IntUnaryOperator;

public class Shapes {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile int sink;

    static int leaf(int value) {
        return (value * 31 + 7) % (value | 3) + value * value % ((value >>> 3) | 5); // the leaf's line
    }

    static int middle(int value) {
        return leaf(value) + value;
    }

    static void crunch() {
        IntUnaryOperator step = Shapes::middle;
        for (long end = THREADS.getCurrentThreadCpuTime() + 400000000; THREADS.getCurrentThreadCpuTime() < end;) {
            int value = sink;
            for (int count = 0; count < 100000; count++) value = step.applyAsInt(value + count);
            sink = value;
        }
    }

    static void descend(int depth) {
        if (depth == 0) crunch();
        else descend(depth - 1);
    }

    static native void callNative();

    static void enter() {
        callNative();
    }

    static void calledBack() {
        crunch();
    }

    public static void main(String[] words) throws Exception {
        crunch();
        descend(300);
        Thread.getAllStackTraces(); // a safepoint that is no collection
        System.gc();
        System.out.println("done");
    }
}
