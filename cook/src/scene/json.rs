//! Values as sources in JSON write them.

use farfield_world::{Transform, Value};

use crate::error::{Result, ensure};

/// The JSON parser has bounded the depth.
pub(crate) fn from_json(json: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => Value::Int(whole),
            // A float would merge neighbouring ids of this size.
            None if number.is_u64() => Value::Text(number.to_string()),
            None => number.as_f64().into(),
        },
        Json::String(text) => Value::Text(text.clone()),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(map) => {
            Value::Map(map.iter().map(|(key, item)| (key.clone(), from_json(item))).collect())
        }
    }
}

/// From a 4×4 matrix, column by column.
pub(crate) fn from_matrix(matrix: &[f64; 16]) -> Result<Transform> {
    let last_row = [matrix[3], matrix[7], matrix[11], matrix[15] - 1.0];
    ensure!(
        last_row.iter().all(|off| off.abs() < 1e-4),
        "its matrix is not affine; was it written row by row?"
    );
    Ok(Transform::from_cols([0, 4, 8, 12].map(|at| [matrix[at], matrix[at + 1], matrix[at + 2]])))
}
