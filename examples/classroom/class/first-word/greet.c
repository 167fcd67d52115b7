#include <stdio.h>

int main(void) {
    char name[80] = "";
    scanf("%79s", name);
    printf("Hello, %s!\n", name);
}
