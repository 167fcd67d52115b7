#include <fstream>
#include <stack>
#include <vector>
#include "ArgumentManager.h"

vector<vector<int> > lanes[5];  // for each move, the cells of each lane from front to back
string best = "no solution!";

void explore(const string &field, const string &moves)
{
    if (field.find('B') == field.npos) {
        best = moves;
        return;
    }
    for (int way = 1; way < 5 && moves.length() + 1 < best.length(); way += 1) {
        string after = field;
        for (const vector<int> &lane : lanes[way]) {
            stack<char> packed;
            for (unsigned spot = 0; spot < lane.size(); spot += 1) {
                char here = field[lane[spot]];
                while (here == 'X' && packed.size() < spot)
                    packed.push('O');
                if (here == 'B' && !packed.empty() && packed.top() == 'B')
                    packed.top() = 'X';
                else if (here != 'O')
                    packed.push(here);
                after[lane[spot]] = 'O';
            }
            for (; !packed.empty(); packed.pop())
                after[lane[packed.size() - 1]] = packed.top();
        }
        if (after != field)
            explore(after, moves + char(48 + way));
    }
}

int main(int argc, char *argv[])
{
    ifstream file(ArgumentManager(argc, argv).get("input"));
    unsigned tall, wide;
    file >> tall >> wide;
    lanes[1] = lanes[3] = vector<vector<int> >(wide);
    lanes[2] = lanes[4] = vector<vector<int> >(tall);
    string field;
    for (char c; file >> c; field += c) {
        int id = field.length(), end = tall * wide - 1 - id;
        lanes[1][id % wide].push_back(id);
        lanes[2][end / wide].push_back(end);
        lanes[3][end % wide].push_back(end);
        lanes[4][id / wide].push_back(id);
    }
    for (int limit = 1; limit < 13 && !isdigit(best[0]) && best != ""; limit += 1) {
        best = string(limit, '?');
        explore(field, "");
    }
    cout << (best == "" ? "0" : best);
}
