package grader;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs the tests of one file with JUnit 5 and then JUnit 4, as far as the harness was built with each. It is started with
 * {@code CLASSES FILE}, or without arguments to print JUnit's version. src/judge/entries.rs describes what it writes.
 */
public final class Main {
    static final String SEPARATOR = "\u001f";
    private static final int MOST_FRAMES = 6;
    private static final int MOST_CAUSES = 3;
    private static final int LONGEST_FIELD = 4000;

    /** One version of JUnit. */
    interface Framework {
        String version();

        void run(List<Class<?>> classes, Main harness);
    }

    private final String seal;
    private final List<String> passedOver = new ArrayList<>();

    /** A test may close or replace {@code System.err}. */
    private final FileOutputStream channel = new FileOutputStream(FileDescriptor.err) {
        @Override
        public void close() {}
    };

    private Main() throws IOException {
        List<String> orders = Files.readAllLines(Paths.get(".seal"));
        Files.delete(Paths.get(".seal"));
        seal = orders.get(0);
        for (String order : orders) {
            if (order.startsWith("-")) {
                passedOver.add(order.substring(1));
            }
        }
        System.setErr(new PrintStream(channel, true, "UTF-8"));
    }

    public static void main(String[] arguments) throws Exception {
        List<Framework> frameworks = new ArrayList<>();
        for (String name : new String[] {"Five", "Four"}) {
            if (Main.class.getResource(name + ".class") != null) {
                frameworks.add((Framework) Class.forName("grader." + name).getDeclaredConstructor().newInstance());
            }
        }
        if (arguments.length == 0) {
            System.out.println(frameworks.get(0).version());
            return;
        }
        Main harness = new Main();
        List<Class<?>> classes = classesOf(Paths.get(arguments[0]), Paths.get(arguments[1]));
        for (Framework framework : frameworks) {
            framework.run(classes, harness);
        }
        harness.tell("done");
        // A test may have left threads behind.
        Runtime.getRuntime().halt(0);
    }

    /** The named classes of the test file. A class file holds the name of its source, after the name's length. */
    private static List<Class<?>> classesOf(Path root, Path file) throws IOException, ClassNotFoundException {
        byte[] source = file.getFileName().toString().getBytes(StandardCharsets.UTF_8);
        String constant = "\1\0" + (char) source.length + new String(source, StandardCharsets.ISO_8859_1);
        List<Class<?>> classes = new ArrayList<>();
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path path : paths.sorted().toArray(Path[]::new)) {
                String name = root.relativize(path).toString();
                if (name.endsWith(".class") && !name.matches(".*\\$\\d.*")
                        && new String(Files.readAllBytes(path), StandardCharsets.ISO_8859_1).contains(constant)) {
                    name = name.substring(0, name.lastIndexOf('.')).replace('/', '.');
                    classes.add(Class.forName(name, false, Main.class.getClassLoader()));
                }
            }
        }
        classes.sort((one, other) -> one.getName().compareTo(other.getName()));
        return classes;
    }

    boolean passesOverAny() {
        return !passedOver.isEmpty();
    }

    boolean isPassedOver(String key) {
        for (String start : passedOver) {
            if (key.startsWith(start)) {
                return true;
            }
        }
        return false;
    }

    void start(String key, String className, String name) {
        tell("start", key, className.substring(className.lastIndexOf('.') + 1).replace('$', '.'), name, "");
    }

    void end(String key, String status, String message) {
        tell("end", key, status, "", message == null ? "" : message);
        if (status.equals("failed") && isAnotherThreadRunning()) {
            // JUnit cannot stop a test that is past its own timeout, which would use up the time of those after it.
            Runtime.getRuntime().halt(0);
        }
    }

    private static boolean isAnotherThreadRunning() {
        Thread[] threads = new Thread[Thread.activeCount()];
        for (int index = Thread.enumerate(threads) - 1; index >= 0; index--) {
            boolean isTimed = threads[index].getName().matches("Time-limited test|junit-.*timeout.*");
            if (isTimed && threads[index].getState() == Thread.State.RUNNABLE && threads[index].isInterrupted()) {
                return true;
            }
        }
        return false;
    }

    void tell(String... fields) {
        StringBuilder line = new StringBuilder(seal);
        for (String field : fields) {
            String kept = field.substring(0, Math.min(field.length(), LONGEST_FIELD));
            line.append(kept.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")).append('\t');
        }
        line.setCharAt(line.length() - 1, '\n');
        try {
            channel.write(line.toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            Runtime.getRuntime().halt(1);
        }
    }

    /** Leaves out the frames of JUnit and of Java itself, which are most of a trace. */
    static String describe(Throwable thrown) {
        StringBuilder text = new StringBuilder();
        for (int depth = 0; thrown != null && depth < MOST_CAUSES; depth++, thrown = thrown.getCause()) {
            String said = String.valueOf(thrown);
            text.append(depth > 0 ? "Caused by: " : "").append(said, 0, Math.min(said.length(), LONGEST_FIELD / 2)).append('\n');
            int shown = 0;
            for (StackTraceElement frame : thrown.getStackTrace()) {
                boolean isLibrary = frame.getClassName().matches("(org\\.(junit|hamcrest)|junit|java|jdk|sun|grader)\\..*");
                if (!isLibrary && ++shown > MOST_FRAMES) {
                    break;
                } else if (!isLibrary) {
                    text.append("  at ").append(frame).append('\n');
                }
            }
        }
        return text.toString();
    }
}
