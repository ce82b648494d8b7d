fn main() -> Result<(), std::env::VarError> {
    // On Linux this also keeps the addon loaded for good, as our threads and signal handlers need.
    napi_build::setup();
    // Where napi-derive describes each export, for `scripts/lib/addon-types.mjs`.
    println!("cargo::rustc-env=NAPI_TYPE_DEF_TMP_FOLDER={}", std::env::var("OUT_DIR")?);
    Ok(())
}
