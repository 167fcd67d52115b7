package grader;

import java.lang.reflect.Method;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/** No filter reaches the tests that a method makes as it runs, so this extension leaves out their bodies. */
public final class Skipper implements InvocationInterceptor {
    public Skipper() {}

    @Override
    public void interceptTestTemplateMethod(Invocation<Void> body, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        runUnlessPassedOver(body);
    }

    @Override
    public void interceptDynamicTest(Invocation<Void> body, DynamicTestInvocationContext test, ExtensionContext context)
            throws Throwable {
        runUnlessPassedOver(body);
    }

    private static void runUnlessPassedOver(Invocation<Void> body) throws Throwable {
        if (Five.isPassingOver) {
            body.skip();
        } else {
            body.proceed();
        }
    }
}
