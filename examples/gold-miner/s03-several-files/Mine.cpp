#include "Mine.h"

#include <iostream>

Mine::Mine(std::istream &in, int width, int depth) : width_(width), levels_(depth + 1, std::string(width, '_')) {
    for (auto level = levels_.rbegin(); level + 1 != levels_.rend(); ++level) {
        for (char &item : *level) {
            in >> item;
        }
    }
}

char Mine::get(int x, int level) const {
    const bool inside = x >= 0 && x < width_ && level < static_cast<int>(levels_.size());
    return inside ? levels_[level][x] : '_';
}

void Mine::set(int x, int level, char item) {
    if (x < 0 || x >= width_) {
        return;
    }
    while (static_cast<int>(levels_.size()) <= level) {
        levels_.emplace_back(width_, '_');
    }
    levels_[level][x] = item;
}

int Mine::surface(int x) const {
    int level = levels_.size() - 1;
    while (level != 0 && get(x, level) == '_') {
        --level;
    }
    return level;
}

int Mine::surface() const {
    int level = levels_.size() - 1;
    while (level != 0 && levels_[level].find_first_not_of('_') == std::string::npos) {
        --level;
    }
    return level;
}

void Mine::print(std::ostream &out, int level) const {
    for (int x = 0; x != width_; ++x) {
        out << get(x, level) << " ";
    }
    out << std::endl;
}
