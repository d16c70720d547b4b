import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The conformance adapter for java.util.concurrent.ThreadPoolExecutor, on JDK 8 and later. */
public final class JdkAdapter {
  public static void main(String[] arguments) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Pool pool = null;
    for (String line; (line = in.readLine()) != null; ) {
      Request request = new Request(line);
      if (request.text("op").equals("hello")) {
        System.out.println(hello(System.getProperty("java.specification.version")));
      } else if (request.text("op").equals("new")) {
        if (pool != null) pool.abandon();
        pool = new Pool(request, new CopyOnWriteArrayList<>(), new AtomicInteger());
        System.out.println(pool.figures("ok", new ArrayList<>()));
      } else {
        System.out.println(pool.replyTo(request));
      }
      System.out.flush();
    }
  }

  static String hello(String version) {
    return "{\"version\":1,\"name\":\"JDK " + version + "\",\"deviations\":[2," + (version.equals("1.8") ? 7 : 6) + "]}";
  }

  /** Requests are flat objects of words, numbers and booleans, and the JDK has no JSON parser. */
  static final class Request {
    private static final Pattern MEMBER = Pattern.compile("\"(\\w+)\"\\s*:\\s*\"?([-\\w]+)");
    private final Map<String, String> members = new HashMap<>();

    Request(String line) {
      for (Matcher member = MEMBER.matcher(line); member.find(); ) members.put(member.group(1), member.group(2));
    }

    String text(String key) {
      return members.getOrDefault(key, "");
    }

    int number(String key, int fallback) {
      return members.containsKey(key) ? Integer.parseInt(members.get(key)) : fallback;
    }
  }

  /** Runs until it is told how to end. It notes an interrupt and goes on waiting. */
  static final class Task implements Runnable {
    final int number;
    final int priority;
    final int age;
    final CountDownLatch gate = new CountDownLatch(1);
    volatile boolean mustThrow, isRunning, isInterrupted, ranOnCaller;

    Task(int number, int priority, int age) {
      this.number = number;
      this.priority = priority;
      this.age = age;
    }

    @Override
    public void run() {
      ranOnCaller = !(Thread.currentThread() instanceof Worker);
      if (ranOnCaller) return;
      isRunning = true;
      while (gate.getCount() > 0) {
        try {
          gate.await();
        } catch (InterruptedException e) {
          isInterrupted = true;
        }
      }
      if (mustThrow) throw new IllegalStateException("told to throw");
    }
  }

  static final class Worker extends Thread {
    volatile Task task;

    Worker(Runnable body) {
      super(body);
      setDaemon(true);
      setUncaughtExceptionHandler((thread, error) -> {});
    }
  }

  static final class Pool extends ThreadPoolExecutor {
    private static final long USUAL_KEEP_ALIVE = TimeUnit.HOURS.toNanos(1);

    private final List<Task> tasks = new ArrayList<>();
    private final List<Worker> workers;
    private final AtomicInteger activity;  // rises whenever a worker is made, or starts or ends a task
    private final AtomicInteger terminatedCalls = new AtomicInteger();
    private int rejected;
    private boolean isStopped;

    Pool(Request request, List<Worker> workers, AtomicInteger activity) {
      super(request.number("core", 0), request.number("maximum", 1), USUAL_KEEP_ALIVE, TimeUnit.NANOSECONDS, queueFor(request), body -> {
        Worker worker = new Worker(body);
        workers.add(worker);
        activity.incrementAndGet();
        return worker;
      });
      this.workers = workers;
      this.activity = activity;
      allowCoreThreadTimeOut(request.text("core_timeout").equals("true"));
      RejectedExecutionHandler policy = policyFor(request.text("policy"));
      setRejectedExecutionHandler((task, pool) -> {
        rejected++;
        policy.rejectedExecution(task, pool);
      });
      awaitRest();
    }

    static BlockingQueue<Runnable> queueFor(Request request) {
      int capacity = request.number("capacity", Integer.MAX_VALUE);
      switch (request.text("queue")) {
        case "synchronous":
          return new SynchronousQueue<>();
        case "lifo":
          return new LinkedBlockingDeque<Runnable>(capacity) {
            @Override
            public boolean offer(Runnable task) {
              return offerFirst(task);
            }
          };
        case "prioritized":
          Comparator<Runnable> urgentFirst = Comparator.comparingLong(task -> -(long) ((Task) task).priority);
          return new PriorityBlockingQueue<Runnable>(1, urgentFirst.thenComparingInt(task -> ((Task) task).age)) {
            @Override
            public boolean offer(Runnable task) {
              return size() < capacity && super.offer(task);
            }
          };
        default:
          return new LinkedBlockingQueue<>(capacity);
      }
    }

    static RejectedExecutionHandler policyFor(String name) {
      switch (name) {
        case "caller_runs": return new CallerRunsPolicy();
        case "discard": return new DiscardPolicy();
        case "discard_oldest": return new DiscardOldestPolicy();
        default: return new AbortPolicy();
      }
    }

    @Override
    protected void beforeExecute(Thread thread, Runnable task) {
      ((Worker) thread).task = (Task) task;
      activity.incrementAndGet();
    }

    @Override
    protected void afterExecute(Runnable task, Throwable error) {
      super.afterExecute(task, error);
      ((Task) task).isRunning = false;
      ((Worker) Thread.currentThread()).task = null;
      activity.incrementAndGet();
    }

    @Override
    protected void terminated() {
      terminatedCalls.incrementAndGet();
    }

    String replyTo(Request request) {
      List<Integer> drained = new ArrayList<>();
      String answer;
      try {
        answer = perform(request, drained);
      } catch (RejectedExecutionException | IllegalArgumentException | StackOverflowError e) {
        answer = "refused";
      }
      awaitRest();
      return figures(answer, drained);
    }

    private String perform(Request request, List<Integer> drained) {
      int number = request.number("task", 0);
      Task named = tasks.stream().filter(task -> task.number == number).reduce(null, (older, newer) -> newer);
      switch (request.text("op")) {
        case "execute": return submitGated(new Task(number, request.number("priority", 0), tasks.size()));
        case "remove": return named != null && remove(named) ? "ok" : "refused";
        case "prestart": return prestartCoreThread() ? "ok" : "refused";
        case "finish":
        case "throw":
          named.mustThrow = request.text("op").equals("throw");
          named.gate.countDown();
          break;
        case "expire": expire(); break;
        case "resize": resize(request.number("core", 0), request.number("maximum", 0)); break;
        case "set_core": setCorePoolSize(request.number("core", 0)); break;
        case "core_timeout": allowCoreThreadTimeOut(request.text("allow").equals("true")); break;
        case "shutdown": shutdown(); break;
        case "shutdown_now":
          isStopped = true;
          for (Runnable task : shutdownNow()) drained.add(((Task) task).number);
          break;
        default: throw new UnsupportedOperationException(request.text("op"));
      }
      return "ok";
    }

    private String submitGated(Task task) {
      tasks.add(task);
      int rejectedBefore = rejected;
      execute(task);
      // A synchronous queue shows no sign of a task that is on its way to a worker.
      if (rejected == rejectedBefore && getQueue() instanceof SynchronousQueue) {
        while (!task.isRunning) Thread.yield();
      }
      return task.ranOnCaller ? "ran_on_caller" : "ok";
    }

    /** The JDK has only the two setters, so this checks the pair itself and picks an order that works. */
    private void resize(int core, int maximum) {
      if (core < 0 || maximum < Math.max(core, 1)) throw new IllegalArgumentException();
      if (maximum >= getCorePoolSize()) setMaximumPoolSize(maximum);
      setCorePoolSize(core);
      setMaximumPoolSize(maximum);
    }

    private void expire() {
      setKeepAliveTime(1, TimeUnit.NANOSECONDS);
      awaitRest();
      setKeepAliveTime(USUAL_KEEP_ALIVE, TimeUnit.NANOSECONDS);
    }

    void abandon() {
      shutdownNow();
      for (Task task : tasks) task.gate.countDown();
    }

    private void awaitRest() {
      for (;; Thread.yield()) {
        int before = activity.get();
        workers.removeIf(worker -> worker.getState() == Thread.State.TERMINATED);
        if (workers.stream().allMatch(this::isAtRest) && activity.get() == before) return;
      }
    }

    /** The flag is read first: a worker leaves its wait before it clears an interrupt. */
    private boolean isAtRest(Worker worker) {
      Task task = worker.task;
      if (worker.isInterrupted()) return false;
      Thread.State state = worker.getState();
      if (task != null) return state == Thread.State.WAITING && task.isRunning && task.gate.getCount() > 0;
      boolean isLongWait = state == Thread.State.WAITING
          || (state == Thread.State.TIMED_WAITING && getKeepAliveTime(TimeUnit.NANOSECONDS) == USUAL_KEEP_ALIVE);
      return isLongWait && isOnQueue(LockSupport.getBlocker(worker)) && getQueue().isEmpty() && !isShutdown();
    }

    /** And not on one of the pool's or the queue's locks. */
    private static boolean isOnQueue(Object blocker) {
      return blocker instanceof Condition || (blocker != null && blocker.getClass().getName().contains("SynchronousQueue"));
    }

    String figures(String answer, List<Integer> drained) {
      String state = isTerminated() ? "terminated" : isStopped ? "stop" : isShutdown() ? "shutdown" : "running";
      return String.format(java.util.Locale.ROOT,
          "{\"answer\":\"%s\",\"state\":\"%s\",\"pool_size\":%d,\"active\":%d,\"largest\":%d,\"queued\":%d,\"tasks\":%d,"
              + "\"completed\":%d,\"rejected\":%d,\"terminated_calls\":%d,\"running\":%s,\"interrupted\":%s,\"drained\":%s}",
          answer, state, getPoolSize(), getActiveCount(), getLargestPoolSize(), getQueue().size(), getTaskCount(),
          getCompletedTaskCount(), rejected, terminatedCalls.get(), numbersOf(task -> task.isRunning),
          numbersOf(task -> task.isRunning && task.isInterrupted), drained);
    }

    private List<Integer> numbersOf(Predicate<Task> matches) {
      return tasks.stream().filter(matches).map(task -> task.number).collect(Collectors.toList());
    }
  }
}
