//! Python literals against what `ast.literal_eval` makes of them, and arbitrary text in their place.

use proptest::prelude::*;
use serde_json::json;

use super::hub::{CONFIG, Hub, PREPROCESSOR};
use super::json::parse_python;

#[test]
fn python_literals_become_json() {
    let literal = r#"{0: 'a "b"', 1: "it's: (x)", 2: 'both \' "', 3: 'caf\xe9 猫', 'n': (17, 3), 'one': (1,),
        'on': True, 'off': None, 'small': -1e-05, 'path': 'C:\\new'}"#;
    let expected = json!({"0": "a \"b\"", "1": "it's: (x)", "2": "both ' \"", "3": "café 猫", "n": [17, 3], "one": [1],
        "on": true, "off": null, "small": -1e-5, "path": "C:\\new"});
    assert_eq!(parse_python(literal.as_bytes()), Ok(expected));
    assert!(parse_python(b"{0: open('x')}").is_err());
    assert!(parse_python("[".repeat(100_000).as_bytes()).is_err());
}

proptest! {
    #[test]
    fn any_text_is_a_literal_or_an_error(text in r#"[\[\]{}()'"\\:, 0-9a-fxTN.é猫-]{0,40}"#) {
        let is_cleanly_refused = |error: crate::Error| error.to_string().contains("Python literal");
        prop_assert!(parse_python(text.as_bytes()).map_or_else(is_cleanly_refused, |_| true));
    }

    #[test]
    fn any_numbers_in_a_configuration_frame_a_picture_or_are_refused(size: i32, crop: i32, share: f32, multiple: i8) {
        let preprocessor = json!({"size": size % 999, "crop_size": crop % 999, "do_center_crop": crop > 0,
            "crop_pct": share, "keep_aspect_ratio": true, "ensure_multiple_of": multiple,
            "image_processor_type": if size % 2 == 0 { "ConvNext" } else { "DPT" }});
        let beside = |name: &str| (name != CONFIG).then(|| preprocessor.to_string().into_bytes());
        match Hub::read(&beside) {
            Ok(hub) => {
                let framing = hub.unwrap().preparation.framing(crate::picture::Framing::whole([640, 480]));
                prop_assert!(framing.natural_size().iter().all(|&side| side > 0));
            }
            Err(error) => prop_assert!(error.to_string().contains(PREPROCESSOR)),
        }
    }
}
