implement BufioFill;

include "sys.m";
include "bufio.m";

left := 3;

fill(b: ref Bufio->Iobuf): int
{
	if(left == 0)
		return Bufio->EOF;
	b.buffer[b.size++] = byte ('0' + left--);
	return 1;
}
