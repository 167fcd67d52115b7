// What the listeners of the C++ frameworks share. src/judge/entries.rs describes the lines that they write.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <initializer_list>
#include <string>
#include <vector>

namespace {

const char SEPARATOR = '\x1f';
const size_t LONGEST_MESSAGE = 6000;

struct Orders {
    std::string seal;
    // The keys of the tests that are still to be run, as far as they are known, and of those that are not.
    std::vector<std::string> wanted, passed_over;
    int channel = -1;
    pid_t process = 0;
};

// It is never freed, so that it can be made before the program's global objects are.
Orders* orders;

// The priority puts this before the constructors of the student's global objects.
__attribute__((constructor(101))) void take_orders() {
    orders = new Orders;
    std::FILE* file = std::fopen(".seal", "r");
    if (file == nullptr) return;
    std::string line;
    for (int letter; (letter = std::fgetc(file)) != EOF;) {
        if (letter != '\n') {
            line += static_cast<char>(letter);
            continue;
        } else if (orders->seal.empty()) {
            orders->seal = line;
        } else {
            (line[0] == '+' ? orders->wanted : orders->passed_over).push_back(line.substr(1));
        }
        line.clear();
    }
    std::fclose(file);
    std::remove(".seal");
    // A test may capture standard error, and may fork.
    orders->channel = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 100);
    orders->process = getpid();
}

void tell(std::initializer_list<std::string> fields) {
    if (getpid() != orders->process) return;
    std::string line = orders->seal;
    for (const std::string& field : fields) {
        for (const char letter : field.substr(0, LONGEST_MESSAGE)) {
            line += letter == '\\' ? "\\\\" : letter == '\n' ? "\\n" : letter == '\t' ? "\\t" : std::string(1, letter);
        }
        line += '\t';
    }
    line.back() = '\n';
    if (write(orders->channel, line.data(), line.size()) < 0) _exit(1);
}

std::string key_of(std::initializer_list<std::string> parts) {
    std::string key;
    for (const std::string& part : parts) {
        for (const char letter : part) key += letter == '\n' ? ' ' : letter;
        key += SEPARATOR;
    }
    return key;
}

inline bool is_passed_over(const std::string& key) {
    for (const std::string& start : orders->passed_over) {
        if (key.compare(0, start.size(), start) == 0) return true;
    }
    return false;
}

// A test can make a great many assertions fail, and only the first few are shown.
void add_problem(std::string& message, const char* file, size_t line, const std::string& text) {
    if (message.size() > LONGEST_MESSAGE) return;
    message += (file == nullptr ? "" : file + (":" + std::to_string(line)) + "\n") + text + "\n";
}

}  // namespace
