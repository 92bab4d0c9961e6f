"""Profiles Inferno's httpd under load from curl, on the loopback address: httpd.py ROOT"""
import collections
import json
import pathlib
import signal
import socket
import subprocess
import sys
import time

REQUESTS, AT_ONCE, ROUNDS = 10_000, 50, 5
root = pathlib.Path(sys.argv[1])
page = "<p>a page</p>" * 100 + "\n"
(root / "services/httpd/root").mkdir()
(root / "services/httpd/root/page.html").write_text(page)
with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    port = probe.getsockname()[1]

server = subprocess.Popen(["cost", "-o", "httpd.json", "--root", root, root / "dis/svc/httpd/httpd.dis",
                           "-a", f"tcp!127.0.0.1!{port}"])
try:
    while server.poll() is None and "Awakened" not in (root / "services/httpd/httpd.log").read_text():
        time.sleep(0.05)
    resident = []
    for _ in range(ROUNDS):
        # The fragment only makes curl repeat the request; it is not sent.
        got = subprocess.run(["curl", "-q", "--noproxy", "*", "-sS", "--no-progress-meter", "--fail", "--max-time", "60", "--parallel",
                              "--parallel-immediate", "--parallel-max", str(AT_ONCE),
                              f"http://127.0.0.1:{port}/page.html#[1-{REQUESTS // ROUNDS}]"],
                             check=True, stdout=subprocess.PIPE, text=True).stdout
        assert collections.Counter(got) == collections.Counter(page * (REQUESTS // ROUNDS)), len(got)
        resident.append(int(pathlib.Path(f"/proc/{server.pid}/statm").read_text().split()[1]) * 4)
finally:
    server.send_signal(signal.SIGTERM)
    server.wait()

profile = json.load(open("httpd.json"))
calls = [f["calls"] for f in profile["functions"] if f["name"] == "service_req"]
assert calls == [REQUESTS], calls
line = max(profile["lines"], key=lambda row: row["self_ns"])
print(f"{REQUESTS} requests; resident KB after each fifth: {resident}; costliest line: {line['file']}:{line['line']}")
assert line["file"].endswith(".b")
assert resident[-1] - resident[1] < 4096, resident
