// Runs GoogleTest with a listener.

#include <map>

#include "grader-framework.h"
#include "harness.h"

namespace {

std::string before_last_slash(const std::string& text) { return text.substr(0, text.rfind('/')); }

// "Small/Stack.Pops/3" and "Stack/3.Pops" become "Stack.Pops[Small/3]" and "Stack.Pops[3]".
std::string name_of(const testing::TestInfo& test) {
    std::string suite = test.test_suite_name();
    std::string name = test.name();
    std::string parameter;
    if (test.type_param() != nullptr || test.value_param() != nullptr) {
        std::string& holder = test.type_param() != nullptr ? suite : name;
        parameter = holder.substr(holder.rfind('/') + 1);
        holder = before_last_slash(holder);
    }
    const size_t first = suite.find('/');
    if (first != std::string::npos) parameter = suite.substr(0, first + 1) + parameter;
    return suite.substr(first + 1) + "." + name + (parameter.empty() ? "" : "[" + parameter + "]");
}

std::string problems_of(const testing::TestResult& result) {
    std::string message;
    for (int index = 0; index < result.total_part_count(); index++) {
        const testing::TestPartResult& part = result.GetTestPartResult(index);
        if (!part.passed()) add_problem(message, part.file_name(), part.line_number(), part.message());
    }
    return message;
}

class Listener : public testing::EmptyTestEventListener {
  public:
    // Gives each suite and test its key, and returns the names of the tests that are passed over, between colons.
    std::string number(const testing::UnitTest& all) {
        std::map<std::string, int> seen;
        const auto placed = [&](const std::string& start) { return start + key_of({std::to_string(seen[start]++)}); };
        std::string unwanted;
        for (int place = 0; place < all.total_test_suite_count(); place++) {
            const testing::TestSuite& suite = *all.GetTestSuite(place);
            keys[&suite] = placed(key_of({suite.type_param() != nullptr ? before_last_slash(suite.name()) : suite.name()}));
            for (int index = 0; index < suite.total_test_count(); index++) {
                const testing::TestInfo& test = *suite.GetTestInfo(index);
                keys[&test] = placed(keys[&suite] + key_of({before_last_slash(test.name())}));
                if (is_passed_over(keys[&test])) unwanted += std::string(":") + suite.name() + "." + test.name();
            }
        }
        return unwanted;
    }

  private:
    std::map<const void*, std::string> keys;
    const testing::TestSuite* current = nullptr;

    void end(const std::string& key, const testing::TestResult& result) {
        tell({"end", key, result.Failed() ? "failed" : result.Skipped() ? "skipped" : "passed", "", problems_of(result)});
    }

    void OnTestSuiteStart(const testing::TestSuite& suite) override {
        current = &suite;
        tell({"enter", keys[&suite]});
    }
    void OnTestStart(const testing::TestInfo& test) override { tell({"start", keys[&test], "", name_of(test), ""}); }
    // GoogleTest skips the tests of a suite whose set-up has failed.
    void OnTestEnd(const testing::TestInfo& test) override {
        end(keys[&test], current->ad_hoc_test_result().Failed() ? current->ad_hoc_test_result() : *test.result());
    }
    void OnTestSuiteEnd(const testing::TestSuite& suite) override { end(keys[&suite], suite.ad_hoc_test_result()); }
    void OnTestProgramEnd(const testing::UnitTest& all) override {
        end("", all.ad_hoc_test_result());
        tell({"done"});
    }
};

}  // namespace

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    testing::UnitTest& all = *testing::UnitTest::GetInstance();
    Listener* listener = new Listener;
    const std::string unwanted = listener->number(all);
    std::string& filter = testing::GTEST_FLAG(filter);
    if (!unwanted.empty()) filter += (filter.find('-') == std::string::npos ? "-" : ":") + unwanted.substr(1);
    all.listeners().Append(listener);
    return RUN_ALL_TESTS();
}
