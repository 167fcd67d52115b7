#include <stdio.h>

int main(void) {
    char name[80] = "";
    scanf("%79[^\n]", name);
    printf("Hello, %s!\n", name);
}
