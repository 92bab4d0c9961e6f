# Completion for dis, cost, kprof, bench, plot, bgrep and bcut. Options come from each command's own
# --help, so they cannot fall out of step.

_devbench() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=("${COMP_WORDS[0]/#\~/$HOME}") subcommands='' words=''
    case ${COMP_WORDS[0]##*/} in
    *dis*) subcommands='run compile dump' ;;
    *cost*) subcommands='exec report diff' ;;
    *kprof*) subcommands='run exec report diff' ;;
    *plot* | *bgrep* | *bcut*) ;;
    *bench*) subcommands='run noise clocks ops call sweep explain compare' ;;
    esac
    if ((COMP_CWORD > 1)) && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then
        command+=("${COMP_WORDS[1]}")
    fi

    if [[ $previous == --gc ]]; then
        words='default inferno stress policy= budget= growth= pace= quantum= idle= tick= visit='
    elif [[ $current == -* ]]; then
        words=$("${command[@]}" --help 2>/dev/null |
            sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z][-a-z0-9]*\).*/\2/p')' --help --version'
    elif ((COMP_CWORD == 1)); then
        words=$subcommands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | sort -u)
    [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
    if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
    fi
}

# Installing gives each command a copy, with its installed name here.
complete -o default -F _devbench dis cost kprof bench plot bgrep bcut
