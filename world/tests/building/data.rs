use farfield_streaming::Aabb;
use farfield_world::{ActorId, Transform, Value};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn ids_are_fixed_by_the_format() {
    let house = ActorId::from_name("house");
    let ids =
        [house, ActorId::from_key("house"), house.child("door"), house.distinguished(b"door")];
    assert_eq!(
        ids.map(|id| id.to_string()),
        ["6f4b865242e47695", "0d44b6bc25b17615", "a4cc93b8936055cc", "dbbd18ce09e17ab2"]
    );
}

#[test]
fn a_path_of_names_is_not_its_concatenation() {
    assert_ne!(id("a").child("bc"), id("ab").child("c"));
    assert_ne!(id("a").child("b"), id("b").child("a"));
    assert_ne!(id("a").child(""), id("a"));
}

#[test]
fn an_id_reads_as_sixteen_hex_digits_and_nothing_else() {
    assert_eq!(ActorId::from_bits(0xab).to_string(), "00000000000000ab");
    assert_eq!("00000000000000AB".parse(), Ok(ActorId::from_bits(0xab)));
    for text in ["", "ab", "+0000000000000ab", "0x000000000000ab", "00000000000000abc"] {
        assert!(text.parse::<ActorId>().is_err(), "{text}");
    }
}

#[test]
fn a_product_applies_the_child_first() {
    let quarter_turn = Transform::from_trs([10.0, 0.0, 0.0], [0.0, 1.0, 0.0, 1.0], [2.0; 3]);
    let both = quarter_turn * Transform::from_translation([1.0, 0.0, 0.0]);
    assert_near(&both.translation(), &[10.0, 0.0, -2.0], 1e-12);
    let bounds = quarter_turn.transform_bounds(&Aabb::new([0.0; 3], [1.0, 2.0, 3.0]));
    assert_near(&bounds.min(), &[10.0, 0.0, -2.0], 1e-12);
    assert_near(&bounds.max(), &[16.0, 4.0, 0.0], 1e-12);
    assert_near(&both.inverse().unwrap().transform_point([10.0, 0.0, -2.0]), &[0.0; 3], 1e-12);
}

#[test]
fn a_flat_transform_has_no_inverse() {
    assert_eq!(Transform::from_trs([0.0; 3], [0.0; 4], [1.0, 0.0, 1.0]).inverse(), None);
}

#[test]
fn a_matrix_for_the_renderer_stays_precise_near_its_origin() {
    let matrix =
        Transform::from_translation([1e9 + 0.125, 2.0, 3.0]).to_matrix_f32([1e9, 0.0, 0.0]);
    assert_eq!(matrix[..4], [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(matrix[12..], [0.125, 2.0, 3.0, 1.0]);
}

#[test]
fn a_whole_number_reads_as_a_real_one_but_not_the_reverse() {
    assert_eq!(Value::from(2).as_ref().as_f64(), Some(2.0));
    assert_eq!(Value::from(2.0).as_ref().as_i64(), None);
}

proptest! {
    #![proptest_config(crate::damage::seeded(256))]

    #[test]
    fn mirrored_and_flattened_transforms_split_into_parts_that_rebuild_them(
        rotation in prop::array::uniform4(-1.0..1.0f64),
        scale in prop::array::uniform3(prop_oneof![Just(0.0), -5.0..5.0f64]),
    ) {
        let whole = Transform::from_trs([1.0, 2.0, 3.0], rotation, scale);
        let (translation, rotation, scale) = whole.to_trs();
        let rebuilt = Transform::from_trs(translation, rotation, scale);
        assert_near(rebuilt.cols().as_flattened(), whole.cols().as_flattened(), 1e-9);
    }
}
