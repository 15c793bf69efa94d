# shellcheck shell=bash
# Completion of davit for bash. The program itself says what fits.
_davit() {
  mapfile -t COMPREPLY < <("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null </dev/null)
  if [[ ${COMPREPLY[0]:-} == :files ]]; then
    compopt -o default
    COMPREPLY=()
  fi
}
complete -F _davit davit
