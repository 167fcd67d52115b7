def to_roman(number):
    if number not in range(1, 4000):
        raise ValueError("out of range")
    text = "I" * number
    for many, one in [("IIIII", "V"), ("VV", "X"), ("XXXXX", "L"), ("LL", "C"), ("CCCCC", "D"), ("DD", "M")]:
        text = text.replace(many, one)
    return text
