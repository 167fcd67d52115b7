#include <iostream>
#include <queue>
#include <stack>
#include <vector>
using namespace std;

vector<stack<char> > shafts;
stack<char> loot;
queue<char> gear;

void dropAir(stack<char>& s)
{
	while (s.size() > 0 and s.top() == '_')
		s.pop();
}

void blast(stack<char>& s, size_t level)
{
	if (s.empty() or s.size() + 1 < level) return;
	char kept = s.size() > level + 1 ? s.top() : '_';
	s.pop();
	blast(s, level);
	s.push(kept);
}

void digAt(int index)
{
	stack<char>& s = shafts.at(index);
	if (s.empty()) return;
	size_t level = s.size();
	char got = s.top();
	s.pop();
	dropAir(s);

	vector<stack<char>*> around;
	for (int i = 0; i < int(shafts.size()); i++)
		if ((i - index) * (i - index) <= (got == 'B' ? 1 : 4))
			around.push_back(&shafts[i]);

	if (got == 'G' or got == 'D') loot.push(got);
	else if (got == 'M' or got == 'F') gear.push(got);
	else if (got == 'P')
	{
		while (not loot.empty() and loot.top() == 'G') loot.pop();
	}
	else if (got == 'B')
	{
		for (auto p : around) { blast(*p, level); dropAir(*p); }
	}
	else if (not loot.empty())
	{
		size_t t = 0;
		for (auto p : around) if (p->size() > t) t = p->size();
		for (auto p : around)
			while (p->size() < t + 3) p->push(p->size() < t ? '_' : loot.top());
	}
}

size_t deepest(size_t atLeast)
{
	for (auto& s : shafts) if (s.size() > atLeast) atLeast = s.size();
	return atLeast;
}

void printLoot()
{
	if (loot.empty()) return;
	char last = loot.top();
	loot.pop();
	printLoot();
	cout << last << " ";
}

int main()
{
	int r, l, n;
	cin >> r >> l >> n;
	shafts.resize(r);
	stack<char> all;
	char ch;
	for (int i = r * l; i > 0; i--) { cin >> ch; all.push(ch); }
	for (; not all.empty(); all.pop()) shafts[(all.size() - 1) % r].push(all.top());
	for (auto& s : shafts) dropAir(s);

	string word;
	while (n-- and cin >> word)
	{
		if (word == "DIG") { cin >> l; digAt(l); continue; }
		if (gear.empty()) continue;
		ch = gear.front();
		gear.pop();
		if (ch == 'M') { for (int i = 0; i < r; i++) digAt(i); continue; }
		size_t h = deepest(1);
		cout << "MINE LEVEL:" << h << endl;
		for (auto& s : shafts) cout << (s.size() == h ? s.top() : '_') << " ";
		cout << endl;
	}

	cout << "FINAL BAG:" << endl;
	printLoot();
	cout << endl << "FINAL MAP:" << endl;
	for (size_t h = deepest(0); h > 0; h--, cout << endl)
		for (auto& s : shafts)
		{
			if (s.size() < h) cout << "_ ";
			else { cout << s.top() << " "; s.pop(); }
		}
	return 0;
}
