import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * The JDK's side of the deviations that the conformance protocol cannot show, its two hangs first. Each line says what
 * was seen; the exit status is 1 if this JDK no longer behaves that way. Run: java JdkDeviations.java
 */
public final class JdkDeviations {
  private static final Runnable NOTHING = () -> {};

  public static void main(String[] arguments) throws Exception {
    boolean all = show("1: an accepted task is stranded, and the pool cannot terminate", strandsAnAcceptedTask())
        & show("2: discard-oldest hangs a shutdown", discardOldestHangsAShutdown())
        & show("3: with no thread to be had, execute returns and the task is left queued", acceptsWithoutAThread())
        & show("4: the future of a discarded task stays pending", leavesAFuturePending())
        & show("5: get returns while the cancelled task still runs", getReturnsWhileTheTaskRuns());
    if (!System.getProperty("java.specification.version").equals("1.8")) {
      all &= show("6: a throwing afterExecute is called twice", callsAfterExecuteTwice());
    }
    System.exit(all ? 0 : 1);
  }

  private static boolean show(String deviation, boolean seen) {
    System.out.println((seen ? "seen     " : "NOT SEEN ") + deviation);
    return seen;
  }

  private static ThreadPoolExecutor oneWorker(BlockingQueue<Runnable> queue) {
    return new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, queue);
  }

  private static void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) Thread.yield();
  }

  /** The factory runs between A's reservation and its check under the lock, so it can play the other two threads. */
  private static boolean strandsAnAcceptedTask() {
    ThreadPoolExecutor pool = oneWorker(new LinkedBlockingQueue<>());
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    pool.setThreadFactory(body -> {
      pool.execute(NOTHING);  // B: queued, since A's worker is counted
      pool.shutdown();
      return new Thread(body);
    });
    pool.execute(NOTHING);  // A
    return pool.getQueue().size() == 1 && pool.getPoolSize() == 0 && !pool.isTerminated();  // and no thread is left to act
  }

  /** The queue pauses the policy after it has seen RUNNING, and the worker after it has seen a task queued. */
  private static boolean discardOldestHangsAShutdown() {
    Semaphore mayFinish = new Semaphore(0), workerHasLooked = new Semaphore(0), mayWait = new Semaphore(0);
    ThreadPoolExecutor[] pool = new ThreadPoolExecutor[1];
    Thread[] worker = new Thread[1];
    pool[0] = oneWorker(new ArrayBlockingQueue<Runnable>(1) {
      @Override
      public Runnable poll() {
        pool[0].shutdown();
        mayFinish.release();
        workerHasLooked.acquireUninterruptibly();
        return super.poll();
      }

      @Override
      public Runnable take() throws InterruptedException {
        workerHasLooked.release();
        mayWait.acquire();
        mayWait.release(2);  // leaves a sign that the worker is past this point
        return super.take();
      }
    });
    pool[0].setThreadFactory(body -> worker[0] = new Thread(body));
    pool[0].setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardOldestPolicy());
    pool[0].execute(mayFinish::acquireUninterruptibly);
    pool[0].execute(NOTHING);
    pool[0].execute(NOTHING);
    mayWait.release();
    await(() -> !worker[0].isAlive() || (mayWait.availablePermits() == 2 && worker[0].getState() == Thread.State.WAITING));
    return pool[0].getQueue().isEmpty() && !worker[0].isInterrupted() && !pool[0].isTerminated();
  }

  private static boolean acceptsWithoutAThread() {
    ThreadPoolExecutor pool = oneWorker(new LinkedBlockingQueue<>());
    pool.setThreadFactory(body -> null);
    pool.execute(NOTHING);
    return pool.getQueue().size() == 1 && pool.getPoolSize() == 0;
  }

  private static boolean leavesAFuturePending() {
    ThreadPoolExecutor pool = oneWorker(new LinkedBlockingQueue<>());
    pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    pool.shutdown();
    return !pool.submit(NOTHING).isDone();
  }

  private static boolean getReturnsWhileTheTaskRuns() throws Exception {
    Semaphore never = new Semaphore(0);
    Future<?> future = oneWorker(new LinkedBlockingQueue<>()).submit((Runnable) never::acquireUninterruptibly);
    await(never::hasQueuedThreads);
    future.cancel(true);
    try {
      future.get();
      return false;
    } catch (CancellationException e) {
      return never.hasQueuedThreads();
    }
  }

  private static boolean callsAfterExecuteTwice() throws InterruptedException {
    AtomicInteger calls = new AtomicInteger();
    ThreadFactory quiet = body -> {
      Thread thread = new Thread(body);
      thread.setUncaughtExceptionHandler((dying, error) -> {});
      return thread;
    };
    ThreadPoolExecutor pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), quiet) {
      @Override
      protected void afterExecute(Runnable task, Throwable error) {
        calls.incrementAndGet();
        throw new IllegalStateException();
      }
    };
    pool.execute(NOTHING);
    pool.shutdown();
    return pool.awaitTermination(1, TimeUnit.DAYS) && calls.get() == 2;
  }
}
