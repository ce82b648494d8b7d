fn main() {
    // On Linux this also keeps the addon loaded for good, as our threads and signal handlers need.
    napi_build::setup();
}
