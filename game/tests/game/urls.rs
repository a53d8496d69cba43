//! Parsing, printing and resolving URLs.

use farfield::game::{ErrorKind, TravelType, Url};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn url(text: &str) -> Url {
    text.parse().unwrap()
}

#[test]
fn every_part_is_optional() {
    for (text, protocol, host, port, map) in [
        ("", None, None, None, ""),
        ("arena", None, None, None, "arena"),
        ("server/arena", None, Some("server"), None, "arena"),
        ("server/", None, Some("server"), None, ""),
        ("udp://10.0.0.1:7777/maps/arena", Some("udp"), Some("10.0.0.1"), Some(7777), "maps/arena"),
        ("udp://arena", Some("udp"), None, None, "arena"),
        ("/maps/old town", None, None, None, "maps/old town"),
        ("[::1]:80/arena", None, Some("[::1]"), Some(80), "arena"),
        ("[::1]/", None, Some("[::1]"), None, ""),
    ] {
        let url = url(text);
        assert_eq!(
            (url.protocol(), url.host(), url.port(), url.map()),
            (protocol, host, port, map)
        );
        assert_eq!(url.to_string(), text);
    }
    assert_eq!(url("server:7777"), url("server:7777/"));
}

#[test]
fn options_and_portals_come_in_any_order() {
    let url = url("arena?Listen#north?Name=Ann=Lee#south?Empty=");
    assert_eq!(url.portal(), Some("south"));
    assert_eq!(Vec::from_iter(url.options()), [("Listen", ""), ("Name", "Ann=Lee"), ("Empty", "")]);
    assert_eq!(url.to_string(), "arena?Listen?Name=Ann=Lee?Empty=#south");
}

#[test]
fn keys_ignore_case_and_a_later_one_replaces_an_earlier() {
    let url = url("?name=Ann?ÉQUIPE=1?NAME=Bob");
    assert_eq!((url.option("Name"), url.option("équipe")), (Some("Bob"), Some("1")));
    assert_eq!(url.options().count(), 2);
}

#[test]
fn a_minus_removes_exactly_that_key() {
    let url = url("?game=duel?gamespeed=2?-GAME");
    assert_eq!(Vec::from_iter(url.options()), [("gamespeed", "2")]);
    assert_eq!(self::url("?-a?a=1").option("a"), Some("1"));
}

#[test]
fn a_flag_is_off_when_absent_zero_or_false() {
    let url = url("?a?b=1?c=0?d=False");
    assert_eq!(
        ["a", "b", "c", "d", "e"].map(|key| url.flag(key)),
        [true, true, false, false, false]
    );
}

#[test]
fn each_travel_type_keeps_its_part_of_the_last_url() {
    let last = url("udp://server:1/lobby?a=1?b=2#gate");
    for (kind, asked, resolved) in [
        (TravelType::Absolute, "arena?c", "arena?c"),
        (TravelType::Absolute, "?-a", ""),
        (TravelType::Partial, "arena?c", "arena?a=1?b=2?c"),
        (TravelType::Partial, "arena?-A?B=3", "arena?B=3"),
        (TravelType::Relative, "", "udp://server:1/lobby?a=1?b=2#gate"),
        (TravelType::Relative, "arena?-b#", "udp://server:1/arena?a=1"),
        (TravelType::Relative, "other/#roof", "udp://other/lobby?a=1?b=2#roof"),
    ] {
        assert_eq!(url(asked).resolve(&last, kind).unwrap().to_string(), resolved, "{asked}");
    }
}

#[test]
fn a_malformed_url_is_an_error_that_quotes_it_and_says_why() {
    for (text, why) in [
        ("arena?", "no key"),
        ("arena??a", "no key"),
        ("arena?=1", "no key"),
        ("arena?-", "no key"),
        ("arena?-a=1", "takes no value"),
        ("://arena", "protocol"),
        ("server:/arena", "port"),
        ("server:+1/arena", "port"),
        ("server:65536/arena", "port"),
        (":80/arena", "host"),
        ("my maps/arena", "starts with `/`"),
        ("[nonsense]/arena", "host"),
        ("?Name=100%", "%25"),
        ("?Name=%é1", "%25"),
        ("?Name=%FF", "UTF-8"),
        ("arena\n", "control"),
    ] {
        let error = text.parse::<Url>().unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(message.contains(&format!("{text:?}")) && message.contains(why), "{message}");
    }
}

#[test]
fn no_way_of_making_a_url_passes_the_limit() {
    let long = "a".repeat(Url::MAX_BYTES);
    assert_eq!(url(&long).map(), long);
    assert!(format!("{long}a").parse::<Url>().unwrap_err().to_string().contains("4096"));
    assert!(url(&long).with_flag("a").is_err());
    assert!(url("?a").resolve(&url(&long), TravelType::Relative).is_err());
}

/// Text that is rich in the letters that mean something in a URL.
fn text() -> impl Strategy<Value = String> {
    let marks = prop::sample::select(Vec::from_iter("?#%=-/:[].aA1F\n".chars()));
    let letter = prop_oneof![4 => marks, 1 => any::<char>()];
    prop::collection::vec(letter, 0..10).prop_map(String::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_url_prints_and_parses_back(
        start in prop::sample::select(&["", "p://", "h/", "h:0/", "a+b://[::1]:65535/"][..]),
        map in text(),
        options in prop::collection::vec((text(), text(), 0..3), 0..5),
        portal in prop::option::of(text()),
    ) {
        let mut url = url(start).with_map(&map)?;
        for (key, value, form) in options.iter().filter(|(key, ..)| !key.is_empty()) {
            let expected = [Some(value.as_str()), Some(""), None][*form as usize];
            url = match form {
                0 => url.with_option(key, value)?,
                1 => url.with_flag(key)?,
                _ => url.without_option(key)?,
            };
            prop_assert_eq!(url.option(key), expected);
        }
        if let Some(portal) = portal {
            url = url.with_portal(&portal)?;
        }
        prop_assert_eq!(url.to_string().parse(), Ok(url));
    }

    #[test]
    fn whatever_parses_prints_and_parses_back(parts in prop::collection::vec(text(), 1..4)) {
        if let Ok(url) = parts.concat().parse::<Url>() {
            prop_assert_eq!(url.to_string().parse(), Ok(url));
        }
    }
}
