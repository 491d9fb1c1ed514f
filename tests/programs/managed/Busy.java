// For as many seconds as its argument says: threads that come and go, allocate, throw, recurse, contend, change types
// under compiled code, and load classes that are then unloaded. Each checks its results.
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

public class Busy {
    static final Map<Integer, int[]> kept = new HashMap<>();

    public static class Plugin implements IntSupplier {
        public int getAsInt() {
            int sum = 0;
            for (int count = 0; count < 300000; count++) sum += Integer.toString(count % 10).length();
            return sum;
        }
    }

    static void check(boolean isTrue) {
        if (!isTrue) Runtime.getRuntime().halt(3);
    }

    static int recurse(int depth) {
        return depth < 2 ? depth : recurse(depth - 1) + recurse(depth - 2);
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static void allocate(int round) {
        for (int count = 0; count < 20000; count++) {
            int[] block = new int[64 + count % 200];
            block[7] = count;
            synchronized (kept) {
                int[] old = kept.put((round * 7919 + count) % 50000, block.clone());
                check(old == null || old.length == 64 + old[7] % 200);
            }
        }
    }

    static void fail(int round) {
        for (int count = 0; count < 2000; count++) {
            try {
                Object text = count % 3 == 0 ? null : count % 3 == 1 ? "text" : (Object) round;
                check(((String) text).length() == 4);
            } catch (NullPointerException | ClassCastException expected) {
                check(count % 3 != 1);
            }
        }
        try {
            check(overflow(0) < 0);
        } catch (StackOverflowError expected) {
            return;
        }
    }

    static void loadPlugin() throws Exception {
        URL[] path = {Busy.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            check(((IntSupplier) loader.loadClass("Busy$Plugin").getConstructor().newInstance()).getAsInt() == 300000);
        }
    }

    static void work(int round) {
        try {
            check(recurse(28) == 317811);
            allocate(round);
            fail(round);
            loadPlugin();
            check(IntStream.range(0, 50000).boxed().map(x -> x % 5).filter(x -> x == 0).count() == 10000);
        } catch (Exception error) {
            check(false);
        }
    }

    // From Java 21, every other thread is a virtual one, which yields in mid-stack.
    static Thread start(int round) throws Exception {
        Runnable job = () -> {
            work(round);
            Thread.yield();
            work(round);
        };
        for (Method method : Thread.class.getMethods())
            if (round % 2 == 1 && method.getName().equals("startVirtualThread")) return (Thread) method.invoke(null, job);
        Thread thread = new Thread(job, "A busy worker with a long name");
        thread.start();
        return thread;
    }

    public static void main(String[] words) throws Exception {
        int round = 0;
        for (long end = System.nanoTime() + Long.parseLong(words[0]) * 1000000000; System.nanoTime() < end;) {
            List<Thread> threads = new ArrayList<>();
            while (threads.size() < 4) threads.add(start(round++));
            Thread.getAllStackTraces();
            for (Thread thread : threads) thread.join();
            if (round % 32 == 0) System.gc();
        }
        System.out.println(round + " rounds");
    }
}
