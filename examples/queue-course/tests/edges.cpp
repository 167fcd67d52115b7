#include <doctest/doctest.h>

#include <stdexcept>

#include "Queue.h"

TEST_CASE("refuses to pop when empty") {
    Queue queue;
    CHECK_THROWS_AS(queue.pop(), std::out_of_range);
}

TEST_CASE("fills again") {
    Queue queue;
    queue.push(1);
    queue.pop();
    queue.push(2);
    CHECK(queue.pop() == 2);
}
