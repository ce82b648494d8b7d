//! Points the crate at the bundled guest code, which `scripts/lib/guest.mjs` writes.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let table = std::path::Path::new(&std::env::var("CARGO_MANIFEST_DIR")?).join("generated/units.rs");
    println!("cargo::rerun-if-changed=generated/units.rs");
    if !table.exists() {
        return Err("The guest code is not bundled yet. Run `npm run build -- --js` first.".into());
    }
    Ok(())
}
