// Runs doctest with a reporter that only listens.

#define DOCTEST_CONFIG_IMPLEMENT
// The sandbox reports a crash, and can tell more of one that no handler has seen.
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS
#include <map>

#include "grader-framework.h"
#include "harness.h"

namespace {

struct Test {
    std::string key, name;
};

// These are in the order in which doctest runs them.
std::vector<const doctest::TestCaseData*> listed;
std::map<const doctest::TestCaseData*, Test> tests;

// The tests of one template share a line, and are named "NAME<TYPE>".
void name_tests() {
    std::map<std::string, int> sharers, seen;
    const auto line_of = [](const doctest::TestCaseData* test) { return std::to_string(test->m_line); };
    const auto method_of = [&](const doctest::TestCaseData* test) {
        const std::string name = test->m_name;
        return key_of({name.substr(0, name.find('<')), line_of(test)});
    };
    for (const doctest::TestCaseData* test : listed) sharers[method_of(test)]++;
    for (const doctest::TestCaseData* test : listed) {
        std::string name = test->m_name;
        const std::string method = method_of(test);
        const size_t bracket = name.find('<');
        const bool has_type = bracket != std::string::npos && bracket > 0 && name.back() == '>' && name[bracket - 1] != ' ';
        if (bracket != std::string::npos && (sharers[method] > 1 || has_type)) {
            name = name.substr(0, bracket) + "[" + name.substr(bracket + 1, name.size() - bracket - 2) + "]";
        }
        tests[test] = {method + key_of({std::to_string(seen[method]++)}), name};
    }
}

struct Listener : doctest::IReporter {
    const doctest::TestCaseData* current = nullptr;
    std::string message;

    explicit Listener(const doctest::ContextOptions&) {}

    void report_query(const doctest::QueryData& query) override { listed.assign(query.data, query.data + query.num_data); }

    void test_case_start(const doctest::TestCaseData& test) override {
        current = &test;
        message.clear();
        tell({"start", tests[current].key, test.m_test_suite, tests[current].name, ""});
    }

    void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
        using namespace doctest::TestCaseFailureReason;
        const bool was_meant = (stats.failure_flags & (ShouldHaveFailedAndDid | CouldHaveFailedAndDid | FailedExactlyNumTimes)) != 0;
        if (stats.failure_flags & (ShouldHaveFailedButDidnt | DidntFailExactlyNumTimes)) message += "The test is meant to fail otherwise.";
        if (stats.failure_flags & Timeout) message += "The test took longer than its own timeout.";
        tell({"end", tests[current].key, stats.failure_flags == 0 || was_meant ? "passed" : "failed", "", message});
    }

    void test_case_exception(const doctest::TestCaseException& thrown) override {
        add_problem(message, nullptr, 0, std::string("An exception escaped: ") + thrown.error_string.c_str());
    }

    void log_assert(const doctest::AssertData& check) override {
        if (!check.m_failed || (check.m_at & doctest::assertType::is_warn)) return;
        std::string text = std::string(doctest::assertString(check.m_at)) + "( " + check.m_expr + " ) is not correct";
        if (check.m_threw) text += std::string("\nthrew: ") + check.m_exception.c_str();
        if (check.m_decomp.size() > 0) text += std::string("\nvalues: ") + check.m_decomp.c_str();
        add_problem(message, check.m_file, check.m_line, text + context());
    }

    void log_message(const doctest::MessageData& said) override {
        if (!(said.m_severity & doctest::assertType::is_warn)) add_problem(message, said.m_file, said.m_line, said.m_string.c_str());
    }

    static std::string context() {
        std::ostringstream text;
        for (int index = 0; index < get_num_active_contexts(); index++) get_active_contexts()[index]->stringify(&(text << "\n"));
        return text.str();
    }

    void test_run_start() override {}
    void test_run_end(const doctest::TestRunStats&) override {}
    void test_case_reenter(const doctest::TestCaseData&) override {}
    void subcase_start(const doctest::SubcaseSignature&) override {}
    void subcase_end() override {}
    void test_case_skipped(const doctest::TestCaseData&) override {}
};

int run(const std::string& option, const std::string& other) {
    const char* const arguments[] = {"tests", "--reporters=grader", "--no-breaks", option.c_str(), other.c_str()};
    return doctest::Context(5, arguments).run();
}

}  // namespace

DOCTEST_REGISTER_REPORTER("grader", 1, Listener);

int main() {
    run("--list-test-cases", "");
    name_tests();
    // doctest takes a name for a pattern, so each stretch of wanted tests is chosen by its places, which count from 1.
    int status = 0;
    for (size_t first = 0, end = 0; first < listed.size(); first = ++end) {
        while (end < listed.size() && !is_passed_over(tests[listed[end]].key)) end++;
        if (end > first) status |= run("--first=" + std::to_string(first + 1), "--last=" + std::to_string(end));
    }
    tell({"done"});
    return status;
}
