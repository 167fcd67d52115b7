// Runs Catch2, of version 2 or 3, with a reporter that only listens.

#define CATCH_CONFIG_RUNNER
#define CATCH_AMALGAMATED_CUSTOM_MAIN
// The sandbox reports a crash, and can tell more of one that no handler has seen.
#define CATCH_CONFIG_NO_POSIX_SIGNALS
#include "grader-framework.h"
#include "harness.h"
#if __has_include("lib/catch_amalgamated.cpp")
#include "lib/catch_amalgamated.cpp"
#elif CATCH_VERSION_MAJOR >= 3 && !__has_include("lib/catch_amalgamated.hpp")
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <catch2/reporters/catch_reporter_streaming_base.hpp>
#endif

namespace {

#if CATCH_VERSION_MAJOR >= 3
using Base = Catch::StreamingReporterBase;
using Handled = void;
#else
class Listener;
using Base = Catch::StreamingReporterBase<Listener>;
using Handled = bool;
#endif

class Listener : public Base {
  public:
    using Base::Base;
    static std::string getDescription() { return "Tells the grader of each test"; }

    void testCaseStarting(const Catch::TestCaseInfo& test) override {
        Base::testCaseStarting(test);
        key = key_of({std::to_string(test.lineInfo.line), test.name});
        message.clear();
        tell({"start", key, std::string(test.className), test.name, ""});
    }

    void assertionStarting(const Catch::AssertionInfo&) override {}

    Handled assertionEnded(const Catch::AssertionStats& stats) override {
        const Catch::AssertionResult& result = stats.assertionResult;
        if (!result.isOk() && message.size() <= LONGEST_MESSAGE) {
            std::string text = result.hasExpression() ? result.getExpressionInMacro() : "";
            if (result.hasExpandedExpression()) text += "\nwith expansion: " + result.getExpandedExpression();
            if (result.getResultType() == Catch::ResultWas::ThrewException) text += "\nwith an unexpected exception:";
            for (const Catch::MessageInfo& info : stats.infoMessages) text += "\n" + info.message;
            add_problem(message, result.getSourceInfo().file, result.getSourceInfo().line, text);
        }
        return Handled(true);
    }

    void testCaseEnded(const Catch::TestCaseStats& stats) override {
        const Catch::Counts& counts = stats.totals.testCases;
        const char* status = counts.failed > 0 ? "failed" : counts.passed + counts.failedButOk > 0 ? "passed" : "skipped";
        if (counts.failed > 0 && message.empty()) message = "The test is meant to fail, and it passed.";
        tell({"end", key, status, "", message});
        Base::testCaseEnded(stats);
    }

  private:
    std::string key, message;
};

std::string name_in(const std::string& key) {
    const size_t start = key.find(SEPARATOR) + 1;
    return key.substr(start, key.size() - start - 1);
}

// Catch2 reads a star at either end of a name as any text, and has no way to quote it.
bool selects(std::string pattern, const std::string& name) {
    const bool may_lead = !pattern.empty() && pattern.front() == '*';
    if (may_lead) pattern.erase(0, 1);
    const bool may_trail = !pattern.empty() && pattern.back() == '*';
    if (may_trail) pattern.pop_back();
    const size_t at = may_trail ? name.find(pattern) : name.rfind(pattern);
    return at != std::string::npos && (may_lead || at == 0) && (may_trail || at + pattern.size() == name.size());
}

std::string quoted(const std::string& name) {
    std::string text = "\"";
    for (const char letter : name) text += (letter == '\\' || letter == '"' || letter == ',' ? "\\" : "") + std::string(1, letter);
    return text + "\"";
}

// Names each test that is wanted, less the others that its name would select. Without a list, it names only the others.
std::string test_spec() {
    std::string spec;
    for (const std::string& wanted : orders->wanted.empty() ? std::vector<std::string>{""} : orders->wanted) {
        spec += wanted.empty() ? "" : "," + quoted(name_in(wanted));
        for (const std::string& key : orders->passed_over) {
            const std::string other = name_in(key);
            if (wanted.empty() || (selects(name_in(wanted), other) && !selects(other, name_in(wanted)))) spec += " ~" + quoted(other);
        }
    }
    return spec.substr(1);
}

}  // namespace

CATCH_REGISTER_REPORTER("grader", Listener)

int main(int, char** argv) {
    std::vector<const char*> arguments = {argv[0], "--reporter", "grader", "--order", "decl", "--rng-seed", "1"};
    const std::string spec = orders->passed_over.empty() ? "" : test_spec();
    if (!spec.empty()) arguments.push_back(spec.c_str());
    const int status = Catch::Session().run(static_cast<int>(arguments.size()), arguments.data());
    tell({"done"});
    return status == 0 ? 0 : 1;
}
