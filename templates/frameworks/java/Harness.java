package grader;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the main classes for JUnit 4 and 5 share. Each is started with {@code CLASSES FILE REPORT [ID]}. Without an id it
 * lists the tests of FILE in REPORT. With one it runs that test, and adds the seal to the report if the test passed.
 */
final class Harness {
    private static final int MOST_FRAMES = 6;
    private static final int MOST_CAUSES = 3;

    /** The id of the test to run, or null. */
    final String wanted;

    private final String[] arguments;
    private final String seal;
    private final StringBuilder cases = new StringBuilder();
    private boolean hasRun;
    private boolean hasProblem;

    Harness(String[] arguments) throws IOException {
        this.arguments = arguments;
        wanted = arguments.length > 3 ? arguments[3] : null;
        seal = new String(Files.readAllBytes(Paths.get(".seal")), StandardCharsets.UTF_8);
        Files.delete(Paths.get(".seal"));
    }

    /** The top-level classes of the test file. A class file holds the name of its source, after the name's length. */
    List<Class<?>> testClasses() throws IOException, ClassNotFoundException {
        Path root = Paths.get(arguments[0]);
        byte[] source = Paths.get(arguments[1]).getFileName().toString().getBytes(StandardCharsets.UTF_8);
        String constant = "\1\0" + (char) source.length + new String(source, StandardCharsets.ISO_8859_1);
        List<Class<?>> classes = new ArrayList<>();
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path path : paths.sorted().toArray(Path[]::new)) {
                String name = root.relativize(path).toString();
                if (name.matches("[^$]*\\.class")
                        && new String(Files.readAllBytes(path), StandardCharsets.ISO_8859_1).contains(constant)) {
                    classes.add(load(name.substring(0, name.lastIndexOf('.')).replace('/', '.')));
                }
            }
        }
        return classes;
    }

    static Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name, false, Harness.class.getClassLoader());
    }

    void addTest(String className, String name, String id) {
        hasRun = true;
        String owner = className.substring(className.lastIndexOf('.') + 1).replace('$', '.');
        cases.append("<testcase classname=\"").append(escape(owner)).append("\" name=\"").append(escape(name));
        cases.append("\" id=\"").append(escape(id)).append("\"/>\n");
    }

    void addSkip(String reason) {
        addProblem("skipped", reason == null ? "" : reason);
    }

    /** Leaves out the frames of JUnit and of Java itself, which are most of a trace. */
    void addFailure(Throwable thrown) {
        StringBuilder text = new StringBuilder();
        for (int depth = 0; thrown != null && depth < MOST_CAUSES; depth++, thrown = thrown.getCause()) {
            text.append(depth > 0 ? "Caused by: " : "").append(thrown).append('\n');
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
        addProblem("failure", text.toString());
    }

    private void addProblem(String kind, String text) {
        hasProblem = true;
        cases.append("<testcase><").append(kind).append('>').append(escape(text));
        cases.append("</").append(kind).append("></testcase>\n");
    }

    private static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        for (char letter : text.toCharArray()) {
            if ("&<\"\n\r\t".indexOf(letter) >= 0) {
                escaped.append("&#").append((int) letter).append(';');
            } else {
                escaped.append(letter < ' ' ? '?' : letter);
            }
        }
        return escaped.toString();
    }

    /** Writes the report and ends the program, whatever threads a test has left. */
    void finish() throws IOException {
        boolean hasPassed = hasRun && !hasProblem;
        StringBuilder report = new StringBuilder("<testsuite>\n").append(cases).append("</testsuite>\n");
        if (hasPassed) {
            report.append("<!-- ").append(seal).append(" -->\n");
        }
        Files.write(Paths.get(arguments[2]), report.toString().getBytes(StandardCharsets.UTF_8));
        System.exit(hasPassed || wanted == null ? 0 : 1);
    }
}
