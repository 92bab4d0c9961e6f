# shellcheck shell=bash disable=SC2016,SC2154
# Inferno's commands, against the host's own or a result worked out beforehand. Read by check.sh.

make_samples() {
    mkdir -p folder/inner
    python3 - <<'END'
import random
random.seed(1)
names = "ash beech cedar elm fir hazel larch maple oak pine rowan yew épicéa 松".split()
lines = [" ".join(random.choices(names, k=random.randint(1, 7))) + "\n" for _ in range(4000)]
open("text", "w").writelines(lines)
open("sorted", "w").writelines(sorted(lines))
open("edited", "w").writelines(lines[:10] + ["new\n"] + lines[10:2000] + ["odd\n"] + lines[2003:])
open("numbers", "w").writelines(f"{random.randint(-9999, 9999)}\n" for _ in range(3000))
open("binary", "wb").write(random.randbytes(200000))
END
    printf 'one\ntwo\nthree\n' >short
    cp short folder/a
    head -c 5000 binary >folder/inner/b
    touch -d @1000000000 short
}
[ -d "$scratch/samples" ] || (mkdir "$scratch/samples" && cd "$scratch/samples" && make_samples)

shell() { inferno sh -c "load std; $1"; }
contents() { (cd "$1" && find . -type f -exec cksum {} + | sort); }
verdict() { if inferno "$@"; then echo yes; else echo no; fi; }

# Text.
same 'inferno cat text - binary <short' 'cat text - binary <short'
same 'inferno echo a "b  c"; inferno echo -n é' 'echo a "b  c"; echo -n é'
same 'inferno wc text | words' 'wc -lwm text | words'
same 'inferno wc -b <binary | words' 'wc -c <binary'
same 'inferno sort text' 'sort text'
same 'inferno sort -nr <numbers' 'sort -nr numbers'
same 'inferno uniq sorted' 'uniq sorted'
same 'inferno uniq -d sorted' 'uniq -d sorted'
same 'inferno grep "^(oak|松) .*e[lc]" text' 'grep -E "^(oak|松) .*e[lc]" text'
same 'inferno grep -v a text' 'grep -v a text'
same 'inferno sed -e "s/(oak|elm) ([a-z]+)/\2-\1/g" -e "/yew/d" text' \
    'sed -E -e "s/(oak|elm) ([a-z]+)/\2-\1/g" -e /yew/d text'
same 'inferno sed -n "10,20p" text' 'sed -n 10,20p text'
same 'inferno tr a-z A-Z <text' 'tr a-z A-Z <text'
same 'inferno tr -d aeiou <text' 'tr -d aeiou <text'
same 'inferno tail -7 text; cat text | inferno tail +3990' 'tail -n 7 text; tail -n +3990 text'
same 'inferno tail -r short' 'tac short'
same 'inferno diff text edited' 'diff text edited'
same 'inferno diff -e text edited' 'diff -e text edited'
same 'sort -u edited >b; uniq sorted >a; inferno comm -3 a b' 'sort -u edited >b; uniq sorted >a; comm -3 a b'
same 'inferno cmp text text && inferno cmp text edited | tr -dc 0-9' 'cmp text edited | cut -d, -f1 | tr -dc 0-9'
same 'inferno tee copy <text; cat copy' 'cat text text'
same 'inferno look larch sorted' 'grep ^larch sorted'
same 'inferno fmt -l 40 text | words' 'words <text'
gives 'inferno fmt -l 8 short | tr " " _' 'one_two three'
gives 'inferno mc -c 80 short | wc -lw' '1 3'
same 'inferno p -9 short' 'cat short'
same 'inferno freq -d numbers | words' 'od -An -v -tu1 -w1 numbers | sort -n | uniq -c | awk "{ print \$2, \$1 }" | words'
gives 'printf "\0\1a string\0no\0" >x; inferno strings x' '2: a string'
same 'inferno tcs -f utf-8 -t iso-8859-1 <<<"épicéa"' 'printf "\351pic\351a\n"'
same 'printf "\351t\351\n" | inferno tcs -f iso-8859-1' 'echo été'
gives 'inferno unicode 松; inferno unicode -t 61 e9' '677e aé'
gives 'inferno tokenize a:b::c :' 'a b c'
gives 'printf "b c\na b\nc d\n" | inferno tsort' 'a b c d'
gives 'inferno timestamp tag <short | cut -d" " -f2,3' 'tag start tag one tag two tag three'
gives 'inferno xargs echo x <short' 'x one x two x three'
gives 'printf "only\n" >x; inferno fortune x' 'only'
gives 'printf "2d\n1s/one/1/\n\$a\nfour\n.\nw\nq\n" | inferno ed short >/dev/null; cat short' '1 three four'
gives 'printf "define(f,\`ifelse(\$1,0,1,\`eval(\$1*f(eval(\$1-1)))'\'')'\'')f(10) len(abc) substr(planet,1,4)" | inferno m4' \
    '3628800 3 lane'
