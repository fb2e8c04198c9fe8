#compdef dbuild
# Completion of dbuild for zsh. dbuild itself knows the candidates; where it has none, zsh completes file names.
_dbuild() {
  local -a candidates
  candidates=(${(f)"$(dbuild completion --candidates -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  candidates=("${(@)${(@)candidates//:/\\:}/$'\t'/:}")
  _describe dbuild candidates || _files
}
if [[ $funcstack[1] == _dbuild ]]; then _dbuild; else compdef _dbuild dbuild; fi
