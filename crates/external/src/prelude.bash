# Precedes every command. `analogon_output_directory` holds the files that the command must write.
set -o pipefail -o errtrace

# Called with a failed pipeline's status and the status of each of its commands.
analogon_ignore_sigpipe() {
    local analogon_pipeline_status=$1
    [ "$1" = 141 ] || return "$analogon_pipeline_status"
    shift
    for analogon_pipeline_status; do
        case $analogon_pipeline_status in 0 | 141) ;; *) return "$analogon_pipeline_status" ;; esac
    done
}

# Reads on after `head` ends, so that SIGPIPE does not stop a program in the middle of writing its output.
analogon_drain_after() {
    "$@" && head -c 1073741824 > /dev/null
}

# A failed pipeline, or a failed command that names an output, ends the script even if `;` follows it.
analogon_on_error() {
    case $3 in *analogon_pipeline_status* | *"$analogon_output_directory"*) exit "$1" ;; esac
    [ "$2" = 1 ] || exit "$1"
}
trap 'analogon_on_error "$?" "${#PIPESTATUS[@]}" "$BASH_COMMAND"' ERR
