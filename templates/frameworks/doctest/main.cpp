// Lists or runs doctest tests, as harness.h describes.

#define DOCTEST_CONFIG_IMPLEMENT
// The sandbox reports a crash, and can tell more of one that no handler has seen.
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS
#include "grader-framework.h"
#include "harness.h"

int main(int argc, char** argv) {
    const std::string report = report_path(argv);
    std::vector<ListedTest> listed;
    auto& tests = doctest::detail::getRegisteredTests();
    for (auto test = tests.begin(); test != tests.end();) {
        std::string name = test->m_name;
        const std::string id = std::to_string(test->m_line) + ":" + name;
        // The tests of one template are named "NAME<TYPE>".
        const size_t bracket = test->m_template_id >= 0 ? name.find('<') : std::string::npos;
        if (bracket != std::string::npos) {
            name = name.substr(0, bracket) + "[" + name.substr(bracket + 1, name.size() - bracket - 2) + "]";
        }
        if (!test->m_skip) listed.push_back({test->m_test_suite, name, id});
        // doctest takes a name for a pattern, so the other tests are removed instead.
        test = argc > 2 && id == argv[2] && !test->m_skip ? std::next(test) : tests.erase(test);
    }
    if (argc <= 2) return write_list(report, listed);

    bool has_passed = !tests.empty();
    {
        const char* const options[] = {"tests", "--reporters=junit", "--no-breaks", "--gnu-file-line"};
        doctest::Context context(4, options);
        context.setOption("out", report.c_str());
        has_passed &= context.run() == 0;
    }
    return finish(report, has_passed);
}
