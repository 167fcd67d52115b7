line = input()
print(int(line[0]) + int(line[2]))
