import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.RecursiveTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The workloads of workloads.h on the JDK's executors. Each runs twice to warm up before it is measured. */
public final class JdkContender {
  private static final int TASKS = 1_000_000;
  private static volatile long sink;

  public static void main(String[] arguments) throws Exception {
    String workload = arguments[0];
    int workers = Integer.parseInt(arguments[1]);
    ExecutorService pool = workload.equals("caller_runs")
        ? new ThreadPoolExecutor(workers, workers, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(1024), new ThreadPoolExecutor.CallerRunsPolicy())
        : workload.equals("tree") || workload.equals("fork_and_join") ? new ForkJoinPool(workers)
        : workload.equals("timers") || workload.endsWith("lateness") ? scheduledPool(workers) : Executors.newFixedThreadPool(workers);
    for (int i = 0; i < 2; i++) measure(workload, pool, workers, true);
    System.out.print(measure(workload, pool, workers, false));
    System.exit(0);
  }

  private static Object measure(String workload, ExecutorService pool, int workers, boolean isWarmUp) throws Exception {
    int scale = isWarmUp ? 4 : 1;
    switch (workload) {
      case "one_producer":
      case "caller_runs": return nanosecondsPerTask(pool, 1, TASKS / scale, 0);
      case "four_producers": return nanosecondsPerTask(pool, 4, TASKS / scale, 0);
      case "round_trip": return medianRoundTrip(pool, 0);
      case "round_trip_after_idle": return medianRoundTrip(pool, isWarmUp ? 0 : 500_000);
      case "five_microseconds": return percentOfIdeal(pool, workers, 100_000 / scale);
      case "idle": return idleCpuMilliseconds(pool, 1000 / scale);
      case "memory": return bytesPerQueuedTask(pool, workers, TASKS / scale);
      case "tree": return nanosecondsPerTaskOfTree(pool, isWarmUp ? 17 : 19);
      case "fork_and_join": return nanosecondsPerFork((ForkJoinPool) pool, isWarmUp ? 27 : 30);
      case "timers": return nanosecondsPerCancelledTimer((ScheduledExecutorService) pool, TASKS / scale);
      case "median_lateness": return lateness((ScheduledExecutorService) pool, 0.5, scale);
      case "tail_lateness": return lateness((ScheduledExecutorService) pool, 0.99, scale);
      case "chain": return nanosecondsPerLink(pool, 100_000 / scale);
      case "version": return System.getProperty("java.version");
      default: return "";
    }
  }

  /** By default a cancelled timer would stay queued. */
  private static ExecutorService scheduledPool(int workers) {
    ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(workers);
    pool.setRemoveOnCancelPolicy(true);
    return pool;
  }

  private static long scattered(int index, long range) {
    return index * 2_654_435_761L % range;
  }

  private static double nanosecondsPerCancelledTimer(ScheduledExecutorService pool, int count) {
    long minute = TimeUnit.MINUTES.toNanos(1);
    long start = System.nanoTime();
    Future<?>[] timers = new Future<?>[count];
    for (int i = 0; i < count; i++) timers[i] = pool.schedule(() -> {}, minute + scattered(i, minute), TimeUnit.NANOSECONDS);
    for (Future<?> timer : timers) timer.cancel(false);
    return (double) (System.nanoTime() - start) / count;
  }

  private static double lateness(ScheduledExecutorService pool, double quantile, int scale) throws Exception {
    long[] late = new long[1000];
    CountDownLatch done = new CountDownLatch(late.length);
    for (int i = 0; i < late.length; i++) {
      int index = i;
      long delay = 20_000_000 + scattered(i, 1_000_000_000 / scale);
      long due = System.nanoTime() + delay;
      pool.schedule(() -> {
        late[index] = System.nanoTime() - due;
        done.countDown();
      }, delay, TimeUnit.NANOSECONDS);
    }
    done.await();
    Arrays.sort(late);
    return late[(int) (quantile * late.length)] / 1000.0;
  }

  private static double nanosecondsPerLink(ExecutorService pool, int links) throws Exception {
    long start = System.nanoTime();
    CompletableFuture<Integer> first = new CompletableFuture<>();
    CompletableFuture<Integer> last = first;
    for (int i = 0; i < links; i++) last = last.thenApplyAsync(sum -> sum + 1, pool);
    first.complete(0);
    if (last.get() != links) throw new AssertionError("the chain gave a wrong sum");
    return (double) (System.nanoTime() - start) / links;
  }

