#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

class Queue {
public:
    void push(int value) { items.push_back(value); }

    int pop() {
        if (size() == 0) throw std::out_of_range("empty");
        return items[first++];
    }

    int size() const { return items.size() - first; }
    void reverse() { std::reverse(items.begin() + first, items.end()); }

private:
    std::vector<int> items;
    int first = 0;
};
