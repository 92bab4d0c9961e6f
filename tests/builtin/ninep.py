"""A 9P peer that misbehaves: ninep.py client|server COMMAND...

The command gets one end of a socket pair as its descriptor 0.
"""
import os
import random
import socket
import struct
import subprocess
import sys

VERSION, ATTACH, ERROR, FLUSH, WALK, OPEN, CREATE, READ, WRITE, CLUNK, REMOVE, STAT, WSTAT = (
    100, 104, 106, 108, 110, 112, 114, 116, 118, 120, 122, 124, 126)
ROOT = 0


def text(value):
    return struct.pack("<H", len(value)) + value


def message(kind, tag, body):
    return struct.pack("<IBH", 7 + len(body), kind, tag) + body


def status(name=b"", mode=0xFFFFFFFF, length=2**64 - 1):
    body = b"\xff" * 19 + struct.pack("<IIIQ", mode, 2**32 - 1, 2**32 - 1, length)
    return text(body + text(name) + text(b"") * 3)


class Peer:
    def __init__(self):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(60)
        self.process = subprocess.Popen(sys.argv[2:], stdin=theirs, stdout=subprocess.PIPE)
        theirs.close()
        self.input = self.socket.makefile("rb")
        self.last_fid = ROOT

    def receive(self):
        size, kind, tag = struct.unpack("<IBH", self.input.read(7))
        return kind, tag, self.input.read(size - 7)

    def end(self):
        self.socket.shutdown(socket.SHUT_WR)
        output = self.process.communicate(timeout=60)[0].decode()
        assert self.process.returncode == 0, self.process.returncode
        return output.strip()

    def ask(self, kind, body):
        """The reply's body, or the error as a str."""
        self.socket.sendall(message(kind, 1, body))
        answer, _, body = self.receive()
        assert answer in (kind + 1, ERROR + 1), answer
        return body[2:].decode() if answer == ERROR + 1 else body

    def attach(self):
        assert self.ask(VERSION, struct.pack("<I", 8192) + text(b"9P2000.u"))[4:] == text(b"9P2000")
        return self.ask(ATTACH, struct.pack("<II", ROOT, 2**32 - 1) + text(b"u") + text(b"../.."))

    def walk(self, *names):
        """A fid, or None."""
        self.last_fid += 1
        reply = self.ask(WALK, struct.pack("<IIH", ROOT, self.last_fid, len(names)) + b"".join(map(text, names)))
        return struct.pack("<I", self.last_fid) if reply[:2] == struct.pack("<H", len(names)) else None

    def contents(self, *names):
        fid = self.walk(*names)
        if fid is None or isinstance(self.ask(OPEN, fid + b"\0"), str):
            return None
        return self.ask(READ, fid + struct.pack("<QI", 0, 2**32 - 1))[4:]


def stay_inside():
    os.makedirs("served/inner")
    os.mkdir("served-too")
    for path in ("secret", "served/open", "served-too/secret"):
        with open(path, "w") as file:
            file.write(path)
    links = {"to-file": "../secret", "to-folder": "..", "absolute": os.path.abspath("secret"),
             "dangling": "../made", "to-sibling": "../served-too", "chain": "to-file", "fair": "inner/../open"}
    for name, target in links.items():
        os.symlink(target, "served/" + name)

    peer = Peer()
    peer.attach()
    assert peer.contents(b"open") == peer.contents(b"fair") == b"served/open"
    assert peer.contents(b"..", b"inner", b"..", b"..", b"open") == b"served/open"
    for path in ([b"..", b"secret"], [b"inner", b"..", b"..", b"secret"], [b"../secret"], [b"to-file"], [b"chain"],
                 [b"to-folder", b"secret"], [b"absolute"], [b"to-sibling", b"secret"], [b"open\0"], [b""], [b"#c"]):
        assert peer.walk(*path) is None, path
    listing = peer.contents()
    assert b"fair" in listing and not any(name.encode() in listing for name in links if name != "fair")
    for name in (b"dangling", b"to-file", b"../made", b"..", b"."):
        assert isinstance(peer.ask(CREATE, peer.walk() + text(name) + struct.pack("<IB", 0o666, 1)), str), name
    for fid, name in ((peer.walk(b"open"), b"../made"), (peer.walk(b"open"), b".."), (peer.walk(), b"made")):
        assert isinstance(peer.ask(WSTAT, fid + text(status(name))), str), name
    assert peer.ask(REMOVE, peer.walk()) == "permission denied"

    # A name can become a link after the walk to it.
    fid = peer.walk(b"open")
    os.replace("served/to-file", "served/open")
    assert isinstance(peer.ask(OPEN, fid + b"\x11"), str)
    assert isinstance(peer.ask(WSTAT, fid + text(status(length=0))), str)
    assert peer.end() == "ended"
    assert not os.path.exists("made") and open("secret").read() == "secret"


