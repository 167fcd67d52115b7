#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>
using namespace std;

struct Item { int x, y; char type; };

class Game {
    vector<vector<Item>> byColumn;  // lowest first; grows when a new column is named
    vector<char> treasure, gadgets;
    size_t used = 0;
    int cols = 0;

    vector<Item>& at(int x) {
        if (size_t(x) >= byColumn.size()) byColumn.resize(size_t(x) + 1);
        return byColumn[x];
    }
    int maxY(int x, int distance) {
        int y = 0;
        for (int c = 0; c < cols; ++c) {
            if (abs(c - x) > distance || at(c).empty()) { continue; }
            y = max(y, at(c).back().y);
        }
        return y;
    }
    void printY(int y) {
        for (int c = 0; c < cols; ++c) {
            auto it = find_if(at(c).begin(), at(c).end(), [y](Item i) { return i.y == y; });
            cout.put(it == at(c).end() ? '_' : it->type).put(' ');
        }
        cout.put('\n');
    }
    void onBomb(Item b) {
        auto caught = [b](Item i) { return max(abs(i.x - b.x), abs(i.y - b.y)) == 1; };
        for (auto& v : byColumn) { v.erase(remove_if(v.begin(), v.end(), caught), v.end()); }
    }
    void onClover(Item c) {
        const int t = maxY(c.x, 2);
        for (Item i{max(c.x - 2, 0), 0, treasure.back()}; i.x < min(c.x + 3, cols); ++i.x) {
            for (i.y = t + 1; i.y - t <= 3; ++i.y) { at(i.x).push_back(i); }
        }
    }
    void onPig() { treasure.erase(find(treasure.rbegin(), treasure.rend(), 'D').base(), treasure.end()); }

public:
    void load(int r, int l) {
        cols = r;
        for (Item i{0, l, 0}; i.y > 0; --i.y) {
            for (i.x = 0; i.x < r && cin >> i.type; ++i.x) {
                if (i.type != '_') { at(i.x).insert(at(i.x).begin(), i); }
            }
        }
    }
    void dig(int x) {
        if (x < 0 || at(x).empty()) { return; }
        const Item i = at(x).back();
        at(x).pop_back();
        switch (i.type) {
            case 'B': return onBomb(i);
            case 'P': return onPig();
            case 'C': return treasure.empty() ? void() : onClover(i);
            case 'F': case 'M': return gadgets.push_back(i.type);
            default: return treasure.push_back(i.type);
        }
    }
    void use() {
        if (used == gadgets.size()) { return; }
        if (gadgets[used++] == 'F') {
            const int y = max(maxY(0, cols), 1);
            cout << "MINE LEVEL:" << y << "\n";
            return printY(y);
        }
        for (int c = 0; c < cols; ++c) { dig(c); }
    }
    void finish() {
        cout << "FINAL BAG:\n";
        for_each(treasure.begin(), treasure.end(), [](char t) { cout.put(t).put(' '); });
        cout << "\nFINAL MAP:\n";
        for (int y = maxY(0, cols); y; --y) { printY(y); }
    }
};

int main() {
    Game game;
    int a, b, c;
    cin >> a >> b >> c;
    game.load(a, b);
    for (string s; c-- > 0 && cin >> s;) {
        if (s[0] == 'U') { game.use(); } else { cin >> a; game.dig(a); }
    }
    game.finish();
}
