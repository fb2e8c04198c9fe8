# Completion of dbuild for fish. dbuild itself knows the candidates; where it has none, fish completes file names.
function __dbuild_candidates
    set -l current (commandline -ct)
    set -l candidates (dbuild completion --candidates -- (commandline -opc)[2..] "$current" 2>/dev/null)
    string join \n -- $candidates; or test -n "$candidates"; or __fish_complete_path "$current"
end
complete -c dbuild -f -a '(__dbuild_candidates)'
