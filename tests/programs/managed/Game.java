// Draws through AWT at 50 Hz, with one hitch of each kind. With an argument, it only draws that many pictures,
// and then hangs for a while.
import java.awt.Canvas;
import java.awt.Color;
import java.awt.Frame;
import java.awt.Graphics;
import java.awt.Toolkit;
import java.awt.image.BufferStrategy;
import java.util.concurrent.Semaphore;

public class Game {
    static final Object gate = new Object();
    static volatile boolean isHeld;
    static volatile long sink;
    static Object[] heap;

    static void findPath() {
        for (long end = System.nanoTime() + 300000000; System.nanoTime() < end;) for (int i = 0; i < 9999; i++) sink++;
    }

    static void unpackLevel() {
        for (long end = System.nanoTime() + 300000000; System.nanoTime() < end;) for (int i = 0; i < 9999; i++) sink++;
    }

    static void dropTextures() {
        System.gc();
    }

    static void tidyUp() {
        System.gc();
    }

    static void load() {
        synchronized (gate) {
            isHeld = true;
            unpackLevel();
        }
    }

    static void awaitServer() throws InterruptedException {
        Thread.sleep(1500);
    }

    static Semaphore worker(String name, Runnable job) {
        Semaphore start = new Semaphore(0);
        Thread thread = new Thread(() -> {
            start.acquireUninterruptibly();
            job.run();
        });
        thread.setDaemon(true);
        thread.setName(name);
        thread.start();
        return start;
    }

    static void show(BufferStrategy buffers, int frame) throws InterruptedException {
        Graphics graphics = buffers.getDrawGraphics();
        graphics.setColor(new Color(frame % 256, 0, 0));
        graphics.fillRect(0, 0, 160, 120);
        graphics.dispose();
        buffers.show();
        Toolkit.getDefaultToolkit().sync();
        Thread.sleep(20 - System.nanoTime() / 1000000 % 20);
    }

    public static void main(String[] words) throws Exception {
        boolean isPlain = words.length > 0;
        for (int count = 0; !isPlain && count < 4000000; count++) heap = new Object[] {heap};
        Semaphore streamer = worker("Streamer of many textures", Game::dropTextures);
        Semaphore loader = worker("Loader", Game::load);
        Frame window = new Frame();
        Canvas canvas = new Canvas();
        canvas.setSize(160, 120);
        canvas.setIgnoreRepaint(true);
        window.add(canvas);
        window.pack();
        window.setVisible(true);
        canvas.createBufferStrategy(2);
        for (int frame = 0; frame < (isPlain ? Integer.parseInt(words[0]) : 130); frame++) {
            if (frame == 60) findPath();
            if (frame == 75) tidyUp();
            if (frame == 90) streamer.release();
            if (frame == 115) {
                loader.release();
                while (!isHeld) Thread.sleep(1);
                synchronized (gate) {
                    sink++;
                }
            }
            show(canvas.getBufferStrategy(), frame);
        }
        if (isPlain) awaitServer();
        System.exit(0);
    }
}
