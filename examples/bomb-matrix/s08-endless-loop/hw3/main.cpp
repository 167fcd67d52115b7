// Iterative deepening: all sequences of 1 move, then of 2, and so on.
#include <fstream>
#include "ArgumentManager.h"

struct Puzzle { char at[10][10]; int left; };
static int size_[2];
static volatile unsigned long tried;  // to watch in the debugger

static char &cell(Puzzle &p, int move, int lane, int step) {
  if (move == 2 || move == 3) step = size_[move == 2] - 1 - step;
  return move & 1 ? p.at[step][lane] : p.at[lane][step];
}

static bool apply(Puzzle &p, int move) {
  bool changed = false;
  for (int lane = size_[move & 1]; lane--;)
    for (int step = 1; step < size_[~move & 1]; ++step) {
      if (cell(p, move, lane, step) != 'B') continue;
      int to = step;
      while (to && cell(p, move, lane, to - 1) == 'O') --to;
      bool boom = to && cell(p, move, lane, to - 1) == 'B';
      cell(p, move, lane, step) = 'O';
      cell(p, move, lane, to - boom) = boom ? 'X' : 'B';
      p.left -= 2 * boom;
      changed |= boom || to != step;
    }
  return changed;
}

static bool deepen(const Puzzle &p, unsigned long depth, string &sequence) {
  tried = tried + 1;
  if (!depth) return !p.left;
  for (int move = 1; move <= 4; ++move) {
    Puzzle trial = p;
    if (apply(trial, move) && deepen(trial, depth - 1, sequence)) {
      sequence.insert(sequence.begin(), "01234"[move]);
      return true;
    }
  }
  return false;
}

int main(int argc, char **argv) {
  ArgumentManager cli(argc, argv);
  fstream in(cli.get("input"), ios::in), out(cli.get("output"), ios::out);
  Puzzle p = {};
  in >> size_[0] >> size_[1];
  for (int k = 0; k < size_[0] * size_[1]; ++k) {
    char &c = p.at[k / size_[1]][k % size_[1]];
    in >> c;
    p.left += c == 'B';
  }
  string sequence;
  unsigned long depth = 1;
  while (!deepen(p, depth, sequence)) ++depth;
  out << sequence;
}
