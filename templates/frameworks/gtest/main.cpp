// Lists or runs GoogleTest tests, as harness.h describes.

#include "grader-framework.h"
#include "harness.h"

namespace {

// "Small/Stack.Pops/3" and "Stack/3.Pops" become "Stack.Pops[Small/3]" and "Stack.Pops[3]".
std::string name_of(const testing::TestInfo& test) {
    std::string suite = test.test_suite_name();
    std::string name = test.name();
    std::string parameter;
    if (test.type_param() != nullptr || test.value_param() != nullptr) {
        std::string& holder = test.type_param() != nullptr ? suite : name;
        const size_t last = holder.rfind('/');
        parameter = holder.substr(last + 1);
        holder = holder.substr(0, last);
    }
    const size_t first = suite.find('/');
    if (first != std::string::npos) parameter = suite.substr(0, first + 1) + parameter;
    return suite.substr(first + 1) + "." + name + (parameter.empty() ? "" : "[" + parameter + "]");
}

// GoogleTest's own report may leave out what failed in SetUpTestSuite or TearDownTestSuite.
void add_suite_failures(const std::string& report, const testing::UnitTest& all) {
    std::ofstream file(report, std::ios::app);
    for (int suite = 0; suite < all.total_test_suite_count(); suite++) {
        const testing::TestResult& result = all.GetTestSuite(suite)->ad_hoc_test_result();
        for (int index = 0; index < result.total_part_count(); index++) {
            const testing::TestPartResult& part = result.GetTestPartResult(index);
            if (!part.failed()) continue;
            const std::string place = part.file_name() == nullptr ? "" : part.file_name();
            const std::string text = place + ":" + std::to_string(part.line_number()) + "\n" + part.message();
            file << "<testcase><failure" << attribute("message", text) << "/></testcase>\n";
        }
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::string report = report_path(argv);
    const bool is_listing = argc <= 2;
    if (!is_listing) {
        testing::GTEST_FLAG(filter) = argv[2];
        testing::GTEST_FLAG(output) = "xml:" + report;
    }
    testing::InitGoogleTest(&argc, argv);
    const testing::UnitTest& all = *testing::UnitTest::GetInstance();
    if (!is_listing) {
        const bool has_passed = RUN_ALL_TESTS() == 0 && all.successful_test_count() == 1;
        add_suite_failures(report, all);
        return finish(report, has_passed);
    }

    std::vector<ListedTest> listed;
    for (int suite = 0; suite < all.total_test_suite_count(); suite++) {
        for (int index = 0; index < all.GetTestSuite(suite)->total_test_count(); index++) {
            const testing::TestInfo& test = *all.GetTestSuite(suite)->GetTestInfo(index);
            const std::string id = std::string(test.test_suite_name()) + "." + test.name();
            const bool is_disabled = id.rfind("DISABLED_", 0) == 0 || id.find(".DISABLED_") != std::string::npos ||
                                     id.find("/DISABLED_") != std::string::npos;
            if (!is_disabled) listed.push_back({"", name_of(test), id});
        }
    }
    return write_list(report, listed);
}
