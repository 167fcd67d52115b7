#include <stdio.h>

int main(void) {
    int count, number, largest = 0;
    scanf("%d", &count);
    while (count-- > 0 && scanf("%d", &number) == 1)
        if (number > largest) largest = number;
    printf("%d\n", largest);
}
