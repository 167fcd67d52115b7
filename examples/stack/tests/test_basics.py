from stack import Stack


def test_newest_first():
    stack = Stack()
    stack.push(4)
    stack.push(9)
    assert stack.pop() == 9
