#compdef sonde sonde-valgrind
# Completion of sonde and sonde-valgrind for zsh, from `sonde completion zsh`.

# Sets the caller's `operands` to KIND WORD..., its `subcommands`, and its `specifications`.
_sonde_describe() {
  case $1 in
# TABLES
  esac
}

# zsh's own _pids lists only the processes of this terminal.
_sonde_processes() {
  local folder name expl
  local -a processes
  for folder in /proc/<->(Nn); do
    [[ $EUID == 0 || -O $folder ]] || continue
    { read -r name <$folder/comm } 2>/dev/null && processes+=("${folder:t}:${(V)name}")
  done
  _describe -t processes process processes
}

# Completes the word as KIND WORD...
_sonde_argument() {
  local kind=$1 expl
  shift
  case $kind in
  word) _wanted values expl value compadd -- "$@" ;;
  list) _values -s , value "$@" ;;
  file) _files ;;
  folder) _files -/ ;;
  process) _sonde_processes ;;
  program) _command_names -e ;;
  program-or-file) _alternative 'commands:program: _command_names -e' 'files:core file:_files' ;;
  *) _message value ;;
  esac
}

# Completes `words` as the command line of the man page of this name.
_sonde_command() {
  local curcontext=${curcontext%:*:*}:$1:
  local -a operands subcommands specifications
  _sonde_describe $1
  if (( $#subcommands )); then
    _arguments : $specifications '1:command:{_describe -t commands command subcommands}'
    return
  fi
  case $operands[1] in
  program*)
    _arguments -s -S : $specifications "(-)1:program: _sonde_argument $operands" \
      '*::argument:_normal'
    ;;
  word) _arguments -s -S : $specifications "1:name: _sonde_argument $operands" ;;
  file) _arguments -s -S : $specifications '*:file:_files' ;;
  nothing) _arguments -s -S : $specifications ;;
  esac
}

_sonde() {
  if [[ $service == *valgrind ]]; then
    _sonde_command sonde-valgrind
  elif (( CURRENT == 2 )); then
    _sonde_command sonde
  else
    shift words
    (( CURRENT-- ))
    _sonde_command sonde-$words[1]
  fi
}

# From $fpath, this file is the body of _sonde. It can also be sourced.
if [[ $funcstack[1] == _sonde ]]; then
  _sonde "$@"
else
  compdef _sonde sonde sonde-valgrind
fi
