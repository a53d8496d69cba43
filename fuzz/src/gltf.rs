//! glTF and GLB files, through the whole cooker.

use crate::{content, cooking};

pub(crate) const NAMES: [&str; 2] = ["scene.gltf", "scene.glb"];

/// A scene with one of everything, and one each with Draco and KTX2, and with meshopt.
pub fn seeds() -> Vec<Vec<u8>> {
    let compressed = [
        &include_bytes!("../../cook/tests/cook/gltf/data/hill.drc")[..],
        include_bytes!("../../cook/tests/cook/gltf/data/etc1s.ktx2"),
        include_bytes!("../../cook/tests/cook/gltf/data/uastc_zstd.ktx2"),
    ];
    vec![
        cooking::input(
            0,
            include_bytes!("../seeds/scene.gltf"),
            include_bytes!("../seeds/data.bin"),
        ),
        cooking::input(0, include_bytes!("../seeds/compressed.gltf"), &compressed.concat()),
        cooking::input(1, include_bytes!("../seeds/packed.glb"), &[]),
    ]
}

/// What is cooked must be read by the content readers.
pub fn read(input: &[u8]) -> bool {
    cooking::cook(&NAMES, input).map(|archive| content::read_all(&archive)).is_some()
}
