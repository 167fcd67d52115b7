package grader;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import junit.framework.TestCase;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs JUnit 4 with a listener. */
final class Four extends RunListener implements Main.Framework {
    /** JUnit reports a class that it cannot run as a test of this name. */
    private static final String BROKEN_CLASS = "initializationError";

    /** Two tests may have equal descriptions, and some runners make their descriptions anew. */
    private final Map<Description, String> keysByIdentity = new IdentityHashMap<>();
    private final Map<Description, String> keys = new HashMap<>();
    private final Map<String, Integer> places = new HashMap<>();
    /** A suite may run a class that is also run by itself. */
    private final Set<String> started = new HashSet<>();

    private Main harness;
    private String classKey;
    private String testKey;
    private String status;
    private String message;

    @Override
    public String version() {
        return new JUnitCore().getVersion();
    }

    @Override
    public void run(List<Class<?>> classes, Main main) {
        harness = main;
        for (Class<?> owner : classes) {
            classKey = owner.getName() + Main.SEPARATOR;
            if (hasTests(owner) && !harness.isPassedOver(classKey)) {
                harness.tell("enter", classKey);
                run(Request.aClass(owner).getRunner());
                harness.end(classKey, "passed", "");
            }
        }
    }

    private static boolean hasTests(Class<?> owner) {
        boolean isTest = TestCase.class.isAssignableFrom(owner);
        for (Class<?> level = owner; level != null; level = level.getSuperclass()) {
            for (Method method : level.getDeclaredMethods()) {
                isTest |= method.isAnnotationPresent(Test.class);
                isTest |= method.getName().equals("suite") && junit.framework.Test.class == method.getReturnType();
            }
        }
        return owner.isAnnotationPresent(RunWith.class) || isTest && !Modifier.isAbstract(owner.getModifiers());
    }

    private void run(Runner runner) {
        places.clear();
        keys.clear();
        Filter unseen = new Filter() {
            @Override
            public boolean shouldRun(Description test) {
                boolean isWanted = test.isTest() && !harness.isPassedOver(keyOf(test)) && !started.contains(keyOf(test));
                for (Description child : test.getChildren()) {
                    isWanted |= shouldRun(child);
                }
                return isWanted;
            }

            @Override
            public String describe() {
                return "the tests that are still to be run";
            }
        };
        number(runner.getDescription());
        try {
            unseen.apply(runner);
        } catch (NoTestsRemainException none) {
            return;
        }
        JUnitCore core = new JUnitCore();
        core.addListener(this);
        core.run(runner);
    }

    private void number(Description test) {
        if (test.isTest()) {
            // What follows a method's name may come from the student's toString().
            String method = test.getClassName() + Main.SEPARATOR + String.valueOf(test.getMethodName()).split("[\\[(]")[0];
            Integer place = places.get(method);
            places.put(method, place == null ? 1 : place + 1);
            keysByIdentity.put(test, method + Main.SEPARATOR + (place == null ? 0 : place) + Main.SEPARATOR);
            keys.putIfAbsent(test, keysByIdentity.get(test));
        }
        for (Description child : test.getChildren()) {
            number(child);
        }
    }

    private String keyOf(Description test) {
        if (!keys.containsKey(test)) {
            number(test);
        }
        return keysByIdentity.getOrDefault(test, keys.get(test));
    }

    @Override
    public void testStarted(Description test) {
        if (!BROKEN_CLASS.equals(test.getMethodName())) {
            testKey = keyOf(test);
            status = "passed";
            message = "";
            started.add(testKey);
            harness.start(testKey, test.getClassName(), test.getMethodName() == null ? test.getDisplayName() : test.getMethodName());
        }
    }

    @Override
    public void testFinished(Description test) {
        if (testKey != null) {
            harness.end(testKey, status, message);
            testKey = null;
        }
    }

    @Override
    public void testFailure(Failure failure) {
        note("failed", failure.getDescription(), Main.describe(failure.getException()));
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        note("skipped", failure.getDescription(), String.valueOf(failure.getMessage()));
    }

    @Override
    public void testIgnored(Description test) {
        testStarted(test);
        note("skipped", test, "It is marked @Ignore.");
        testFinished(test);
    }

    /** Outside a test, the problem is that of a class. */
    private void note(String kind, Description where, String text) {
        if (testKey != null) {
            status = status.equals("failed") ? status : kind;
            message += text;
        } else {
            harness.end(where.getTestClass() == null ? classKey : where.getClassName() + Main.SEPARATOR, kind, text);
        }
    }
}
