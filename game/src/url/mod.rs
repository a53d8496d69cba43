//! Where to go, and with what options.

mod text;

use std::str::FromStr;

use crate::Error;

/// What a URL says of one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Setting {
    Flag,
    Value(String),
    /// Kept, so that it can take the key out of the URL that this one builds on.
    Removed,
}

/// `[protocol://][host[:port]/][map]`, then any mix of `?key`, `?key=value`, `?-key` and `#portal`.
///
/// Keys ignore case, a later one replaces an earlier one, and `?-key` removes exactly that key.
/// What stands before the first `/` is a host, so a map with folders is written `/maps/arena`.
/// `%3F` and the like stand for any byte; printing escapes what needs it, and parses back to an
/// equal URL.
///
/// ```
/// use farfield_game::Url;
///
/// let url: Url = "example.com:7777/arena?Game=duel#north".parse()?;
/// assert_eq!((url.host(), url.map(), url.option("game")), (Some("example.com"), "arena", Some("duel")));
///
/// let login = Url::default().with_option("Name", "Ann?SpectatorOnly")?;
/// assert_eq!(login.to_string(), "?Name=Ann%3FSpectatorOnly");
/// # Ok::<(), farfield_game::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Url {
    protocol: Option<String>,
    host: Option<(String, Option<u16>)>,
    map: String,
    options: Vec<(String, Setting)>,
    /// An empty one takes away the portal of the URL that this one builds on.
    portal: Option<String>,
}

/// What a travel keeps from the last URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TravelType {
    /// Nothing.
    #[default]
    Absolute,
    /// The options.
    Partial,
    /// Everything that the new URL does not state.
    Relative,
}

pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

impl Url {
    /// The longest that a URL may be, as given and as printed.
    pub const MAX_BYTES: usize = 4096;

    /// What stands before `://`.
    pub fn protocol(&self) -> Option<&str> {
        self.protocol.as_deref()
    }

    /// A name or an address, an IPv6 one with its brackets.
    pub fn host(&self) -> Option<&str> {
        self.host.as_ref().map(|(host, _)| host.as_str())
    }

    /// The host's port.
    pub fn port(&self) -> Option<u16> {
        self.host.as_ref()?.1
    }

    /// The map's name. An empty one means the archive's first.
    pub fn map(&self) -> &str {
        &self.map
    }

    /// The tag of the player start to arrive at.
    pub fn portal(&self) -> Option<&str> {
        self.portal.as_deref().filter(|portal| !portal.is_empty())
    }

    /// Its keys with their values, in the order last set. A key with no value has an empty one.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().filter_map(|(key, setting)| match setting {
            Setting::Flag => Some((key.as_str(), "")),
            Setting::Value(value) => Some((key.as_str(), value.as_str())),
            Setting::Removed => None,
        })
    }

    /// The value of a key, ignoring case.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.options().find(|(other, _)| same_name(other, key)).map(|(_, value)| value)
    }

    /// Whether a key is there, and its value is not `0` or `false`.
    pub fn flag(&self, key: &str) -> bool {
        self.option(key).is_some_and(|value| value != "0" && !same_name(value, "false"))
    }

    /// The value of a key as a number, or as any other type that parses. The error names the key.
    pub fn parse_option<T: FromStr<Err: std::fmt::Display>>(
        &self,
        key: &str,
    ) -> Result<Option<T>, Error> {
        let parse = |value: &str| {
            value
                .parse()
                .map_err(|why| Error::invalid(format_args!("the option {key} is {value:?}: {why}")))
        };
        self.option(key).map(parse).transpose()
    }

    /// Sets the map. Like the calls below, it takes any text as text, and fails if the URL would
    /// be too long.
    pub fn with_map(mut self, map: &str) -> Result<Self, Error> {
        self.map = map.into();
        self.checked()
    }

    /// Sets the portal.
    pub fn with_portal(mut self, portal: &str) -> Result<Self, Error> {
        self.portal = Some(portal.into());
        self.checked()
    }

    /// Adds `?key=value`. The key must not be empty.
    pub fn with_option(self, key: &str, value: &str) -> Result<Self, Error> {
        self.with(key, Setting::Value(value.into()))
    }

    /// Adds `?key`.
    pub fn with_flag(self, key: &str) -> Result<Self, Error> {
        self.with(key, Setting::Flag)
    }

    /// Adds `?-key`.
    pub fn without_option(self, key: &str) -> Result<Self, Error> {
        self.with(key, Setting::Removed)
    }

    /// Where this URL leads from `last`. No `?-key` is left in it.
    pub fn resolve(&self, last: &Self, kind: TravelType) -> Result<Self, Error> {
        let mut url = match kind {
            TravelType::Absolute => Self::default(),
            TravelType::Partial => Self { options: last.options.clone(), ..Self::default() },
            TravelType::Relative => last.clone(),
        };
        url.protocol = self.protocol.clone().or(url.protocol);
        url.host = self.host.clone().or(url.host);
        url.portal = self.portal.clone().or(url.portal).filter(|portal| !portal.is_empty());
        if !self.map.is_empty() {
            url.map.clone_from(&self.map);
        }
        self.options.iter().for_each(|(key, setting)| url.set(key.clone(), setting.clone()));
        url.options.retain(|(_, setting)| *setting != Setting::Removed);
        url.checked()
    }

    fn with(mut self, key: &str, setting: Setting) -> Result<Self, Error> {
        if key.is_empty() {
            return Err(Error::invalid("an option of a URL needs a key"));
        }
        self.set(key.into(), setting);
        self.checked()
    }

    fn set(&mut self, key: String, setting: Setting) {
        self.options.retain(|(other, _)| !same_name(other, &key));
        self.options.push((key, setting));
    }

    fn checked(self) -> Result<Self, Error> {
        check_length(self.to_string().len()).map(|()| self)
    }
}

fn check_length(bytes: usize) -> Result<(), Error> {
    if bytes <= Url::MAX_BYTES {
        return Ok(());
    }
    let why = format!("a URL of {bytes} bytes is over the limit of {}", Url::MAX_BYTES);
    Err(Error::invalid(why))
}
