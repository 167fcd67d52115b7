package grader;

import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Lists or runs JUnit 5 tests, as {@link Harness} describes. Listing runs them too, since parameterized and dynamic tests
 * exist only then. Without arguments it prints JUnit's version.
 */
public final class Main implements TestExecutionListener {
    private final Harness harness;
    private TestPlan plan;

    private Main(Harness harness) {
        this.harness = harness;
    }

    public static void main(String[] arguments) throws Exception {
        JupiterTestEngine engine = new JupiterTestEngine();
        if (arguments.length == 0) {
            System.out.println(engine.getVersion().filter(version -> version.matches("\\d.*")).orElse("installed"));
            return;
        }
        Harness harness = new Harness(arguments);
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        if (harness.wanted == null) {
            harness.testClasses().forEach(owner -> request.selectors(DiscoverySelectors.selectClass(owner)));
        } else {
            request.selectors(DiscoverySelectors.selectUniqueId(harness.wanted));
        }
        LauncherConfig config = LauncherConfig.builder()
                .enableTestEngineAutoRegistration(false)
                .enableTestExecutionListenerAutoRegistration(false)
                .addTestEngines(engine)
                .build();
        LauncherFactory.create(config).execute(request.build(), new Main(harness));
        harness.finish();
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        add(test);
        if (harness.wanted != null) {
            harness.addSkip(reason);
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Throwable thrown = result.getThrowable().orElse(null);
        boolean hasPassed = result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
        // A class whose set-up fails is listed in place of its tests, so that they do not vanish unseen.
        if (test.isTest() || !hasPassed) {
            add(test);
        }
        // A list only names the tests. Each one's own run shows what is wrong with it.
        if (harness.wanted == null) {
            return;
        }
        if (result.getStatus() == TestExecutionResult.Status.ABORTED) {
            harness.addSkip(thrown == null ? null : thrown.getMessage());
        } else if (!hasPassed) {
            harness.addFailure(thrown);
        }
    }

    /** A test that a method makes is named after the method, with its display name as the parameter. */
    private void add(TestIdentifier test) {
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
        harness.addTest(method == null ? "" : method.getClassName(), name, test.getUniqueId());
    }
}
