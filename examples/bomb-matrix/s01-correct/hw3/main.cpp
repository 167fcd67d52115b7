#include <fstream>
#include <queue>
#include <vector>
#include "ArgumentManager.h"

typedef vector<vector<char>> Matrix;

// dr, dc is the direction of the move
Matrix shift(Matrix m, int dr, int dc) {
    int rows = m.size(), cols = m[0].size();
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < cols; j++) {
            // start with the bombs that are nearest the wall
            int r = dr > 0 ? rows - 1 - i : i;
            int c = dc > 0 ? cols - 1 - j : j;
            while (m[r][c] == 'B') {
                int nr = r + dr, nc = c + dc;
                if (nr < 0 || nr >= rows || nc < 0 || nc >= cols || m[nr][nc] == 'X') break;
                m[nr][nc] = m[nr][nc] == 'B' ? 'X' : 'B';
                m[r][c] = 'O';
                r = nr;
                c = nc;
            }
        }
    }
    return m;
}

bool solved(const Matrix &m) {
    for (const auto &row : m)
        for (char cell : row)
            if (cell == 'B') return false;
    return true;
}

int main(int argc, char *argv[]) {
    ArgumentManager am(argc, argv);
    ifstream input(am.get("input"));
    ofstream output(am.get("output"));

    int rows, cols;
    input >> rows >> cols;
    Matrix start(rows, vector<char>(cols));
    for (auto &row : start)
        for (char &cell : row) input >> cell;

    const int dr[] = {-1, 0, 1, 0}, dc[] = {0, 1, 0, -1};
    queue<pair<Matrix, string>> q;
    q.push({start, ""});
    while (!solved(q.front().first)) {
        pair<Matrix, string> current = q.front();
        q.pop();
        for (int d = 0; d < 4; d++) {
            Matrix next = shift(current.first, dr[d], dc[d]);
            if (next != current.first) q.push({next, current.second + to_string(d + 1)});
        }
    }
    output << (q.front().second.empty() ? "0" : q.front().second);
    return 0;
}
