#include <deque>
#include <iostream>
#include <map>
#include <string>

using Column = std::map<int, char>;  // level -> item, holes are not stored

static std::string join(const std::string &letters)
{
    std::string line;
    for (char letter : letters)
        line += (line.empty() ? "" : " ") + std::string(1, letter);
    return line + "\n";
}

int main()
{
    int columns = 0, levels = 0, moves = 0;
    std::cin >> columns >> levels >> moves;

    std::map<int, Column> ground;
    for (int cell = 0; cell < columns * levels; cell++) {
        std::string token;
        std::cin >> token;
        if (token != "_")
            ground[cell % columns][levels - cell / columns] = token[0];
    }

    auto heightOf = [&](int x) { return ground[x].empty() ? 0 : ground[x].rbegin()->first; };
    auto heightBetween = [&](int x, int end) {
        int h = 0;
        for (; x < end; x++)
            h = heightOf(x) > h ? heightOf(x) : h;
        return h;
    };
    auto slice = [&](int level) {
        std::string letters(columns, '_');
        for (auto &[x, column] : ground)
            if (column.count(level))
                letters[x] = column[level];
        return join(letters);
    };

    std::string bag, tools;
    std::deque<int> pending;  // columns still to dig in this move
    for (int move = 0; move < moves; move++) {
        std::string verb;
        std::cin >> verb;
        if (verb != "USE") {
            std::cin >> pending.emplace_back();
        } else if (tools.size() > 0) {
            if (tools[0] == 'F') {
                int h = heightBetween(0, columns);
                std::cout << "MINE LEVEL:" << (h ? h : 1) << "\n" << slice(h);
            }
            while (tools[0] == 'M' && (int)pending.size() < columns)
                pending.push_back(pending.size());
            tools.erase(0, 1);
        }

        for (; !pending.empty(); pending.pop_front()) {
            const int x = pending.front(), y = heightOf(x);
            if (y == 0)
                continue;
            const char thing = ground[x].extract(y).mapped();
            if (thing == 'P')
                bag.erase(bag.find_last_of('D') + 1);
            else if (thing == 'B')
                for (int side : {x - 1, x, x + 1})
                    ground[side].erase(ground[side].lower_bound(y - 1), ground[side].upper_bound(y + 1));
            else if (thing == 'M' || thing == 'F')
                tools += thing;
            else if (thing != 'C')
                bag += thing;
            else if (int t = heightBetween(x - 2, x + 3); t && bag != "")
                for (int side : {x - 2, x - 1, x, x + 1, x + 2})
                    if (side >= 0 && side < columns)
                        ground[side][t + 1] = ground[side][t + 2] = ground[side][t + 3] = bag.back();
        }
    }

    std::cout << "FINAL BAG:\n" << join(bag) << "FINAL MAP:\n";
    for (int h = heightBetween(0, columns); h >= 1; h--)
        std::cout << slice(h);
    return 0;
}
