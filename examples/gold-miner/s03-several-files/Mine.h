#pragma once
#include <iosfwd>
#include <string>
#include <vector>

// The map, as one string per level. Level 0 is a dummy.
class Mine {
public:
    Mine(std::istream &in, int width, int depth);
    int width() const { return width_; }
    char get(int x, int level) const;
    void set(int x, int level, char item);
    int surface(int x) const;
    int surface() const;
    void print(std::ostream &out, int level) const;

private:
    int width_;
    std::vector<std::string> levels_;
};
