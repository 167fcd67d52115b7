#include <cstdio>
#include <cstring>
#define TOP 2000
#define rep(i, a, b) for (int i = (a); i <= (b); i++)
// row TOP is level 1, and there are 2 spare columns on each side
char a[TOP + 2][110], st[20005], q[20005], s[9];
int r, l, n, sp, qh, qt;

int firstRow(int from, int to) {
    rep(i, 1, TOP) rep(j, from, to) if (a[i][j] != '_') return i;
    return TOP + 1;
}
void out(int i) {
    rep(j, 2, r + 1) printf("%c ", a[i][j]);
    printf("\n");
}
void go(int j) {
    int i = firstRow(j, j);
    char c = a[i][j];
    a[i][j] = '_';
    if (strchr("DG", c)) st[++sp] = c;
    if (strchr("FM", c)) q[qt++] = c;
    if (c == 'P') for (; st[sp] == 'G'; sp--);
    if (c == 'B') rep(u, i - 1, i + 1) memset(&a[u][j - 1], '_', 3);
    if (c == 'C' && sp) {
        i = firstRow(2, r + 1);
        if (i > 3) rep(u, i - 3, i - 1) memset(&a[u][j - 2], st[sp], 5);
    }
}
int main() {
    memset(a, '_', sizeof a);
    scanf("%d %d %d", &r, &l, &n);
    rep(i, TOP - l + 1, TOP) rep(j, 2, r + 1) scanf(" %c", &a[i][j]);
    rep(t, 1, n) {
        int x = -1;
        scanf("%8s", s);
        if (!strcmp(s, "DIG")) scanf("%d", &x);
        else if (qh < qt && q[qh++] == 'M') { rep(j, 2, r + 1) go(j); continue; }
        if (x >= 0 && x < r) go(x + 2);
        static int done = 0;
        if (done < qh && q[(done = qh) - 1] == 'F') {
            int i = firstRow(2, r + 1);
            if (i > TOP) i = TOP;
            printf("MINE LEVEL:%d\n", TOP + 1 - i);
            out(i);
        }
    }
    printf("FINAL BAG:\n");
    rep(i, 1, sp) printf("%c ", st[i]);
    printf("\nFINAL MAP:\n");
    rep(i, firstRow(2, r + 1), TOP) out(i);
}
