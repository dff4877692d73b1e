"""Reading a page, as it is written or as a browser builds it."""

import os
import subprocess
from html.parser import HTMLParser

MARKUP = '</pre><script>document.title="ran"</script><img src=x>'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def dom_in_browser(path):
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    address = path.as_uri()
    command = ["chromium", *flags, f"--user-data-dir={path.parent}/profile", "--dump-dom", address]
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
