// Reads key=value pairs from the command line, joined or as separate arguments:
//
//     ./hw3 "input=input1.txt;output=output1.txt"
//
//     ArgumentManager arguments(argc, argv);
//     ifstream in(arguments.get("input"));
#ifndef GRADER_ARGUMENT_MANAGER_H
#define GRADER_ARGUMENT_MANAGER_H

// Students' programs rely on this header for these four includes and for the namespace.
#include <iostream>
#include <map>
#include <sstream>
#include <string>

using namespace std;

class ArgumentManager {
public:
    ArgumentManager() {}
    ArgumentManager(int argc, const char *const argv[], char delimiter = ';') { parse(argc, argv, delimiter); }
    ArgumentManager(const string &pairs, char delimiter = ';') { parse(pairs, delimiter); }

    // argv[0] is the program's name, and is skipped.
    void parse(int argc, const char *const argv[], char delimiter = ';') {
        for (int i = 1; i < argc; i++) parse(argv[i], delimiter);
    }

    // A later pair replaces an earlier one with the same key. Text with no '=' is ignored.
    void parse(const string &pairs, char delimiter = ';') {
        istringstream stream(pairs);
        for (string entry; getline(stream, entry, delimiter);) {
            const string::size_type equals = entry.find('=');
            if (equals != string::npos) values_[entry.substr(0, equals)] = entry.substr(equals + 1);
        }
    }

    // The value of a key, or "" if it was not given.
    string get(const string &name) const {
        const auto found = values_.find(name);
        return found == values_.end() ? string() : found->second;
    }

    // Every pair, one a line, in the order of the keys.
    string toString() const {
        string text;
        for (const auto &entry : values_) text += entry.first + '=' + entry.second + '\n';
        return text;
    }

private:
    map<string, string> values_;
};

#endif
