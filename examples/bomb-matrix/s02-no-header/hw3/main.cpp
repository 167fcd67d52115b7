// Only "left" is written out. The other moves rotate the board first.
#include "ArgumentManager.h"
#include <deque>
#include <fstream>

struct Board
{
    int h, w;
    string cells;

    void rotate()
    {
        string turned;
        for (int x = w - 1; x >= 0; --x)
            for (int y = 0; y < h; ++y)
                turned += cells[y * w + x];
        cells = turned;
        swap(h, w);
    }

    void left()
    {
        int free = 0;
        bool waiting = false;
        for (int k = 0; k < h * w; ++k)
        {
            if (k % w == 0) { free = k; waiting = false; }
            if (cells[k] == 'X') { free = k + 1; waiting = false; }
            if (cells[k] != 'B') continue;
            cells[k] = 'O';
            if (waiting) cells[free++] = 'X';
            else cells[free] = 'B';
            waiting = !waiting;
        }
    }
};

string play(Board first)
{
    map<string, string> route;
    route[first.cells];
    for (deque<Board> todo(1, first); todo.size(); todo.pop_front())
    {
        const string sofar = route[todo[0].cells];
        if (todo[0].cells.find('B') == string::npos)
            return sofar == "" ? "0" : sofar;
        for (char key = '1'; key <= '4'; ++key)
        {
            Board b = todo[0];
            for (char turn = '1'; turn <= '4'; ++turn)
            {
                b.rotate();
                if (turn == key) b.left();
            }
            if (route.emplace(b.cells, sofar + key).second)
                todo.push_back(b);
        }
    }
    return "impossible";
}

int main(int argc, char** argv)
{
    ArgumentManager args;
    args.parse(argc, argv);
    Board b;
    ifstream fin(args.get("input").c_str());
    fin >> b.h >> b.w;
    for (string token; fin >> token;)
        b.cells += token;
    ofstream(args.get("output").c_str()) << play(b);
}
