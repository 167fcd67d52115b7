"""Ask for a height until it is from 1 to 8, and draw stairs of that height."""

height = 0
while not 1 <= height <= 8:
    height = int(input("Height: "))
for step in range(1, height + 1):
    print("#" * step)
