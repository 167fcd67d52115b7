#include <doctest/doctest.h>

#include "Queue.h"

TEST_CASE("counts what is pushed") {
    Queue queue;
    queue.push(4);
    queue.push(9);
    CHECK(queue.size() == 2);
}

TEST_CASE("pops in order") {
    Queue queue;
    queue.push(4);
    queue.push(9);
    CHECK(queue.pop() == 4);
    CHECK(queue.pop() == 9);
}
