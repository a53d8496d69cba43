//! Telling an address from a path, and naming either with no secrets.

use std::path::Path;

/// Whether `path` starts with a scheme such as `https://`, and so is mounted as a remote archive.
pub fn is_address(path: impl AsRef<Path>) -> bool {
    split_scheme(&path.as_ref().to_string_lossy()).is_some()
}

/// What to call a path or an address in a message. An address loses its user, its password, its
/// query and its fragment, which is where secrets are kept.
pub fn display_name(path: impl AsRef<Path>) -> String {
    let text = path.as_ref().to_string_lossy();
    let Some((scheme, rest)) = split_scheme(&text) else { return text.into_owned() };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let port = host.rsplit(']').next().and_then(|tail| tail.split_once(':'));
    // With no number after the colon, this is a password that holds a `/`, a `?` or a `#`.
    let cut_short = port.is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let user_end = if cut_short { rest } else { authority }.rfind('@').map_or(0, |at| at + 1);
    if rest[..user_end].contains(['?', '#']) {
        // Either side of that `@` may be the secret.
        return format!("{scheme}://...");
    }
    format!("{scheme}://{}", rest[user_end..].split(['?', '#']).next().unwrap_or_default())
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once("://")?;
    // One letter is a drive of Windows.
    let is_scheme = scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_scheme.then_some((scheme, rest))
}

#[cfg(not(feature = "remote"))]
pub(crate) fn needs_feature(address: &Path) -> crate::Error {
    let why = "this build opens no addresses; turn on farfield's feature `remote`";
    crate::Error::new(crate::ErrorKind::Unsupported, why).in_file(display_name(address))
}
