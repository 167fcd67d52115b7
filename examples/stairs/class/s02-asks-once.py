for step in range(1, int(input("Height: ")) + 1):
    print("#" * step)
