// not finished, ran out of time
#include <cstdio>

template <typename T>
struct Stack {
    T data[500];
    int count = 0;
    void push(T value) { data[count++] = value; }
    T pop() { return data[--count]; }
};

int main() {
    int columns, levels, actions;
    std::scanf("%d%d%d", &columns, &levels, &actions);
    Stack<char> backpack
    // TODO read the map
    for (int turn = 0; turn < actions; turn++) {
        backpack.push(digColumn(turn));
    }
    std::puts("FINAL BAG:");
}
