// What the main functions of the C++ frameworks share. Each is started as `tests REPORT [ID]`. Without an id it lists
// the tests in REPORT. With one it runs that test, and adds the seal to the framework's report if the test passed.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace {

struct ListedTest {
    std::string suite;
    std::string name;
    std::string id;
};

char seal[64];
char start_folder[4096];

// The priority puts this before the constructors of the student's global objects.
__attribute__((constructor(101))) void take_seal() {
    if (std::FILE* file = std::fopen(".seal", "r")) {
        seal[std::fread(seal, 1, sizeof seal - 1, file)] = '\0';
        std::fclose(file);
        std::remove(".seal");
    }
    if (getcwd(start_folder, sizeof start_folder) == nullptr) start_folder[0] = '.';
}

// A test may change the current folder.
std::string report_path(char** argv) { return std::string(start_folder) + "/" + argv[1]; }

std::string attribute(const std::string& name, const std::string& value) {
    std::string text = " " + name + "=\"";
    for (const char letter : value) {
        const bool is_special = letter == '&' || letter == '<' || letter == '"' || letter == '\n' || letter == '\t';
        text += is_special ? "&#" + std::to_string(letter) + ";" : std::string(1, letter);
    }
    return text + "\"";
}

int write_list(const std::string& report, const std::vector<ListedTest>& tests) {
    std::ofstream file(report);
    file << "<testsuite>\n";
    for (const ListedTest& test : tests) {
        file << "<testcase" << attribute("classname", test.suite) << attribute("name", test.name)
             << attribute("id", test.id) << "/>\n";
    }
    file << "</testsuite>\n";
    return 0;
}

int finish(const std::string& report, bool has_passed) {
    if (has_passed) std::ofstream(report, std::ios::app) << "<!-- " << seal << " -->\n";
    return has_passed ? 0 : 1;
}

}  // namespace
