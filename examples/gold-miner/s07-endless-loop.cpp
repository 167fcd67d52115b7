// I keep the map as the lines that get printed, so column x is character 2x.
#include <iostream>
#include <string>
#include <vector>

std::vector<std::string> picture;
std::string blankRow, bagLine, toolLine;

std::string nextLine() {
  std::string line;
  while (line.empty()) std::getline(std::cin, line);  // skip blank lines
  return line;
}

bool has(int row, int pos) {
  return row >= 0 && pos >= 0 && row < (int)picture.size() && pos < (int)blankRow.size();
}

int rowsAbove(int pos, int spread) {
  int row = 0;
  for (const std::string& line : picture) {
    for (int p = pos - spread; p <= pos + spread; p += 2)
      if (has(row, p) && line[p] != '_') return row;
    row++;
  }
  return row;
}

void crop() {
  while (picture.size() && picture.front() == blankRow) picture.erase(picture.begin());
}

void handleDig(int pos) {
  int row = rowsAbove(pos, 0);
  if (!has(row, pos)) return;
  std::string item = picture[row].substr(pos, 2);
  picture[row][pos] = '_';
  if (item == "D " || item == "G ") bagLine.append(item);
  if (item == "F " || item == "M ") toolLine.insert(0, 1, item[0]);
  if (item == "P ") bagLine.resize(bagLine.find('D') == bagLine.npos ? 0 : bagLine.rfind('D') + 2);
  if (item == "B ")
    for (int dr : {-1, 0, 1})
      for (int dp : {-2, 0, 2})
        if (has(row + dr, pos + dp)) picture[row + dr][pos + dp] = '_';
  if (item == "C " && bagLine.length() > 0) {
    picture.insert(picture.begin(), 3, blankRow);
    row = rowsAbove(pos, 4);
    for (int dp : {-4, -2, 0, 2, 4})
      for (int up : {1, 2, 3})
        if (has(row - up, pos + dp)) picture[row - up][pos + dp] = bagLine[bagLine.length() - 2];
  }
}

void handleUse() {
  char tool = toolLine.back();
  toolLine.pop_back();
  if (tool == 'M')
    for (unsigned pos = 0; pos < blankRow.size(); pos += 2) handleDig(pos);
  else if (picture.empty())
    std::cout << "MINE LEVEL:1\n" + blankRow + "\n";
  else
    std::cout << "MINE LEVEL:" + std::to_string(picture.size()) + "\n" + picture[0] + "\n";
}

int main() {
  long R, L, N;
  std::cin >> R >> L >> N;
  for (long k = R; k; k--) blankRow += "_ ";
  for (long k = L; k; k--) picture.push_back(nextLine() + " ");
  for (crop(); N; N--, crop()) {
    std::string line = nextLine();
    if (line == "USE") {
      if (toolLine != "") handleUse();
    } else {
      long x = std::stol(line.substr(4));
      if (x > -1 && x < R) handleDig(2 * x);
    }
  }
  std::cout << "FINAL BAG:\n" + bagLine + "\nFINAL MAP:\n";
  for (const std::string& line : picture) std::cout << line + "\n";
}
