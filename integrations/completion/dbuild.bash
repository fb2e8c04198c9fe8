# Completion of dbuild for bash. dbuild itself knows the candidates; where it has none, bash completes file names.
_dbuild() {
  local candidate _
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    COMPREPLY+=("$(printf %q "$candidate")")
  done < <(dbuild completion --candidates -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _dbuild dbuild
