import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;

/** Threads build many times the heap's size in trees, so the collector stops them often. */
public class Trees {
  record Node(Node left, Node right) {}

  static Node build(int depth) {
    return depth == 0 ? null : new Node(build(depth - 1), build(depth - 1));
  }

  static long count(Node node) {
    return node == null ? 0 : 1 + count(node.left) + count(node.right);
  }

  public static void main(String[] arguments) throws InterruptedException {
    var nodes = new AtomicLong();
    var threads = new Thread[8];
    for (int i = 0; i < threads.length; i++) {
      threads[i] = new Thread(() -> {
        for (int tree = 0; tree < 200; tree++) nodes.addAndGet(count(build(15)));
      });
      threads[i].start();
    }
    for (var thread : threads) thread.join();
    var collectors = ManagementFactory.getGarbageCollectorMXBeans().stream();
    System.out.println(nodes + " nodes");
    System.out.println("collected " + collectors.anyMatch(gc -> gc.getCollectionCount() > 0));
  }
}
