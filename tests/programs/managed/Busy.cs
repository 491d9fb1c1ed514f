// For as many seconds as its argument says: threads that come and go, allocate, throw, recurse, contend, and compile
// code that is then freed. Each checks its results.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Linq.Expressions;
using System.Threading;

class Busy {
    static readonly Dictionary<int, int[]> kept = new Dictionary<int, int[]>();

    static void Check(bool isTrue) {
        if (!isTrue) Environment.FailFast("a wrong result");
    }

    static int Recurse(int depth) {
        return depth < 2 ? depth : Recurse(depth - 1) + Recurse(depth - 2);
    }

    static void Allocate(int round) {
        for (int count = 0; count < 20000; count++) {
            var block = new int[64 + count % 200];
            block[7] = count;
            int key = (round * 7919 + count) % 50000;
            lock (kept) {
                int[] old;
                Check(!kept.TryGetValue(key, out old) || old.Length == 64 + old[7] % 200);
                kept[key] = block;
            }
        }
    }

    static void Fail(int round) {
        for (int count = 0; count < 300; count++) {
            try {
                object text = count % 3 == 0 ? null : count % 3 == 1 ? "text" : (object)round;
                Check(((string)text).Length == 4);
            } catch (SystemException) {
                Check(count % 3 != 1);
            }
        }
    }

    static void Work(int round) {
        Check(Recurse(30) == 832040);
        Allocate(round);
        Fail(round);
        Expression<Func<int, int>> rule = value => value % 5;
        Check(Enumerable.Range(0, 50000).Select(rule.Compile()).Count(value => value == 0) == 10000);
    }

    static void Main(string[] words) {
        int rounds = 0;
        for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < int.Parse(words[0]); rounds += 4) {
            var threads = Enumerable.Range(rounds, 4).Select(round => new Thread(() => Work(round))).ToList();
            threads.ForEach(thread => thread.Start());
            threads.ForEach(thread => thread.Join());
            if (rounds % 32 == 0) GC.Collect();
        }
        Console.WriteLine(Environment.GetEnvironmentVariable("MONO_DEBUG") ?? "done");
    }
}
