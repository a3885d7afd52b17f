# Bash completion, installed under each tool's name. The options come from the tool's --help.

_sntools_words() {
    local tool=$1 word=$2 previous=$3

    case $previous in
    -a | --adapter) snadapt --list | cut -d' ' -f1 ;;
    -f | --format) [ "${tool##*/}" = snplot ] || echo sn table csv jsonl ;;
    --by) [ "${tool##*/}" != snhist ] || echo hour day month quarter year ;;
    --schedule) echo fifo chain threads cos ;;
    *) [[ $word != -* ]] || "$tool" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' ;;
    esac
}

_sntools() {
    mapfile -t COMPREPLY < <(compgen -W "$(_sntools_words "$@" 2>/dev/null)" -- "$2")
}

complete -o default -F _sntools "${BASH_SOURCE[0]##*/}"
