# /net, dial, announce and listen, on the loopback address alone.
implement Test;
include "expect.b";

checks()
{
	calls();
	by_files();
	datagrams();
	failures();
	same(names("/net/tcp") + names("/net/udp"), "clone clone ");
}

line(path: string): string
{
	text := contents(path);
	return text[0:len text - 1];
}

port_of(c: Sys->Connection): string
{
	return line(c.dir + "/local")[len "127.0.0.1!":];
}

echo(call: Sys->Connection)
{
	fd := sys->open(call.dir + "/data", Sys->ORDWR);
	while((text := get(fd)) != nil)
		put(fd, text);
}

server(place: Sys->Connection, count: int)
{
	while(count-- > 0)
		spawn echo(sys->listen(place).t1);
}

calls()
{
	(status, place) := sys->announce("tcp!127.0.0.1!0");
	same(sprint("%d %s %s", status, place.dir, line(place.dir + "/status")), "0 /net/tcp/0 Announced");
	spawn server(place, 2);
	settle();
	(nil, idle) := sys->dial("net!127.0.0.1!" + port_of(place), nil);
	(nil, named) := sys->dial("/net/tcp!localhost!" + port_of(place), nil);
	same(line(named.dir + "/remote"), line(place.dir + "/local"));
	put(named.dfd, "second");
	same(get(named.dfd), "second");
	put(idle.dfd, "first");
	same(get(idle.dfd), "first");
	put(idle.cfd, "hangup");
	same(get(idle.dfd), "error: i/o on hungup channel");
	refused(sys->announce("tcp!127.0.0.1!" + port_of(place)).t0 < 0, "address already in use");
	idle = named = place = sys->listen(idle).t1;
	while(names("/net/tcp") != "clone ")
		sys->sleep(1);
}

writer(fd: ref FD, size: int)
{
	equal(sys->write(fd, array[size] of {* => byte 0}, size), size);
}

# As Inferno's Dial module does it. The writer fills the socket, and holds up nobody.
by_files()
{
	(nil, place) := sys->announce("tcp!127.0.0.1!0");
	cs := sys->open("/net/cs", Sys->ORDWR);
	put(cs, "net!127.0.0.1!styx");
	sys->seek(cs, big 0, Sys->SEEKSTART);
	same(get(cs) + "|" + get(cs), "/net/tcp/clone 127.0.0.1!styx|");

	control := sys->open("/net/tcp/clone", Sys->ORDWR);
	dir := "/net/tcp/" + get(control);
	same(names(dir), "ctl data listen local remote status ");
	put(control, "connect " + line(place.dir + "/local") + " 127.0.0.1!0");
	refused(put(control, "connect 127.0.0.1!1") < 0, "connection in use");
	call := sys->open(place.dir + "/listen", Sys->ORDWR);
	data := sys->open("/net/tcp/" + get(call) + "/data", Sys->OREAD);
	size := 20 << 20;
	spawn writer(sys->open(dir + "/data", Sys->OWRITE), size);
	control = nil;
	settle();
	equal(sys->readn(data, array[size + 1] of byte, size + 1), size);
}

datagrams()
{
	(nil, place) := sys->announce("udp!127.0.0.1!0");
	put(place.cfd, "headers");
	served := sys->open(place.dir + "/data", Sys->ORDWR);
	(nil, c) := sys->dial("udp!127.0.0.1!" + port_of(place), nil);
	put(c.dfd, "ping");
	put(c.dfd, "more");
	packet := array[100] of byte;
	equal(n := sys->read(served, packet, len packet), 52 + 4);
	same(sprint("%d.%d %d %s", int packet[12], int packet[15], int packet[48] << 8 | int packet[49],
		string packet[52:n]), "127.1 " + port_of(c) + " ping");
	packet[53] = byte 'o';
	sys->write(served, packet, n);
	same(get(c.dfd), "pong");
}

failures()
{
	(nil, place) := sys->announce("tcp!127.0.0.1!0");
	(nil, c) := sys->dial("tcp!127.0.0.1!" + port_of(place), nil);
	sys->listen(place);
	same(get(c.dfd), "");
	while(put(c.dfd, "anybody?") > 0)
		sys->sleep(1);
	refused(put(c.dfd, "no") < 0, "i/o on hungup channel");
	address := "tcp!" + line(place.dir + "/local");
	put(place.cfd, "hangup");
	refused(sys->dial(address, nil).t0 < 0, "connection refused");
	refused(sys->listen(place).t0 < 0, "not announced");
	refused(sys->dial("tcp!127.0.0.1", nil).t0 < 0, "malformed address: it needs a host and a service");
	refused(sys->announce("tcp!127.0.0.1!65536").t0 < 0, "cannot translate address: unknown service");
	refused(sys->dial("il!127.0.0.1!1", nil).t0 < 0, "'/net/il/clone' file does not exist");
}
