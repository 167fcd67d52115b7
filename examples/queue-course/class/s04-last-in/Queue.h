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
    ~Queue() {
        while (head != nullptr) pop();
    }

    void push(int value) {
        head = new Node{value, head};
        count++;
    }

    int pop() {
        Node* old = head;
        int value = old->value;
        head = old->next;
        delete old;
        count--;
        return value;
    }

    int size() const { return count; }
};
