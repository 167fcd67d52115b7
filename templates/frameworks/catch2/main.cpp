// Lists or runs Catch2 tests, as harness.h describes.

#define CATCH_CONFIG_RUNNER
#define CATCH_AMALGAMATED_CUSTOM_MAIN
// The sandbox reports a crash, and can tell more of one that no handler has seen.
#define CATCH_CONFIG_NO_POSIX_SIGNALS
#include "grader-framework.h"
#include "harness.h"
#if __has_include("lib/catch_amalgamated.cpp")
#include "lib/catch_amalgamated.cpp"
#endif

namespace {

// Catch2 takes a name for a pattern, so that "operator*" would choose "operator*=" too. A tag is exact.
const char* const CHOSEN = "chosen-by-grader";

#if CATCH_VERSION_MAJOR >= 3
const Catch::TestCaseInfo& info_of(const Catch::TestCaseHandle& test) { return test.getTestCaseInfo(); }
void choose(Catch::TestCaseInfo& info) { info.tags.emplace_back(CHOSEN); }
void report_to(Catch::ConfigData& data, const std::string& path) { data.reporterSpecifications = {{"junit", path, {}, {}}}; }
#else
const Catch::TestCaseInfo& info_of(const Catch::TestCase& test) { return test; }
void choose(Catch::TestCaseInfo& info) { info.lcaseTags.emplace_back(CHOSEN); }
void report_to(Catch::ConfigData& data, const std::string& path) {
    data.reporterName = "junit";
    data.outputFilename = path;
}
#endif

}  // namespace

int main(int argc, char** argv) {
    const std::string report = report_path(argv);
    Catch::Session session;
    Catch::ConfigData data;
    data.runOrder = decltype(data.runOrder){};
    data.rngSeed = 1;
    if (argc > 2) {
        data.testsOrTags = {std::string("[") + CHOSEN + "]"};
        report_to(data, report);
    }
    session.useConfigData(data);

    std::vector<ListedTest> listed;
    const auto& tests = Catch::getAllTestCasesSorted(session.config());
    for (const auto& test : tests) {
        const Catch::TestCaseInfo& info = info_of(test);
        const std::string id = std::to_string(info.lineInfo.line) + ":" + info.name;
        if (argc > 2 && id == argv[2]) {
            choose(const_cast<Catch::TestCaseInfo&>(info));
            return finish(report, session.run() == 0);
        }
        // The tests of one template share a line, and are named "NAME - TYPE".
        int on_its_line = 0;
        for (const auto& other : tests) on_its_line += info_of(other).lineInfo == info.lineInfo;
        const size_t dash = on_its_line > 1 ? info.name.rfind(" - ") : std::string::npos;
        std::string name = info.name.substr(0, dash);
        if (dash != std::string::npos) name += "[" + info.name.substr(dash + 3) + "]";
        if (!info.isHidden()) listed.push_back({std::string(info.className), name, id});
    }
    return argc > 2 ? 1 : write_list(report, listed);
}
