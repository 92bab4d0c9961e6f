# shellcheck shell=bash disable=SC2016,SC2154
# Inferno's file servers and network programs, on the loopback address alone. Read by check.sh.

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# For a script that leaves a listener behind.
daemon() { timeout 300 dis run --until init --root "$root" "$root/dis/sh.dis" -c "load std; $1"; }

same 'inferno md5sum binary | cut -c-32' 'md5sum binary | cut -c-32'
same 'inferno sha1sum <binary | cut -c-40' 'sha1sum binary | cut -c-40'

same 'shell "memfs folder; cp text binary folder; cd folder; mv binary b; cat b text"; ls folder' \
    'cat binary text; ls folder'
gives 'shell "memfs folder; mkdir -p folder/x/y; touch folder/x/z; rm -r folder/x/y; du -a folder | wc -l"' 3
gives 'shell "memfs folder; limbo -o folder/h.dis ../hello.b; folder/h a b"' 'hello 3'
same 'shell "memfs folder; fcp binary folder/x; sleep 1; cat folder/x"' 'cat binary'
same 'tar --format=ustar -cf t folder binary; mkdir m; shell "tarfs t m; cat m/folder/inner/b m/binary; ls -p m/folder"' \
    'cat folder/inner/b binary; ls folder'
same 'mkdir m; head -c 1474560 /dev/zero >d; inferno disk/format -df d >&2
    shell "dossrv -f d -m m; mkdir m/sub; cp binary m/sub/a-long-name.bin"
    shell "dossrv -f d -m m; cat m/sub/a-long-name.bin"' 'cat binary'

port=$(free_port)
same "daemon 'styxlisten -A tcp!127.0.0.1!$port export folder; mkdir m; mount -Ac tcp!localhost!$port m
    cp binary m/inner/new; cat m/a'; cat folder/inner/new" 'cat short binary'
port=$(free_port)
same "daemon 'styxlisten -A tcp!127.0.0.1!$port memfs -s; mkdir m n; mount -Ac tcp!127.0.0.1!$port m
    mount -A tcp!127.0.0.1!$port n; cp text m; cat n/text'" 'cat text'

# styxchat sends each line at once, so the next is typed only when the last has its reply.
chat() {
    local line replies=0
    : >replies
    for line in "$@"; do
        echo "$line"
        replies=$((replies + 1))
        for _ in {1..600}; do
            [ "$(grep -c 'Rmsg' replies)" -lt $replies ] || break
            sleep 0.05
        done
    done
}
port=$(free_port)
gives "chat 'Tversion 8192 9P2000' \"Tattach 1 nofid me ''\" 'Twalk 1 2 inner .. a' 'Topen 2 2' \
    'Twrite 2 4 TWO' 'Tread 2 4 3' 'Tclunk 2' 'Twalk 1 2 .. short' 'Tcreate 1 made 8r644 1' 'Twrite 1 0 new' |
    daemon 'listen -A tcp!127.0.0.1!$port {export folder &}; styxchat -v -n tcp!127.0.0.1!$port' >replies
    grep -c Rmsg.Error replies; grep -A1 Rmsg.Read replies | grep -o TWO; cat folder/a folder/made" \
    '0 TWO one TWO three new'
