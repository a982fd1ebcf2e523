//! `glownet-bindgen WASM FOLDER` writes the module, its glue and their types to the folder.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [wasm, folder] = &arguments[..] else { return Err("usage: glownet-bindgen WASM FOLDER".into()) };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("glownet")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)?;
    Ok(())
}
