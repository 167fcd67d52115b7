LETTERS = ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"]
VALUES = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1]


def to_roman(number):
    text = ""
    for letters, value in zip(LETTERS, VALUES):
        count, number = divmod(number, value)
        text += letters * count
    return text
