#include <doctest/doctest.h>

#include "Queue.h"

TEST_CASE("pops the newest") {
    Queue queue;
    for (int value : {5, 6, 7}) queue.push(value);
    CHECK(queue.pop() == 7);
}
