def digit(value, one, five, ten):
    if value in (4, 9):
        return one + (five if value == 4 else ten)
    return five * (value // 5) + one * (value % 5)


def to_roman(number):
    if number < 1 or number > 3999:
        raise ValueError("out of range")
    places = [(100, "CDM"), (10, "XLC"), (1, "IVX")]
    return "M" * (number // 1000) + "".join(digit(number // size % 10, *letters) for size, letters in places)
