#!/bin/bash
# Every way to end threads copes with very many. A search for each thread would take many minutes.
. "$top_srcdir/tests/lib.sh"

program kill.b '
ids: chan of int;
ends: array of ref Sys->FD;
control(id: int, command: string)
{
	if(sys->fprint(sys->open("/prog/" + string id + "/ctl", Sys->OWRITE), "%s", command) < 0)
		raise "no control";
}
victim(how: string)
{
	ids <-= sys->pctl(Sys->NEWPGRP * (how == "killgrp"), nil);
	if(how == "pipe")
		sys->read(ends[0], array[1] of byte, 1);
	sys->sleep(1000000);
}
parent(how: string, done: chan of int)
{
	if(how == "propagate")
		control(sys->pctl(Sys->NEWPGRP, nil), "exceptions propagate");
	victims := array[300000] of int;
	for(i := 0; i < len victims; i++) {
		spawn victim(how);
		victims[i] = <-ids;
	}
	done <-= len victims;
	if(how == "propagate")
		raise "fail:together";
	if(how != "killgrp")
		how = "kill";
	for(i = 0; i < len victims; i++)
		control(victims[i], how);
}' <<'END'
	ids = chan of int;
	sys->pipe(ends = array[2] of ref Sys->FD);
	spawn parent(hd tl argv, done := chan of int);
	sys->print("%d\n", <-done);
END

# A thread that survived would sleep on, and the run would not end.
for how in kill killgrp pipe propagate; do
    succeeds timeout 100 dis run kill.b $how
    expect_output <<<300000
done
