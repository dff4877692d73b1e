import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Server(ThreadingHTTPServer):
    # The default of 5 resets connections when a back end opens 16 at once.
    request_queue_size = 128


@pytest.fixture
def loopback_server():
    """Start a server that hands each request to `answer`, and give its address.

    `answer` returns (status, body) or (status, body, headers); None drops the connection.
    """
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def handle_request(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if (reply := answer(self)) is None:
                    return
                status, body, *more = reply
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **dict(*more)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = handle_request

            def log_message(self, *arguments):
                pass

        server = Server(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *arguments: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
