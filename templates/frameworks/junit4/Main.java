package grader;

import java.lang.reflect.Modifier;
import org.junit.internal.runners.ErrorReportingRunner;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Lists or runs JUnit 4 tests, as {@link Harness} describes. Without arguments it prints JUnit's version. */
public final class Main extends RunListener {
    private final Harness harness;

    private Main(Harness harness) {
        this.harness = harness;
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0) {
            System.out.println(new JUnitCore().getVersion());
            return;
        }
        Harness harness = new Harness(arguments);
        Main main = new Main(harness);
        JUnitCore core = new JUnitCore();
        core.addListener(main);
        if (harness.wanted == null) {
            for (Class<?> owner : harness.testClasses()) {
                Runner runner = Request.aClass(owner).getRunner();
                int modifiers = owner.getModifiers();
                if (!(runner instanceof ErrorReportingRunner)) {
                    main.list(owner, runner.getDescription());
                } else if (Modifier.isPublic(modifiers) && !Modifier.isAbstract(modifiers)) {
                    core.run(runner);
                }
            }
        } else {
            String[] parts = harness.wanted.split(" ", 2);
            core.run(Request.aClass(Harness.load(parts[0])).filterWith(new Named(parts[1])));
        }
        harness.finish();
    }

    private void list(Class<?> owner, Description test) {
        if (test.isTest() && test.getMethodName() != null) {
            harness.addTest(test.getClassName(), test.getMethodName(), owner.getName() + " " + test.getDisplayName());
        }
        for (Description child : test.getChildren()) {
            list(owner, child);
        }
    }

    @Override
    public void testFinished(Description test) {
        if (harness.wanted != null) {
            harness.addTest(test.getClassName(), test.getDisplayName(), harness.wanted);
        }
    }

    @Override
    public void testFailure(Failure failure) {
        harness.addFailure(failure.getException());
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        harness.addSkip(failure.getMessage());
    }

    @Override
    public void testIgnored(Description test) {
        harness.addSkip("It is marked @Ignore.");
    }

    /** Keeps the test of one name, and the suites that hold it. */
    private static final class Named extends Filter {
        private final String name;

        Named(String name) {
            this.name = name;
        }

        @Override
        public boolean shouldRun(Description test) {
            boolean isWanted = test.getDisplayName().equals(name);
            for (Description child : test.getChildren()) {
                isWanted |= shouldRun(child);
            }
            return isWanted;
        }

        @Override
        public String describe() {
            return name;
        }
    }
}
