#include <iostream>
#include <list>

#include "Mine.h"

struct Player {
    Mine &mine;
    std::list<char> loot, items;

    void dig(int x) {
        const int level = mine.surface(x);
        if (level == 0) {
            return;
        }
        const char found = mine.get(x, level);
        mine.set(x, level, '_');
        if (found == 'B') {
            for (int n = 0; n != 9; ++n) {
                mine.set(x + n % 3 - 1, level + n / 3 - 1, '_');
            }
        } else if (found == 'C') {
            const int t = mine.surface();
            for (int n = 0; n != 15 && !loot.empty(); ++n) {
                mine.set(x + n % 5 - 2, t + 1 + n / 5, loot.back());
            }
        } else if (found == 'P') {
            while (loot.size() && loot.back() != 'D') {
                loot.pop_back();
            }
        } else {
            (found == 'F' || found == 'M' ? items : loot).push_back(found);
        }
    }

    void use() {
        if (items.front() == 'F') {
            const int level = mine.surface() ? mine.surface() : 1;
            std::cout << "MINE LEVEL:" << level << std::endl;
            mine.print(std::cout, level);
        } else {
            for (int x = 0; x != mine.width(); ++x) {
                dig(x);
            }
        }
        items.pop_front();
    }
};

int main() {
    int width, depth, turns;
    std::cin >> width >> depth >> turns;
    Mine mine(std::cin, width, depth);
    Player player{mine, {}, {}};

    for (std::string action; std::cin >> action;) {
        int x;
        if (action == "DIG" && std::cin >> x) {
            player.dig(x);
        } else if (!player.items.empty()) {
            player.use();
        }
    }

    std::cout << "FINAL BAG:" << std::endl;
    for (const char treasure : player.loot) {
        std::cout << treasure << " ";
    }
    std::cout << std::endl << "FINAL MAP:" << std::endl;
    for (int level = mine.surface(); level != 0; --level) {
        mine.print(std::cout, level);
    }
}
