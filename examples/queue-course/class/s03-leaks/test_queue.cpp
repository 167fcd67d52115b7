#include <doctest/doctest.h>

#include "Queue.h"

TEST_CASE("is first in, first out") {
    Queue queue;
    for (int value : {5, 6, 7}) queue.push(value);
    CHECK(queue.pop() == 5);
}

TEST_CASE("has nothing to pop at first") {
    CHECK_THROWS(Queue().pop());
}
