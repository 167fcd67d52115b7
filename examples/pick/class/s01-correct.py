import sys

args = sys.argv[1:]
if len(args) not in (2, 3) or not args[0].isdigit() or int(args[0]) < 1:
    print("Usage: pick column file [out]", file=sys.stderr)
    sys.exit(2)
try:
    source = sys.stdin if args[1] == "-" else open(args[1])
    target = open(args[2], "w") if len(args) == 3 else sys.stdout
except OSError as error:
    sys.exit(f"pick: cannot open {error.filename}")
index = int(args[0]) - 1
for line in source:
    cells = line.rstrip("\n").split(",")
    print(cells[index] if index < len(cells) else "", file=target)
target.close()
