#pragma once

class Queue {
    // Write push, pop and size here, and reverse for extra credit.
};
