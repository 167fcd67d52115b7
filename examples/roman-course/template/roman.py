def to_roman(number):
    """Write a number from 1 to 3999 in Roman numerals. Raise ValueError for any other."""
    raise NotImplementedError
