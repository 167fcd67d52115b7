class Stack:
    def __init__(self) -> None:
        self._items: list[int] = []

    def push(self, item: int) -> None:
        self._items.append(item)

    def pop(self) -> int:
        """Remove and return the newest item. Raise IndexError if there is none."""
        return self._items.pop()
