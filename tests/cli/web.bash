# Starts and stops the console, for the tests of snweb.

PASSWORD='correct horse'

# start_console ARGUMENT...: starts snweb on a free port, and sets URL and CONSOLE, its process id.
start_console() {
    rm -f address
    snweb --listen 127.0.0.1:0 "$@" >address 3>&- &
    CONSOLE=$!
    eventually test -s address
    URL=$(sed 's|/$||' address)
    export URL CONSOLE PASSWORD
}

# Fails unless the console ends cleanly, as it does not after a sanitizer's finding.
stop_console() {
    local console=${CONSOLE:-}
    [ -n "$console" ] || return 0
    CONSOLE=
    kill "$console"
    wait "$console"
}
