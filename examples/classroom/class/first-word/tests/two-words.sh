#!/bin/sh
echo "Wide World" | ./greet | grep "Hello, Wide World!"
