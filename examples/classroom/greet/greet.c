#include <stdio.h>

int main(void) {
    /* Read a name, and greet it. */
}