  private static double nanosecondsPerTaskOfTree(ExecutorService pool, int depth) throws Exception {
    int tasks = (2 << depth) - 1;
    CountDownLatch done = new CountDownLatch(tasks);
    long start = System.nanoTime();
    pool.execute(() -> grow(pool, depth, done));
    done.await();
    return (double) (System.nanoTime() - start) / tasks;
  }

  private static void grow(ExecutorService pool, int depth, CountDownLatch done) {
    for (int child = 0; depth > 0 && child < 2; child++) pool.execute(() -> grow(pool, depth - 1, done));
    done.countDown();
  }

  private static final class Fibonacci extends RecursiveTask<Integer> {
    private final int n;

    Fibonacci(int n) {
      this.n = n;
    }

    @Override
    protected Integer compute() {
      return of(n);
    }

    private static int of(int n) {
      if (n < 2) return n;
      Fibonacci second = new Fibonacci(n - 2);
      second.fork();
      return of(n - 1) + second.join();
    }
  }

  private static int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  }

  /** The caller waits on a latch, since a join would have it work beside the pool's own threads. */
  private static double nanosecondsPerFork(ForkJoinPool pool, int n) throws Exception {
    int[] sum = new int[1];
    CountDownLatch done = new CountDownLatch(1);
    long start = System.nanoTime();
    pool.execute(() -> {
      sum[0] = Fibonacci.of(n);
      done.countDown();
    });
    done.await();
    long nanoseconds = System.nanoTime() - start;
    if (sum[0] != fibonacci(n)) throw new AssertionError("fork and join gave a wrong sum");
    return (double) nanoseconds / (fibonacci(n + 1) - 1);
  }

  private static double nanosecondsPerTask(ExecutorService pool, int producers, int tasks, int rounds) throws Exception {
    CountDownLatch done = new CountDownLatch(tasks);
    Runnable produce = () -> {
      for (int left = tasks / producers; left > 0; left--) {
        pool.execute(() -> {
          if (rounds > 0) churn(rounds);
          done.countDown();
        });
      }
    };
    long start = System.nanoTime();
    for (int i = 1; i < producers; i++) new Thread(produce).start();
    produce.run();
    done.await();
    return (double) (System.nanoTime() - start) / tasks;
  }

  private static double medianRoundTrip(ExecutorService pool, long idleNanoseconds) throws Exception {
    long[] samples = new long[20_000];
    int count = 0;
    for (long end = System.nanoTime() + 250_000_000; count < samples.length && System.nanoTime() < end; count++) {
      LockSupport.parkNanos(idleNanoseconds);
      long start = System.nanoTime();
      pool.submit(() -> 1).get();
      samples[count] = System.nanoTime() - start;
    }
    Arrays.sort(samples, 0, count);
    return samples[count / 2] / 1000.0;
  }

  private static void churn(int rounds) {
    long x = 1;
    for (int i = 0; i < rounds; i++) x = (x ^ (x >>> 7)) * 0x9e3779b97f4a7c15L;
    if (x == 0) sink = x;
  }

  private static double percentOfIdeal(ExecutorService pool, int workers, int tasks) throws Exception {
    double perRound = 1e9;
    for (int i = 0; i < 200; i++) {
      long start = System.nanoTime();
      churn(50_000);
      perRound = Math.min(perRound, (System.nanoTime() - start) / 50_000.0);
    }
    double ideal = 5000.0 / Math.min(workers, Runtime.getRuntime().availableProcessors());
    return 100 * ideal / nanosecondsPerTask(pool, 1, tasks, (int) (5000 / perRound));
  }

  /** Of the whole JVM, which counts in steps of 10 ms. */
  private static double idleCpuMilliseconds(ExecutorService pool, int milliseconds) throws Exception {
    OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    nanosecondsPerTask(pool, 1, 1000, 0);
    long start = system.getProcessCpuTime();
    Thread.sleep(milliseconds);
    return (system.getProcessCpuTime() - start) / 1e6;
  }

  private static long liveBytes() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }

  private static double bytesPerQueuedTask(ExecutorService pool, int workers, int tasks) throws Exception {
    Semaphore gate = new Semaphore(0);
    CountDownLatch done = new CountDownLatch(tasks);
    for (int i = 0; i < workers; i++) pool.execute(gate::acquireUninterruptibly);
    long before = liveBytes();
    for (int i = 0; i < tasks; i++) pool.execute(done::countDown);
    double bytes = (double) (liveBytes() - before) / tasks;
    gate.release(workers);
    done.await();
    return bytes;
  }
}
