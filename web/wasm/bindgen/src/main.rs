//! `glownet-bindgen WASM FOLDER NAME` writes the module, its glue and their types to the folder.

mod panics;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [wasm, folder, name] = &arguments[..] else { return Err("usage: glownet-bindgen WASM FOLDER NAME".into()) };
    let mut output = wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name(name)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .remove_producers_section(true)
        .generate_output()?;
    panics::silence(output.wasm_mut());
    Ok(output.emit(folder)?)
}
