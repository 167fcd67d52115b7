#include <stdio.h>

int main() {
    static char grid[102][1000];
    static char bag[15000];
    static char item[15000];
    int height[102] = {0};
    int bagCount = 0, front = 0, rear = 0;
    int R, L;
    unsigned N;
    scanf("%d %d %u", &R, &L, &N);
    for (int i = 0; i < L; i++) {
        for (int j = 1; j <= R; j++) {
            char in[4];
            scanf("%3s", in);
            if (in[0] == '_') continue;
            grid[j][L - i] = in[0];
            if (height[j] == 0) height[j] = L - i;
        }
    }
    int maxHeight = 0;
    do {
        char action[4] = "";
        int start = 1, stop = 0, light = 0;
        scanf("%3s", action);
        if (action[0] == 'D') {
            scanf("%d", &start);
            if (start >= 0 && start < R) stop = ++start;
            else start = 1;
        } else if (action[0] == 'U') {
            if (front != rear) {
                if (item[front] == 'M') stop = R;
                else light = 1;
                front = front + 1;
            }
        } else {
            printf("That is not an action. Please type DIG and a column number, or USE to use your oldest item.\n");
            continue;
        }
        for (int j = start; j <= stop; j++) {
            int h = height[j];
            char now = grid[j][h];
            grid[j][h] = 0;
            if (now == 'D') { bag[bagCount] = 'D'; bagCount++; }
            if (now == 'G') { bag[bagCount] = 'G'; bagCount++; }
            if (now == 'F') { item[rear] = 'F'; rear++; }
            if (now == 'M') { item[rear] = 'M'; rear++; }
            if (now == 'P') {
                while (bagCount != 0) {
                    if (bag[bagCount - 1] == 'D') break;
                    bagCount--;
                }
            }
            if (now == 'B') {
                grid[j - 1][h + 1] = 0; grid[j + 1][h + 1] = 0;
                grid[j - 1][h] = 0;     grid[j + 1][h] = 0;
                grid[j - 1][h - 1] = 0; grid[j + 1][h - 1] = 0;
                grid[j][h - 1] = 0;
            }
            int t = 0;
            for (int k = j - 2; k <= j + 2; k++) {
                if (k < 1 || k > R) continue;
                while (height[k] != 0 && grid[k][height[k]] == 0) height[k]--;
                if (t < height[k]) t = height[k];
            }
            for (int k = j - 2; k <= j + 2; k++) {
                if (k < 1 || k > R || now != 'C' || bagCount == 0) continue;
                grid[k][t + 1] = bag[bagCount - 1];
                grid[k][t + 2] = bag[bagCount - 1];
                grid[k][t + 3] = bag[bagCount - 1];
                height[k] = t + 3;
            }
        }
        maxHeight = 0;
        for (int j = 1; j <= R; j++) {
            if (maxHeight < height[j]) maxHeight = height[j];
        }
        if (light == 1) {
            printf("MINE LEVEL:%d\n", maxHeight == 0 ? 1 : maxHeight);
            for (int j = 1; j <= R; j++) printf("%c ", grid[j][maxHeight] == 0 ? '_' : grid[j][maxHeight]);
            printf("\n");
        }
    } while (--N != 0);
    printf("FINAL BAG:\n");
    for (int i = 0; i < bagCount; i++) printf("%c ", bag[i]);
    printf("\n");
    printf("FINAL MAP:\n");
    for (int i = maxHeight; i >= 1; i--) {
        for (int j = 1; j <= R; j++) printf("%c ", grid[j][i] == 0 ? '_' : grid[j][i]);
        printf("\n");
    }
    return 0;
}
