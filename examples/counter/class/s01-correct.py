import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

visits = Counter()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        visits[self.path] += 1
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%d\n" % visits[self.path])


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
