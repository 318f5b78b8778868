# shellcheck shell=bash
# Completion of sonde and sonde-valgrind for bash, from `sonde completion bash`.
# With the bash-completion package, the profiled program's own arguments are completed too.

# Sets the caller's `operands` to "KIND WORD...", and each of its `options` to "FORM KIND WORD...".
_sonde_describe() {
  case $1 in
# TABLES
  *) operands=nothing options=() ;;
  esac
}

# Adds what compgen finds to the replies, a line each.
_sonde_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

# Completes TEXT as KIND WORD...
_sonde_argument() {
  local text=$1 kind words
  read -r kind words <<<"$2"
  case $kind in
  word) _sonde_offer -W "$words" -- "$text" ;;
  list) _sonde_offer -P "${text%"${text##*,}"}" -W "$words" -- "${text##*,}" ;;
  process)
    local folders=(/proc/[0-9]*)
    _sonde_offer -W "${folders[*]#/proc/}" -- "$text"
    ;;
  # With no replies, readline completes paths itself, and knows best how they are quoted.
  file) compopt -o default ;;
  folder) compopt -o dirnames ;;
  program*)
    compopt -o filenames
    _sonde_offer -c -- "$text"
    [[ $kind == program ]] || _sonde_offer -f -- "$text"
    ;;
  esac
}

_sonde_flags() {
  local name names=()
  for name in "${!options[@]}"; do
    [[ ${options[$name]} == joined* ]] && name+='='
    names+=("$name")
  done
  _sonde_offer -W "${names[*]}" -- "$1"
  if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *= ]]; then compopt -o nospace; fi
}

# Sets the caller's `pending` to what the next word must be, if this word of options needs one.
_sonde_read_option() {
  local word=$1 i
  if [[ $word != --* ]]; then
    # In -qo, the last letter takes the next word. In -oq, the first takes the rest.
    for ((i = 1; i < ${#word} - 1; i++)); do
      [[ ${options[-${word:i:1}]-} == *nothing ]] || return
    done
    word=-${word: -1}
  fi
  local form=${options[$word]-}
  if [[ $form == either* && $form != *nothing ]]; then pending=${form#* }; fi
  if [[ $form == optional* && $2 =~ ^(yes|no|all)$ ]]; then pending=text; fi
}

# Completes the command line that starts at this index of COMP_WORDS.
_sonde_program() {
  if declare -F _comp_command_offset >/dev/null; then
    _comp_command_offset "$1"
  elif declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  else
    compopt -o default
  fi
}

# bash splits words at = and :. This sets the caller's `words` to those that the program would get,
# up to the cursor, and `starts` to where each begins in COMP_WORDS.
_sonde_join_words() {
  local line=${COMP_LINE:0:COMP_POINT} rest piece i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    rest=${line#"${line%%[![:space:]]*}"}
    piece=${COMP_WORDS[i]-}
    ((i < COMP_CWORD)) || piece=$rest
    if ((i > 0)) && [[ $rest == "$line" ]]; then
      words[${#words[@]} - 1]+=$piece
    else
      words+=("$piece")
      starts+=("$i")
    fi
    line=${rest#"$piece"}
  done
}

_sonde() {
  local -A options=()
  local words=() starts=() operands pending='' has_options=yes i=1
  COMPREPLY=()
  _sonde_join_words
  local last=$((${#words[@]} - 1))
  local current=${words[last]}
  if [[ $1 == *valgrind ]]; then
    _sonde_describe sonde-valgrind
  elif ((last == 1)); then
    _sonde_describe sonde
  else
    _sonde_describe "sonde-${words[i++]}"
  fi

  for (( ; i < last; i++)); do
    if [[ $pending ]]; then
      pending=
    elif [[ $has_options && ${words[i]} == -- ]]; then
      has_options=
    elif [[ $has_options && ${words[i]} == -?* ]]; then
      _sonde_read_option "${words[i]}" "${words[i + 1]}"
    elif [[ $operands == program* ]]; then
      _sonde_program "${starts[i]}"
      return
    elif [[ $operands == word* ]]; then
      operands=nothing
    fi
  done

  if [[ $pending ]]; then
    _sonde_argument "$current" "$pending"
  elif [[ $has_options && $current == --*=* ]]; then
    local form=${options[${current%%=*}]-}
    _sonde_argument "${current#*=}" "${form#* }"
    [[ $COMP_WORDBREAKS == *=* ]] || COMPREPLY=("${COMPREPLY[@]/#/${current%%=*}=}")
  elif [[ $has_options && ($current == -* || $operands == nothing) ]]; then
    _sonde_flags "$current"
  else
    _sonde_argument "$current" "$operands"
  fi
}

complete -F _sonde sonde sonde-valgrind
