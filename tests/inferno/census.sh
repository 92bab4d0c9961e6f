# shellcheck shell=bash disable=SC2154
# Starts every command of appl/cmd with no arguments and no input, and sorts them by how that ends.
# Read by check.sh. The commands see a copy of the tree, and neither the network nor the host's files.

program "$scratch/confine.b" <<'END'
	command := load Main hd tl argv;
	if(command == nil)
		raise sys->sprint("cannot load: %r");
	if(sys->chdir("/tmp") < 0 || sys->unmount(nil, "/net") < 0 || sys->unmount(nil, "/n/local") < 0)
		raise "not confined";
	sys->pctl(Sys->NODEVS, nil);
	command->init(nil, tl argv);
END
succeeds dis compile -o "$scratch/confine.dis" "$scratch/confine.b"

ran=0 total=0 crashed=0 lacking=()
while read -r module; do
    grep -aq '/appl/cmd/.*\.b' "$module" || continue
    dis dump "$module" 2>/dev/null | grep -q '^export init: signature 0x4244b354' || continue
    name=${module#"$root/dis/"}
    total=$((total + 1))
    timeout 2 dis run --until init --root "$root" "$scratch/confine.dis" "/dis/$name" </dev/null 2>&1 |
        head -c 100000 >"$err"
    status=${PIPESTATUS[0]}
    if grep -aqE 'not confined|memory fault' "$err" || [[ $status != @(0|1|124|141) ]]; then
        echo "CRASHED: $name, with status $status"
        crashed=$((crashed + 1))
    elif grep -aqiE "not provided|(can't|cannot|couldn't|failed to) load|module not loaded|no (window|draw) context" "$err"; then
        lacking+=("${name%.dis}")
    else
        ran=$((ran + 1))
    fi
done < <(find "$root/dis" -name '*.dis' -type f | sort)
echo "commands that lack something: ${lacking[*]}"
echo "commands that load and run: $ran of $total; $crashed crashes"
[ "$crashed" -eq 0 ] && [ $((ran * 100)) -ge $((total * 90)) ] || failures=$((failures + 1))
