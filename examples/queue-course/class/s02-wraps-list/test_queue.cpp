#include <doctest/doctest.h>

#include "Queue.h"

TEST_CASE("keeps the order") {
    Queue queue;
    for (int value : {5, 6, 7}) queue.push(value);
    CHECK(queue.pop() == 5);
}
