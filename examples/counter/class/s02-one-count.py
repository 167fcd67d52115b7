import socket
import sys

server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
visits = 0
while True:
    client, _ = server.accept()
    client.recv(4096)
    visits += 1
    client.sendall(b"HTTP/1.0 200 OK\r\n\r\n%d\n" % visits)
    client.close()
