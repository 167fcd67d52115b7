#include <stdio.h>
#include <string.h>
#include "ArgumentManager.h"

#define MAX 30000

char states[MAX][10][11];
int parent[MAX], how[MAX];
int R, C;

void transpose(char g[10][11], int n) {
    for (int a = 0; a < n; a++)
        for (int b = 0; b < a; b++) { char t = g[a][b]; g[a][b] = g[b][a]; g[b][a] = t; }
}

void mirror(char *s) {
    for (char *e = s + strlen(s) - 1; s < e; s++, e--) { char t = *s; *s = *e; *e = t; }
}

void doMove(char g[10][11], int m) {
    if (m == 1 || m == 3) transpose(g, 10);
    for (int a = 0; a < 10; a++) {
        char *p;
        if (m == 2 || m == 3) mirror(g[a]);
        while ((p = strstr(g[a], "OB")) != NULL) memcpy(p, "BO", 2);
        while ((p = strstr(g[a], "BB")) != NULL) {
            memcpy(p, "XO", 2);
            while ((p = strstr(g[a], "OB")) != NULL) memcpy(p, "BO", 2);
        }
        if (m == 2 || m == 3) mirror(g[a]);
    }
    if (m == 1 || m == 3) transpose(g, 10);
}

int hasBomb(int s) {
    for (int a = 0; a < R; a++)
        if (strchr(states[s][a], 'B')) return 1;
    return 0;
}

void trace(FILE *f, int s) {
    if (parent[s] != 0) trace(f, parent[s]);
    fprintf(f, "%d", how[s]);
}

int main(int argc, char *argv[]) {
    ArgumentManager am(argc, argv);
    FILE *fi = fopen(am.get("input").c_str(), "r");
    FILE *fo = fopen(am.get("output").c_str(), "w");
    fscanf(fi, "%d%d", &R, &C);
    for (int a = 0; a < R; a++)
        for (int b = 0; b < C; b++) fscanf(fi, " %c", &states[0][a][b]);

    int front = 0, back = 1;
    while (back < MAX - 4) {
        if (!hasBomb(0)) {
            fputs("0 (there is no bomb in this matrix, so it is solved without any moves)\n", fo);
            continue;
        }
        if (!hasBomb(front)) break;
        for (int m = 1; m < 5; m++) {
            memcpy(states[back], states[front], sizeof states[0]);
            doMove(states[back], m);
            parent[back] = front;
            how[back] = m;
            if (memcmp(states[back], states[front], sizeof states[0])) back++;
        }
        front++;
    }
    trace(fo, front);
    fclose(fo);
}
