#include <doctest/doctest.h>

#include "Queue.h"

TEST_CASE("pops the oldest") {
    Queue queue;
    for (int value : {5, 6, 7}) queue.push(value);
    CHECK(queue.pop() == 5);
}

TEST_CASE("has nothing to pop at first") {
    CHECK_THROWS(Queue().pop());
}

TEST_CASE("can be emptied many times") {
    Queue queue;
    for (int round = 0; round < 3; round++) {
        queue.push(round);
        CHECK(queue.pop() == round);
    }
}
