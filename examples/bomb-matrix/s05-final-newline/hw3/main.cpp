#include <cstdio>
#include <set>
#include "ArgumentManager.h"

// A cell is the number 100 * y + x.
using Cells = set<int>;
using State = pair<Cells, Cells>;  // bombs, barriers

template <class Iterator>
State roll(Iterator bomb, Iterator end, Cells barriers, int delta) {
    Cells resting;
    for (; bomb != end; ++bomb) {
        int p = *bomb + delta;
        while (barriers.count(p) + resting.count(p) == 0) p += delta;
        if (resting.erase(p)) barriers.insert(p);
        else resting.insert(p - delta);
    }
    return State(resting, barriers);
}

int main(int count, char **words) {
    ArgumentManager options(count, words);
    freopen(options.get("input").c_str(), "r", stdin);
    freopen(options.get("output").c_str(), "w", stdout);

    int n, m;
    cin >> n >> m;
    State given;
    for (int y = 0; y < n + 2; y++)
        for (int x = 0; x < m + 2; x++) {
            char symbol = 'X';
            if (y % (n + 1) && x % (m + 1)) cin >> symbol;
            if (symbol != 'O') (symbol == 'B' ? given.first : given.second).insert(100 * y + x);
        }

    set<State> visited;
    map<long long, State> open = {{0, given}};  // smaller numbers come out first
    for (auto &entry : open) {
        const Cells &b = entry.second.first, &x = entry.second.second;
        if (b.empty()) return printf("%lld\n", entry.first) < 0;
        if (!visited.insert(entry.second).second) continue;
        open[entry.first * 10 + 1] = roll(b.begin(), b.end(), x, -100);
        open[entry.first * 10 + 2] = roll(b.rbegin(), b.rend(), x, 1);
        open[entry.first * 10 + 3] = roll(b.rbegin(), b.rend(), x, 100);
        open[entry.first * 10 + 4] = roll(b.begin(), b.end(), x, -1);
    }
}
