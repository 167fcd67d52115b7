#include <algorithm>
#include <fstream>
#include <functional>
#include <list>
#include <vector>
#include "ArgumentManager.h"

class Solver {
public:
    explicit Solver(istream &is) {
        is >> m_rows >> m_cols;
        m_start.resize(m_rows * m_cols);
        for (auto it = m_start.begin(); it != m_start.end(); ++it) is >> *it;
        // a big table keeps the hard boards fast
        m_table.resize(bombs(m_start) > 12 ? 20000003 : 20011);
    }

    string run() {
        list<string> work{m_start};  // a board, followed by its moves
        for (const string &job : work) {
            if (bombs(job) == 0) return job == m_start ? "0" : job.substr(m_start.size());
            if (!remember(job.substr(0, m_start.size()))) continue;
            work.push_back(push(job, -m_cols) + '1');
            work.push_back(push(job, +1, true) + '2');
            work.push_back(push(job, +m_cols) + '3');
            work.push_back(push(job, -1, true) + '4');
        }
        return string();
    }

private:
    static long bombs(const string &s) { return count(s.begin(), s.end(), 'B'); }

    bool remember(const string &key) {
        size_t slot = hash<string>()(key) % m_table.size();
        if (m_table[slot] == key) return false;
        m_table[slot] = key;
        return true;
    }

    string push(string s, int offset, bool sideways = false) const {
        const int total = m_start.size();
        function<void(int)> travel = [&](int from) {
            const int to = from + offset;
            if (s[from] != 'B' || to < 0 || to >= total || s[to] == 'X') return;
            if (sideways && to / m_cols != from / m_cols) return;
            swap(s[from], s[to]);
            if (s[from] == 'B') s[from] = 'O', s[to] = 'X';
            travel(to);
        };
        for (int n = 0; n < total; ++n) travel(offset < 0 ? n : total - n - 1);
        return s;
    }

    int m_rows, m_cols;
    string m_start;
    vector<string> m_table;
};

int main(int argc, char *argv[]) {
    ArgumentManager arguments(argc, argv);
    ifstream is{arguments.get("input")};
    ofstream os{arguments.get("output")};
    os << Solver(is).run();
}
