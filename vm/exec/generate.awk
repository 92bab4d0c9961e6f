# Expands handlers.tab into the variants of the dispatch loops.
#
# usage: awk -v part=PART [-v small=1] -f generate.awk opcodes.def forms.def code.h TABLE...
#   variants      the handlers' bodies, for loop.h
#   variant_list  their names, by number
#   variant_tree  the tree of instruction sequences that variant.c searches
# With small=1 most lines of the table are left out, for builds in which speed does not matter.

function fail(message) {
    printf "%s:%d: error: %s\n", FILENAME, FNR, message > "/dev/stderr"
    failed = 1
    exit 1
}

function fields(line, into) {
    sub(/^[A-Z]+\(/, "", line)
    return split(line, into, /, */)
}

function define(name, constant, s, m, d, flow) {
    forms[++form_count] = name
    constant_of[name] = constant
    kind[name, 1] = s; kind[name, 2] = m; kind[name, 3] = d
    flow_of[name] = flow
}

function has_place(operand_kind) {
    return operand_kind !~ /^(NONE|TYPE|PC|IMPORTS)$/
}

# Turns "ops S M D | ..." into a list of single members such as "addw:FIA".
function expand(text,    choices, count, i, word, ops, op_count, o, s, m, d, list) {
    count = split(text, choices, "|")
    for (i = 1; i <= count; i++) {
        if (split(choices[i], word, " ") == 1 && word[1] in named) {
            list = list named[word[1]]
            continue
        }
        if (word[1] in named)
            word[1] = named[word[1]]
        op_count = split(word[1], ops, ",")
        for (o = 1; o <= op_count; o++) {
            if (!(ops[o] in constant_of) || word[4] == "")
                fail("expected opcodes and three sets of modes, not '" choices[i] "'")
            for (s = 1; s <= length(word[2]); s++)
                for (m = 1; m <= length(word[3]); m++)
                    for (d = 1; d <= length(word[4]); d++)
                        list = list " " ops[o] ":" substr(word[2], s, 1) substr(word[3], m, 1) substr(word[4], d, 1)
        }
    }
    return list
}

function add_variant(sequence,    member, count, i, node) {
    if (sequence in is_variant)
        return
    is_variant[sequence] = 1
    count = split(sequence, member, " ")
    if (count > group_max)
        fail("a group has " count " members, and GROUP_MAX allows " group_max)
    if (member[1] ~ /:.*[BCONQ]/)
        fail("a group cannot begin with mode B, C, O, N or Q")
    if (member[count] ~ /:.*T/ || sequence ~ /:.DT/)
        fail("mode T needs a later member, and cannot be read as D")
    if (count == 1 && member[1] !~ /:.*[ARPE]/)
        steps[step_count++] = sequence
    else
        others[other_count++] = sequence
    node = member[1]
    sub(/:.*/, "", node)
    for (i = 1; i <= count; i++) {
        if (!((node " " member[i]) in child_count)) {
            child_count[node " " member[i]] = 0
            child[node, child_count[node]++] = member[i]
        }
        node = node " " member[i]
    }
    sequence_at[node] = sequence
}

# These come first, so that a form's number is that of its general handler.
function add_general_variants(    i, op) {
    for (i = 1; i <= form_count; i++) {
        op = forms[i]
        add_variant(op ":" (has_place(kind[op, 1]) ? "G" : "_") (has_place(kind[op, 2]) ? "G" : "_") \
            (has_place(kind[op, 3]) ? "G" : "_"))
    }
}

function combine(prefix, position, count,    member, member_count, i) {
    if (position > count)
        return add_variant(substr(prefix, 2))
    member_count = split(alternatives[position], member, " ")
    for (i = 1; i <= member_count; i++)
        combine(prefix " " member[i], position + 1, count)
}

function name_of(sequence) {
    gsub(/_/, "o", sequence)
    gsub(/[: ]/, "_", sequence)
    return sequence
}

function modes_of(member, prefix,    modes) {
    modes = substr(member, length(member) - 2)
    return prefix substr(modes, 1, 1) ", " prefix substr(modes, 2, 1) ", " prefix substr(modes, 3, 1)
}

function op_of(member) {
    return substr(member, 1, length(member) - 4)
}

function print_variant(sequence, general,    member, count, i, op, index_in_group, through, keep_word) {
    count = split(sequence, member, " ")
    for (i = 1; i <= count; i++)
        if (!is_defined[member[i]]++)
            print "INSTRUCTION(" op_of(member[i]) ", " modes_of(member[i], "") ")"
    print "BEGIN_VARIANT(" name_of(sequence) ", " general ")"
    index_in_group = 0
    for (i = 1; i <= count; i++) {
        op = op_of(member[i])
        through = op == "jmp" && i < count
        print "MEMBER(" index_in_group ", " op ", " modes_of(member[i], "") ", " through ")"
        index_in_group = through ? 0 : index_in_group + 1
    }
    keep_word = kind[op, 2] == "OUT_WORD" || kind[op, 3] ~ /^OUT_(BYTE|WORD|BIG|PTR)$/ ||
        flow_of[op] == "BRANCH" && kind[op, 1] != "PTR"
    print "END_VARIANT(" keep_word ", " (kind[op, 3] == "OUT_REAL") ")"
}

# Breadth first, so that a node's children lie together. The first nodes are the forms' roots.
function print_tree(    queue, head, tail, node, i, member, number) {
    for (i = 0; i < step_count; i++)
        number[steps[i]] = i
    for (i = 0; i < other_count; i++)
        number[others[i]] = step_count + i
    for (tail = 0; tail < form_count; tail++)
        queue[tail] = forms[tail + 1]
    for (head = 0; head < tail; head++) {
        node = member = queue[head]
        if (!sub(/.* /, "", member))
            member = member ":___"
        printf "NODE(%s, %s, %s, %d, %d)\n", constant_of[op_of(member)], modes_of(member, "MODE_"),
            node in sequence_at ? number[sequence_at[node]] : "NO_VARIANT", tail, child_count[node]
        for (i = 0; i < child_count[node]; i++)
            queue[tail++] = node " " child[node, i]
    }
}

function print_all(what,    i) {
    for (i = 0; i < step_count + other_count; i++) {
        if (i == step_count)
            print "#ifndef STEPS_ONLY"
        sequence = i < step_count ? steps[i] : others[i - step_count]
        if (what == "variants")
            print_variant(sequence, i < form_count)
        else
            print "VARIANT_HANDLER(" name_of(sequence) ")"
    }
    if (other_count)
        print "#endif"
}

/GROUP_MAX = [0-9]/ {
    sub(/.*GROUP_MAX = /, "")
    group_max = $0 + 0
}

/^OP\(/ {
    fields($0, field)
    define(field[2], "OP_" field[1], field[4], field[5], field[6], field[7])
    name_of_constant[field[1]] = field[2]
}

/^FORM\(/ {
    fields($0, field)
    op = name_of_constant[field[3]]
    define(field[2], "FORM_" field[1], kind[op, 1], kind[op, 2], kind[op, 3], flow_of[op])
}

FILENAME !~ /\.tab$/ { next }

!step_count { add_general_variants() }

{
    sub(/#.*/, "")
    line = line $0
    if (sub(/\\$/, "", line))
        next
    $0 = line
    line = ""
}

NF == 0 || small && FILENAME ~ /chosen/ && FNR % 8 { next }

$2 == "=" {
    name = $1
    sub(/^[^=]*=/, "")
    named[name] = NF == 1 ? $1 : expand($0)
    next
}

{
    count = split($0, parts, ";")
    for (i = 1; i <= count; i++) {
        alternatives[i] = expand(parts[i])
        if (small)
            sub(/^ [^ ]*/, "&\n", alternatives[i]) && sub(/\n.*/, "", alternatives[i])
    }
    combine("", 1, count)
}

END {
    if (failed)
        exit 1
    print "/* Made by generate.awk from handlers.tab. */"
    if (part == "variant_tree")
        print_tree()
    else
        print_all(part)
}
