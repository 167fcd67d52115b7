/* HW1 Gold Miner: every column is a linked list, highest item first */
#include <stdio.h>
#include <stdlib.h>

typedef struct node {
    int level;
    char kind;
    struct node *next;
} Node;

Node *column[100], *loot, *first_tool, **last_tool = &first_tool;
int width;

void push(Node **list, char kind, int level)
{
    Node *n = malloc(sizeof *n);
    n->kind = kind;
    n->level = level;
    n->next = *list;
    *list = n;
}

char pop(Node **list)
{
    Node *n = *list;
    char kind = n->kind;
    *list = n->next;
    free(n);
    return kind;
}

int peak(int centre, int radius)
{
    int i, best = 0;
    for (i = 0; i < width; ++i)
        if (abs(i - centre) <= radius && column[i] != NULL && column[i]->level > best)
            best = column[i]->level;
    return best;
}

void take(int where)
{
    int i, k, level = column[where] ? column[where]->level : 0;
    char kind = level ? pop(&column[where]) : 0;

    if (kind == 'G' || kind == 'D')
        push(&loot, kind, 0);
    if (kind == 'M' || kind == 'F') {
        if (first_tool == NULL)
            last_tool = &first_tool;
        push(last_tool, kind, 0);
        last_tool = &(*last_tool)->next;
    }
    while (kind == 'P' && loot && loot->kind == 'G')
        pop(&loot);
    for (i = 0; kind == 'B' && i < width; ++i) {
        Node **p = &column[i];
        while (abs(i - where) < 2 && *p) {
            if (abs((*p)->level - level) < 2)
                pop(p);
            else
                p = &(*p)->next;
        }
    }
    if (kind == 'C' && loot && (level = peak(where, 2)) != 0)
        for (k = 1; k < 4; ++k)
            for (i = 0; i < width; ++i)
                if (abs(i - where) < 3)
                    push(&column[i], loot->kind, level + k);
}

void print_row(int level, int consume)
{
    int i;
    for (i = 0; i < width; ++i) {
        if (column[i] == NULL || column[i]->level != level)
            fputs("_ ", stdout);
        else
            printf("%c ", consume ? pop(&column[i]) : column[i]->kind);
    }
    puts("");
}

int main(void)
{
    static char text[10000];
    char command[8];
    int depth, turns, i, x;
    Node *reversed = NULL;

    scanf("%d%d%d", &width, &depth, &turns);
    for (i = 0; i < width * depth; ++i)
        scanf(" %c", text + i);
    while (i-- > 0)
        if (text[i] != '_')
            push(&column[i % width], text[i], depth - i / width);

    for (; turns > 0; --turns) {
        scanf("%7s", command);
        if (*command == 'D') {
            scanf("%d", &x);
            if (0 <= x && x < width)
                take(x);
            continue;
        }
        if (!first_tool)
            continue;
        if (pop(&first_tool) == 'F') {
            x = peak(0, width);
            printf("MINE LEVEL:%d\n", x += !x);
            print_row(x, 0);
        } else
            for (x = 0; x < width; ++x)
                take(x);
    }

    puts("FINAL BAG:");
    while (loot)
        push(&reversed, pop(&loot), 0);
    while (reversed)
        printf("%c ", pop(&reversed));
    puts("\nFINAL MAP:");
    for (i = peak(0, width); i; --i)
        print_row(i, 1);
    return 0;
}
