# Runs the example station's own command lines, without systemd. The caller sets ROOT and BUILD.

EXAMPLES=$ROOT/cmd/package/examples
PATH=$EXAMPLES:$PATH

# unit_command NAME: the unit's ExecStart, for bash -c.
unit_command() {
    sed -e ':join' -e '/\\$/{N; s/\\\n//; b join}' "$EXAMPLES/sntools-$1.service" |
        sed -n 's/^ExecStart=/exec /p'
}

# shimmed COMMAND...: becomes the command, with the clock and the disk that $CHAOS describes.
shimmed() {
    LD_PRELOAD=$BUILD/tests/chaos/shim.so \
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 exec "$@"
}

# close_recording: begins a new file, as the pipeline's next start would.
close_recording() {
    (shimmed snadapt -a seafloor --live --record raw </dev/null >/dev/null)
}
