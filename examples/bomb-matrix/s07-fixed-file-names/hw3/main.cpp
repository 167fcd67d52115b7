#include <fstream>
#include "ArgumentManager.h"

// first try: only works when one move is enough
int main(int argc, char* argv[]) {
    // ArgumentManager am(argc, argv);
    ifstream inFile("input1.txt");
    ofstream outFile("output1.txt");
    if (!inFile.is_open()) {
        cout << "Could not open input1.txt" << endl;
        return 1;
    }

    int numRows = 0, numCols = 0;
    inFile >> numRows >> numCols;
    map<int, int> bombsInColumn;
    for (int index = 0; index < numRows * numCols; index++) {
        string element;
        inFile >> element;
        if (element == "B") bombsInColumn[index % numCols]++;
    }

    int answer = bombsInColumn.empty() ? 0 : 1;
    for (auto column : bombsInColumn) {
        if (column.second % 2 == 1) answer = 2;
    }
    outFile << answer;
    return 0;
}
