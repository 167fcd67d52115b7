#pragma once

#include <stdexcept>

struct Node {
    int value;
    Node* next;
};

class Queue {
    Node* head = nullptr;
    int count = 0;

public:
    void push(int value) {
        Node** end = &head;
        while (*end != nullptr) end = &(*end)->next;
        *end = new Node{value, nullptr};
        count++;
    }

    int pop() {
        if (head == nullptr) throw std::out_of_range("empty");
        Node* old = head;
        int value = old->value;
        head = old->next;
        delete old;
        count--;
        return value;
    }

    int size() const { return count; }
};
