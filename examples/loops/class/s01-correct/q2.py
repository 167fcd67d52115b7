number = int(input())
for divisor in range(number, 0, -1):
    if number % divisor == 0:
        print(divisor)
