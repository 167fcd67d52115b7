#include <algorithm>
#include <iostream>
#include <queue>
#include <vector>
using namespace std;

int R, L, N;
vector<vector<char>> mine;  // mine[column][level - 1]
vector<char> bag;
queue<char> inventory;

// keep back() a real item
void clean(int c) {
    while (!mine[c].empty() && mine[c].back() == '_') mine[c].pop_back();
}

int tallest(int lo, int hi) {
    int t = 0;
    for (int c = lo; c <= hi; c++) t = max(t, (int)mine[c].size());
    return t;
}

void showLevel(int level) {
    for (auto &col : mine) cout << (level <= (int)col.size() ? col[level - 1] : '_') << ' ';
    cout << '\n';
}

void dig(int x) {
    if (x < 0 || x >= R || mine[x].empty()) return;
    char item = mine[x].back();
    int y = mine[x].size() - 1;
    mine[x].pop_back();
    clean(x);
    switch (item) {
    case 'D':
    case 'G':
        bag.push_back(item);
        break;
    case 'F':
    case 'M':
        inventory.push(item);
        break;
    case 'P':
        while (!bag.empty() && bag.back() == 'G') bag.pop_back();
        break;
    case 'B':
        for (int c = max(0, x - 1); c <= min(R - 1, x + 1); c++) {
            for (int k = max(0, y - 1); k <= y + 1 && k < (int)mine[c].size(); k++) mine[c][k] = '_';
            clean(c);
        }
        break;
    case 'C':
        if (bag.empty()) break;
        int lo = max(0, x - 2), hi = min(R - 1, x + 2);
        int t = tallest(lo, hi);
        for (int c = lo; t > 0 && c <= hi; c++) {
            mine[c].resize(t, '_');
            mine[c].insert(mine[c].end(), 3, bag.back());
        }
    }
}

int main() {
    cin >> R >> L >> N;
    mine.assign(R, vector<char>(L));
    for (int y = L - 1; y >= 0; y--)
        for (int c = 0; c < R; c++) cin >> mine[c][y];
    for (int c = 0; c < R; c++) clean(c);

    while (N--) {
        string op;
        cin >> op;
        if (op == "DIG") {
            int x;
            cin >> x;
            dig(x);
        } else if (!inventory.empty()) {
            char tool = inventory.front();
            inventory.pop();
            if (tool == 'M') {
                for (int c = 0; c < R; c++) dig(c);
            } else {
                int level = max(1, tallest(0, R - 1));
                cout << "MINE LEVEL:" << level << '\n';
                showLevel(level);
            }
        }
    }

    cout << "FINAL BAG:\n";
    for (char item : bag) cout << item << ' ';
    cout << "\nFINAL MAP:\n";
    for (int level = tallest(0, R - 1); level > 0; level--) showLevel(level);
}