def bad_requests():
    peer = Peer()
    peer.attach()
    assert peer.ask(READ, struct.pack("<IQI", 99, 0, 1)) == "unknown fid"
    assert peer.ask(WALK, struct.pack("<IIHH", ROOT, 1, 1, 500)) == "malformed 9P message"
    assert peer.ask(WALK, struct.pack("<IIH", ROOT, ROOT, 17)) == "too many names in a walk"
    assert peer.ask(ATTACH, struct.pack("<IIHH", ROOT, 0, 0, 0)) == "fid in use"
    assert peer.ask(200, b"") == "unknown 9P request"
    assert peer.ask(FLUSH, b"\7\0") == b""
    random.seed(1)
    for _ in range(3000):
        body = bytes(random.choice((0, 0, 0, 1, 2, 46, 255)) for _ in range(random.choice((0, 1, 5, 6, 9, 12, 17, 60))))
        peer.ask(random.randrange(102, 128, 2), struct.pack("<I", random.randrange(3)) + body)
    assert not isinstance(peer.attach(), str)
    assert peer.end() == "ended"

    for sent, said in ((struct.pack("<I", 2**31), "bad size"), (struct.pack("<I", 6), "bad size"),
                       (struct.pack("<I", 8193), "bad size"), (message(STAT, 1, b"\0" * 4)[:-1], "hung up")):
        peer = Peer()
        peer.attach()
        peer.socket.sendall(sent)
        assert said in peer.end(), sent


def bad_replies():
    """The program mounts us, reads a file, and prints what it got or why not."""
    qid = b"\x80" + b"\0" * 12
    good = {VERSION: struct.pack("<I", 8192) + text(b"9P2000"), ATTACH: qid, WALK: b"\1\0" + qid,
            OPEN: b"\0" * 17, READ: b"\2\0\0\0ok", CLUNK: b""}
    cases = [
        (None, None, "ok"),
        (READ, lambda tag: message(ERROR + 1, tag, text(b"no luck")), "no luck"),
        (READ, lambda tag: message(READ + 1, tag, struct.pack("<I", 101) + b"x" * 101), "fits no request"),
        (READ, lambda tag: message(READ + 1, tag, struct.pack("<I", 50) + b"x"), "malformed"),
        (READ, lambda tag: message(READ + 1, tag + 1, good[READ]), "fits no request"),
        (READ, lambda tag: message(WRITE + 1, tag, b"\0" * 4), "fits no request"),
        (READ, lambda tag: struct.pack("<I", 2**32 - 1), "bad size"),
        (READ, lambda tag: struct.pack("<I", 0), "bad size"),
        (READ, lambda tag: message(READ + 1, tag, good[READ])[:-1], "hungup"),
        (WALK, lambda tag: message(WALK + 1, tag, b"\2\0" + qid * 2), "fits no request"),
        (VERSION, lambda tag: message(VERSION + 1, tag, struct.pack("<I", 8192) + text(b"unknown")), "does not speak"),
        (VERSION, lambda tag: message(VERSION + 1, tag, struct.pack("<I", 9) + text(b"9P2000")), "too small"),
        (VERSION, lambda tag: message(VERSION + 1, tag, struct.pack("<I", 2**30) + text(b"9P2000")), "fits no"),
    ]
    for spoiled, reply, said in cases:
        peer = Peer()
        kind = None
        while kind not in (spoiled, READ) or kind is None:
            kind, tag, _ = peer.receive()
            peer.socket.sendall(reply(tag) if kind == spoiled else message(kind + 1, tag, good[kind]))
        output = peer.end()
        assert said in output, (said, output)


if sys.argv[1] == "client":
    stay_inside()
    bad_requests()
else:
    bad_replies()
