#include <fstream>
#include "ArgumentManager.h"
#include "Queue.h"

int main(int argc, char *argv[])
{
    ArgumentManager am(argc, argv);
    ifstream reader(am.get("input"));
    ofstream writer(am.get("output"));

    Queue<Attempt> attempts;
    attempts.add(Attempt::read(reader));
    while (attempts.peek().bombsLeft() > 0)
    {
        Attempt oldest = attempts.remove();
        for (Direction d : {UP, RIGHT, DOWN, LEFT})
            attempts.add(oldest.then(d));
    }
    writer << attempts.peek().history;
}
