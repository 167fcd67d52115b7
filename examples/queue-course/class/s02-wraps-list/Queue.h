#pragma once

#include <list>
#include <stdexcept>

class Queue {
public:
    void push(int value) { items.push_back(value); }

    int pop() {
        if (items.empty()) throw std::out_of_range("empty");
        int value = items.front();
        items.pop_front();
        return value;
    }

    int size() const { return items.size(); }
    void reverse() { items.reverse(); }

private:
    std::list<int> items;
};