gives 'printf ".TH X 1\n.SH NAME\nx \\\\- thing\n.B bold\n" >x; inferno man2txt x | grep -A1 NAME' 'NAME x - thing bold'
gives 'printf ".TH X 1\n.SH NAME\n.B bold\n" >x; inferno man2html x | grep -io "<[a-z0-9]*>\(NAME\|bold\)" | cut -d">" -f2' 'NAME bold'
gives 'printf "<SGML>\n<Roman.10>plain </Roman.10><Bold.10>heavy</Bold.10></SGML>\n" >x; inferno cook -f html x | grep -io "<b>heavy</b>"' '<B>heavy</B>'
gives 'shell "man 1 cat" | grep -o "concatenate files"' 'concatenate files'
gives 'shell "sig millisec"' 'millisec: fn(): int; # sys-millisec(2)'

# Bytes and archives.
same 'inferno xd -1x binary | cut -d" " -f2- | words | cut -c-599999' 'od -An -v -tx1 binary | words'
same 'inferno dd -if binary -bs 1000 -skip 3 -count 5' 'dd if=binary bs=1000 skip=3 count=5'
same 'inferno dd -conv ucase <short' 'tr a-z A-Z <short'
same 'inferno read -o 100 50 <binary' 'tail -c +101 binary | head -c 50'
same 'inferno bytes 4 8 <short' 'tail -c +5 short | head -c 4'
same 'inferno stream binary' 'cat binary'
same 'inferno zeros 1000 3' 'head -c 3000 /dev/zero'
gives 'inferno mdb short "0,2/x"' '0x6e6f 0x0a65'
same 'inferno sum binary | words' 'python3 -c "
import zlib; b = open(\"binary\", \"rb\").read()
print(\"%08x\" % (zlib.crc32(b + (len(b) ^ 0xCC55CC55).to_bytes(4, \"big\"), 0xFFFFFFFF) ^ 0xFFFFFFFF), len(b), \"binary\")"'
same 'cat text binary | inferno gzip -9 | gunzip' 'cat text binary'
same 'gzip text && inferno gunzip text.gz && cat text' 'cat text'
same 'inferno uuencode binary x | sed "1d;\$d" | python3 -c "
import sys, binascii; sys.stdout.buffer.write(b\"\".join(binascii.a2b_uu(l) for l in sys.stdin))"' 'cat binary'
same 'inferno uuencode binary x | inferno uudecode && cat x' 'cat binary'
same 'mkdir x; inferno puttar folder | tar -C x -xf -; contents x/folder' 'contents folder'
same 'mkdir x; tar --format=ustar -cf - folder | (cd x && inferno gettar); contents x/folder' 'contents folder'
gives 'tar --format=ustar -cf - short | inferno lstar' 'short 1000000000 14 0'
same 'inferno ar rc x.a short binary && ar p x.a' 'cat short binary'
same 'inferno ar rc x.a short binary && rm binary && inferno ar x x.a binary && cat binary' 'cat binary'
gives 'touch d.dir d.pag; inferno dbm/store d k v; inferno dbm/store d l w; inferno dbm/delete d k; inferno dbm/keys d; inferno dbm/fetch d l' 'l w'
same 'echo + >proto; mkdir x; inferno disk/mkfs -a -s folder proto | inferno disk/mkext -d x; contents x' 'contents folder'
same 'inferno raw2iaf -8 -m -p -b -o x short; tail -c 14 x' 'cat short'

# Files.
same 'inferno ls' 'ls'
gives 'chmod 640 short; inferno ls -l short | awk "{ print \$1, \$6, \$7, \$8, \$9, \$10 }"' '--rw-r----- 14 Sep 09 2001 short'
gives 'inferno sh /dis/lc folder' 'a inner'
gives 'inferno du -n folder' 'folder/a folder/inner/b'
gives 'inferno du -s folder' '5 folder'
same 'inferno cp binary x; cat x' 'cat binary'
same 'mkdir x; inferno cp -r folder x; contents x/folder' 'contents folder'
same 'inferno fcp binary x; cat x' 'cat binary'
same 'inferno mv short brief; inferno mv text folder; contents .' 'mv short brief; mv text folder; contents .'
same 'inferno rm -r folder text; ls' 'rm -r folder text; ls'
gives 'inferno mkdir -p x/y/z "/n/local$PWD/x/w"; find x | sort' 'x x/w x/y x/y/z'
gives 'inferno touch -t 1234567890 short fresh; stat -c %Y short fresh' '1234567890 1234567890'
gives 'inferno chmod 600 short; inferno chmod a+x short; stat -c %a short' '711'
same 'inferno chgrp "$(id -gn)" short && stat -c %G short' 'id -gn'
gives 'verdict ftest -d folder; verdict ftest -f folder; verdict ftest -e none' 'yes no no'
gives 'verdict test 2 -lt 10; verdict test -s short -a a = b' 'yes no'
gives 'verdict newer text short; verdict newer short text' 'yes no'
gives 'inferno basename /a/b.c .c; inferno cleanname a//b/../c/.' 'b a/c'
same 'inferno pwd' 'echo "/n/local$(pwd -P)"'
gives 'inferno fs print "{walk folder}" | sort' 'folder folder/a folder/inner folder/inner/b'
gives 'inferno fs size "{walk folder}"' '5014'
gives 'printf "all: x\n\tcat x\nx: short\n\tsort short > x\n" >mkfile; inferno mk | tail -n 3' 'one three two'
gives 'shell "bind -a folder/inner folder; ls -p folder; unmount folder/inner folder; ls -p folder"' 'a b inner a inner'
gives 'shell "ramfile /chan/r; echo kept >/chan/r; cat /chan/r"' 'kept'
gives 'shell "logfile /chan/l; echo entry >/chan/l; read </chan/l"' 'entry'

# Numbers and dates.
gives 'inferno calc "2**10 + sqrt(16)"' '1028'
gives 'echo "fn f(n) { if(n < 2) return 1; return n * f(n-1); } f(12)" >x; inferno calc x' '479001600'
gives 'inferno fc 3 4 + 6 x; inferno fc -x 255' '42 0xff'
gives 'printf "mile\nkm\n" | inferno units | grep -o "\* [0-9.]*"' '* 1.609344'
same 'inferno cal 2 2024 | tail -n +3 | words' 'seq 29 | words'
gives 'inferno date -u 1000000000' 'Sun Sep 09 01:46:40 GMT 2001'
same 'inferno math/factor 2147483646 | words' 'factor 2147483646 | tr -d :'
same 'inferno math/primes 2 5000' 'seq 2 5000 | factor | awk "NF == 2 { print \$2 }"'
gives 'inferno math/pi 30 | tr -dc 0-9 | cut -c-28' '3141592653589793238462643383'
gives 'inferno sleep 0 && inferno time echo x 2>&1 | tr -d 0-9.' 'x l r t'

# Programs.
cat >"$scratch/grammar.y" <<'END'
%{
include "sys.m";
include "draw.m";
YYSTYPE: adt { n: int; };
YYLEX: adt { lval: YYSTYPE; text: string; lex: fn(l: self ref YYLEX): int; error: fn(l: self ref YYLEX, s: string); };
%}
%module Sum { init: fn(nil: ref Draw->Context, argv: list of string); }
%token <n> DIGIT
%type <n> e
%left '+' '-'
%left '*'
%%
top: e { sys->print("%d\n", $1); };
e: DIGIT | '(' e ')' { $$ = $2; }
 | e '+' e { $$ = $1 + $3; } | e '-' e { $$ = $1 - $3; } | e '*' e { $$ = $1 * $3; };
%%
sys: Sys;
init(nil: ref Draw->Context, argv: list of string)
{
	sys = load Sys Sys->PATH;
	yyparse(ref YYLEX(YYSTYPE(0), hd tl argv));
}
YYLEX.lex(l: self ref YYLEX): int
{
	if(l.text == nil)
		return -1;
	c := l.text[0];
	l.text = l.text[1:];
	l.lval.n = c - '0';
	if(c >= '0' && c <= '9')
		return DIGIT;
	return c;
}
YYLEX.error(nil: self ref YYLEX, s: string) { raise s; }
END
program "$scratch/hello.b" <<<'sys->print("hello %d\n", len argv);'
gives 'inferno yacc -o y.b ../grammar.y && inferno limbo y.b && dis run y.dis "9-2-(1+2)*4"' '-5'
gives 'inferno limbo -S ../hello.b && inferno asm hello.s && dis run hello.dis a' 'hello 2'
gives 'dis compile ../hello.b && inferno disdump hello.dis | cut -d" " -f1 | grep -E "load|mcall|ret" | uniq' 'load mcall ret'
gives 'inferno disdep /dis/sort.dis | sort' '/dis/lib/arg.dis /dis/lib/bufio.dis'
gives 'inferno src /dis/cat.dis | grep -o "cat.b$"' 'cat.b'

# Shells and threads.
same 'shell "cat text | tr a-z A-Z | sort | uniq | sed 100q"' 'tr a-z A-Z <text | sort | uniq | sed 100q'
gives 'shell "for i in a b c {echo \$i^1}"' 'a1 b1 c1'
gives 'shell "load expr; n=0; while {ntest \${expr \$n 3 lt}} {n=\${expr \$n 1 +}; echo \$n}"' '1 2 3'
gives 'shell "fn twice {\$*; \$*}; twice twice echo x; subfn up {result=\$1^!}; echo \${up y}"' 'x x x x y!'
gives 'shell "x=\`{cat short}; echo \$#x \$x; echo folder/*"' '3 one two three folder/a folder/inner'
gives 'shell "echo a >x; echo b >>x; wc -l <x; cat none >[2] /dev/null || echo failed"' '2 failed'
gives 'shell "cmp <{cat text} <{cat text} && echo equal"' 'equal'
gives 'shell "rescue oops {echo caught} {raise oops}; if {~ a b} {echo no} {echo else}"' 'caught else'
gives 'shell "getlines {echo [\$line]} <short; cd folder; ls"' '[one] [two] [three] a inner'
gives 'printf "#!/dis/sh\necho script \$*\n" >x; chmod +x x; shell "./x 1 2"' 'script 1 2'
gives 'printf "echo a | tr a b\necho c\n" | inferno sh' 'b c'
gives 'COLOUR=red shell "size=big; env" | grep -E "^(COLOUR|size)=" | sort' 'COLOUR=red size=big'
gives 'shell "sleep 100 & sleep 1; ps | grep Sleep | wc -l; kill Sleep >/dev/null; ps | grep Sleep | wc -l"' '1 0'
gives 'shell "load file2chan; file2chan /chan/f {echo served | putrdata} {}; read </chan/f"' 'served'
gives 'shell "ns" | grep -c "#e.* /env"' '1'
gives 'printf "echo a | tr a b\n" | inferno tiny/sh 2>/dev/null | tr -dc b' 'b'
gives 'inferno mash -c "for (i in 1 2) echo \$i;"' '1 2'
