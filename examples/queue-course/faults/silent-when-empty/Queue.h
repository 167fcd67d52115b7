#pragma once

#include <stdexcept>

class Queue {
public:
    Queue() = default;
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;

    ~Queue() {
        while (count > 0) pop();
    }

    void push(int value) {
        Node* node = new Node{value, nullptr};
        (tail == nullptr ? head : tail->next) = node;
        tail = node;
        count++;
    }

    int pop() {
        if (count == 0) return 0;
        Node* node = head;
        int value = node->value;
        head = node->next;
        if (head == nullptr) tail = nullptr;
        delete node;
        count--;
        return value;
    }

    int size() const { return count; }

    void reverse() {
        if (count == 0) return;
        int first = pop();
        reverse();
        push(first);
    }

private:
    struct Node {
        int value;
        Node* next;
    };
    Node* head = nullptr;
    Node* tail = nullptr;
    int count = 0;
};
