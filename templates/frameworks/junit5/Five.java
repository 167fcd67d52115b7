package grader;

import java.lang.reflect.Modifier;
import java.util.List;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs JUnit 5 with a listener. */
public final class Five implements Main.Framework, TestExecutionListener {
    /** The test that has just started is one that a method makes, and is not to be run. */
    static boolean isPassingOver;

    private Main harness;
    private TestPlan plan;

    Five() {}

    @Override
    public String version() {
        // It fails where the engine is missing.
        LauncherFactory.create();
        String version = Launcher.class.getPackage().getImplementationVersion();
        return version == null || !version.matches("\\d.*") ? "installed" : "platform " + version;
    }

    @Override
    public void run(List<Class<?>> classes, Main main) {
        harness = main;
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        for (Class<?> owner : classes) {
            if (!owner.isMemberClass() || Modifier.isStatic(owner.getModifiers())) {
                request.selectors(DiscoverySelectors.selectClass(owner));
            }
        }
        // The tests of JUnit 4 are run by JUnit 4 itself.
        request.filters(EngineFilter.excludeEngines("junit-vintage"));
        request.configurationParameter("junit.jupiter.execution.parallel.enabled", "false");
        if (harness.passesOverAny()) {
            PostDiscoveryFilter filter = test -> FilterResult.includedIf(!harness.isPassedOver(keyOf(test.getUniqueId().toString())));
            request.filters(filter).configurationParameter("junit.jupiter.extensions.autodetection.enabled", "true");
        }
        LauncherFactory.create().execute(request.build(), this);
    }

    /** An id names a test's class and method, and the place of its parameters. */
    private static String keyOf(String id) {
        return id.replace("/", Main.SEPARATOR) + Main.SEPARATOR;
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        start(test);
        harness.end(keyOf(test.getUniqueId()), "skipped", reason);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        isPassingOver = harness.isPassedOver(keyOf(test.getUniqueId()));
        if (test.isTest() && !isPassingOver) {
            start(test);
        } else if (!test.isTest()) {
            harness.tell("enter", keyOf(test.getUniqueId()));
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        String key = keyOf(test.getUniqueId());
        Throwable thrown = result.getThrowable().orElse(null);
        if (harness.isPassedOver(key)) {
            return;
        } else if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
            harness.end(key, "skipped", thrown == null ? null : thrown.getMessage());
        } else {
            harness.end(key, result.getStatus() == TestExecutionResult.Status.SUCCESSFUL ? "passed" : "failed", Main.describe(thrown));
        }
    }

    /** A test that a method makes is named after the method, with its display name as the parameter. */
    private void start(TestIdentifier test) {
        TestIdentifier maker = test;
        while (maker.getUniqueId().matches(".*/\\[(test-template-invocation|dynamic-test|dynamic-container):#\\d+]")) {
            maker = plan.getParent(maker).get();
        }
        TestSource source = maker.getSource().orElse(null);
        MethodSource method = source instanceof MethodSource ? (MethodSource) source : null;
        String name = method == null ? maker.getDisplayName() : method.getMethodName();
        if (maker != test) {
            name += "[" + test.getDisplayName().replaceFirst("^\\[\\d+] ", "") + "]";
        }
        harness.start(keyOf(test.getUniqueId()), method == null ? "" : method.getClassName(), name);
    }
}
