#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char *argv[]) {
    if (argc < 3 || argc > 4 || atoi(argv[1]) <= 0) {
        fprintf(stderr, "usage: %s COLUMN FILE [OUT]\n", argv[0]);
        return 2;
    }
    FILE *in = strcmp(argv[2], "-") ? fopen(argv[2], "r") : stdin;
    FILE *out = argc == 4 ? fopen(argv[3], "w") : stdout;
    char line[1000];
    while (fgets(line, sizeof line, in)) {
        char *cell = line;
        for (int i = 1; i < atoi(argv[1]); i++) {
            cell += strcspn(cell, ",\n");
            if (*cell == ',') cell++;
        }
        fprintf(out, "%.*s\n", (int)strcspn(cell, ",\n"), cell);
    }
    return 0;
}
