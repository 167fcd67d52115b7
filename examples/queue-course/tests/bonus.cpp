#include <doctest/doctest.h>

#include "Queue.h"

TEST_CASE("reverses") {
    Queue queue;
    for (int value : {1, 2, 3}) queue.push(value);
    queue.reverse();
    for (int value : {3, 2, 1}) CHECK(queue.pop() == value);
}
