#include <stdio.h>

int main(void) {
    int height = 0;
    while (height < 1 || height > 8) {
        printf("Height: ");
        if (scanf("%d", &height) != 1) return 1;
    }
    for (int step = 1; step <= height; step++) printf("%.*s\n", step, "########");
}
