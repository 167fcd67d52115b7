#include <cstring>
#include <fstream>
#include "ArgumentManager.h"
using namespace std;

int row, col;

struct node {
	char mat[12][12]; // with a border of X
	long long seq;
	node* next;
};

class myQueue {
	node* head = nullptr;
	node* tail = nullptr;
public:
	void enqueue(node* n) {
		n->next = nullptr;
		if (head == nullptr) head = n;
		else tail->next = n;
		tail = n;
	}
	node* dequeue() {
		node* n = head;
		head = head->next;
		return n;
	}
};

bool nudge(char& from, char& to) {
	if (from != 'B' || to == 'X') return false;
	if (to == 'O') to = 'B';
	else to = 'X';
	from = 'O';
	return true;
}

bool shiftUp(node* n) {
	bool moved = false;
	for (int i = 1; i <= row; i++)
		for (int j = 1; j <= col; j++)
			for (int k = i; nudge(n->mat[k][j], n->mat[k - 1][j]); k--) moved = true;
	return moved;
}

bool shiftRight(node* n) {
	bool moved = false;
	for (int i = 1; i <= row; i++)
		for (int j = col; j >= 1; j--)
			for (int k = j; nudge(n->mat[i][k], n->mat[i][k + 1]); k++) moved = true;
	return moved;
}

bool shiftDown(node* n) {
	bool moved = false;
	for (int i = row; i >= 1; i--)
		for (int j = 1; j <= col; j++)
			for (int k = i; nudge(n->mat[k][j], n->mat[k + 1][j]); k++) moved = true;
	return moved;
}

bool shiftLeft(node* n) {
	bool moved = false;
	for (int i = 1; i <= row; i++)
		for (int j = 1; j <= col; j++)
			for (int k = j; nudge(n->mat[i][k], n->mat[i][k - 1]); k--) moved = true;
	return moved;
}

int main(int argc, char* argv[]) {
	ArgumentManager am(argc, argv);
	string infile = am.get("input");
	string outfile = am.get("output");
	ifstream ifs(infile);
	ofstream ofs(outfile);

	node* cur = new node();
	memset(cur->mat, 'X', sizeof(cur->mat));
	ifs >> row >> col;
	for (int i = 1; i <= row; i++)
		for (int j = 1; j <= col; j++) ifs >> cur->mat[i][j];

	bool (*operation[])(node*) = {shiftUp, shiftRight, shiftDown, shiftLeft};
	myQueue q;
	while (memchr(cur->mat, 'B', sizeof(cur->mat))) {
		for (int op = 1; op <= 4; op++) {
			node* copy = new node(*cur);
			copy->seq = cur->seq * 10 + op;
			if (operation[op - 1](copy)) q.enqueue(copy);
			else delete copy;
		}
		delete cur;
		cur = q.dequeue();
	}
	ofs << cur->seq << endl;
	ofs.close();
	return 0;
}
