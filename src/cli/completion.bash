# shellcheck shell=bash
# Bash completion for ptdump. It reads --help, so it knows what the installed version takes.

_ptdump_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$2")
}

# The choices of an option whose help ends in "a, b or c".
_ptdump_choices() {
	sed -nE "s/ \(the default\)//; s/^ +(-., )?$1 NAME +(.*: )?(([a-z0-9_-]+, )*[a-z0-9_-]+) or ([a-z0-9_-]+)\$/\3 \5/p" |
		tr -d ,
}

_ptdump() {
	local program=$1 word=$2 before=$3 commands command=dump help choices
	COMPREPLY=()
	program=${program/#\~\//$HOME/}
	commands=$("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z-]+)  .*/\1/p' | tr '\n' ' ')

	if [[ $COMP_CWORD == 1 && $word != -* || $COMP_CWORD == 2 && $before == help ]]; then
		_ptdump_offer "$commands" "$word"
		[[ -z $word || $before == help ]] ||
			mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
		return
	fi
	[[ " $commands" != *" ${COMP_WORDS[1]} "* ]] || command=${COMP_WORDS[1]}
	help=$("$program" "$command" --help 2>/dev/null)

	# Bash splits --option=value into three words.
	[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $before =~ ^--[a-z-]+$ ]] && choices=$(_ptdump_choices "$before" <<<"$help")
	if [[ $command == script && $before =~ ^(-F|--fields)$ ]]; then
		word=${word#=}
		mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*[,+:]}"}" \
			-W "$(sed -n '/^Fields/,/^$/{/^ /p}' <<<"$help")" -- "${word##*[,+:]}")
	elif [[ -n ${choices-} ]]; then
		_ptdump_offer "$choices" "${word#=}"
	elif [[ $word == -* ]]; then
		_ptdump_offer "$(sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")" "$word"
		[[ $COMP_CWORD != 1 ]] || _ptdump_offer --version "$word"
	fi
}

# With nothing on offer, bash completes file names.
complete -o default -o filenames -F _ptdump ptdump
