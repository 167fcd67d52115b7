#include <fstream>
#include <set>
#include <vector>
#include "ArgumentManager.h"

int height, width;

// the bombs at the back catch up with the ones before them
string collapse(const string& segment) {
  size_t bombs = 0;
  for (size_t i = 0; i < segment.size(); i++) bombs += segment[i] == 'B';
  string result = string(bombs % 2, 'B') + string(bombs / 2, 'X');
  result.resize(segment.size(), 'O');
  return result;
}

void sweep(string& grid, int first, int stride, int length) {
  string line, piece, done;
  for (int i = 0; i < length; i++) line.push_back(grid[first + i * stride]);
  stringstream pieces(line + "X");
  while (getline(pieces, piece, 'X')) done += collapse(piece) + "X";
  for (int i = 0; i < length; i++) grid[first + i * stride] = done[i];
}

string tilt(string grid, char way) {
  for (int col = 0; col < width; col++) {
    if (way == '1') sweep(grid, col, width, height);
    if (way == '3') sweep(grid, grid.size() - 1 - col, -width, height);
  }
  for (int row = 0; row < height; row++) {
    if (way == '2') sweep(grid, (row + 1) * width - 1, -1, width);
    if (way == '4') sweep(grid, row * width, 1, width);
  }
  return grid;
}

int main(int argc, char* argv[]) {
  ArgumentManager manager(argc, argv);
  ifstream source(manager.get("input"));
  ofstream target(manager.get("output"));
  source >> height >> width;
  vector<string> grids(1, string(height * width, 'O')), paths(1);
  for (char& letter : grids[0]) source >> letter;

  set<string> known;
  for (size_t n = 0; n < grids.size(); n++) {
    if (!known.insert(grids[n]).second) continue;
    if (grids[n].find("B") > grids[n].size()) {
      target << (n ? paths[n] : "0");
      break;
    }
    for (char way : string("1234")) {
      grids.push_back(tilt(grids[n], way));
      paths.push_back(paths[n] + way);
    }
  }
}
