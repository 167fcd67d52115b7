/* pick COLUMN FILE [OUT] prints one column of a comma-separated file, or writes it to OUT. The FILE "-" is standard
   input. It exits with 2 after a wrong call, and with 1 when a file cannot be opened. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_or_exit(const char *name, const char *mode) {
    FILE *file = fopen(name, mode);
    if (!file) {
        fprintf(stderr, "pick: cannot open %s\n", name);
        exit(1);
    }
    return file;
}

int main(int argc, char **argv) {
    if (argc < 3 || argc > 4 || atoi(argv[1]) < 1) {
        fputs("usage: pick COLUMN FILE [OUT]\n", stderr);
        return 2;
    }
    FILE *in = strcmp(argv[2], "-") == 0 ? stdin : open_or_exit(argv[2], "r");
    FILE *out = argc == 4 ? open_or_exit(argv[3], "w") : stdout;
    int wanted = atoi(argv[1]), column = 1;
    for (int letter; (letter = getc(in)) != EOF;) {
        if (letter == '\n' || (letter != ',' && column == wanted)) putc(letter, out);
        column = letter == '\n' ? 1 : column + (letter == ',');
    }
    return 0;
}
