//! Archives at addresses.

use bevy_farfield::prelude::*;

use crate::rig::{Rig, minimal_app};
use crate::worlds::*;

#[cfg(not(feature = "remote"))]
#[test]
fn without_its_feature_an_address_is_an_error_that_keeps_its_secret() {
    let plugin = FarfieldPlugin::open("http://127.0.0.1:9/world.pack?key=hush");
    assert!(!format!("{plugin:?}").contains("hush"));
    let mut rig = Rig::threaded(minimal_app(), plugin);
    rig.enter(VILLAGE);
    rig.assert_one_error("remote");
    assert!(!format!("{:?}", rig.status()).contains("hush"));
}

#[cfg(feature = "remote")]
mod served {
    use std::io::{self, BufRead, BufReader, Write};
    use std::net::{TcpListener, TcpStream};
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::time::Duration;

    use farfield::loader::RemoteOptions;

    use super::*;

    /// Answers requests for ranges, until the client hangs up.
    fn serve(mut stream: TcpStream, file: &[u8]) -> io::Result<()> {
        let (mut first, mut last) = (0, 0);
        for line in BufReader::new(stream.try_clone()?).lines() {
            let line = line?.to_lowercase();
            if let Some(range) = line.strip_prefix("range: bytes=") {
                let (from, to) = range.split_once('-').unwrap();
                first = from.parse().unwrap();
                last = to.parse().unwrap_or(usize::MAX).min(file.len() - 1);
            } else if line.is_empty() {
                let (part, size) = (&file[first..=last], file.len());
                write!(
                    stream,
                    "HTTP/1.1 206 Partial Content\r\nContent-Length: {}\r\n",
                    part.len()
                )?;
                write!(stream, "Content-Range: bytes {first}-{last}/{size}\r\n\r\n")?;
                stream.write_all(part)?;
            }
        }
        Ok(())
    }

    #[test]
    fn frames_go_on_while_a_server_is_silent_and_its_world_arrives_once_it_answers() {
        let file: Arc<[u8]> = std::fs::read(Pack::of([land()]).path()).unwrap().into();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/world.pack", listener.local_addr().unwrap());
        let mut rig = Rig::threaded(minimal_app(), FarfieldPlugin::open(address));
        rig.viewer(VILLAGE);
        (0..5).for_each(|_| rig.frame());
        assert_eq!(rig.status(), Status::Loading(0.0));

        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let file = file.clone();
                std::thread::spawn(move || serve(stream, &file));
            }
        });
        rig.settle();
        assert_eq!(rig.errors(), []);
        assert_eq!(rig.actors(), VILLAGERS);
    }

    #[test]
    fn loading_waits_out_a_server_that_hangs_up_and_says_why_once() {
        let file: Arc<[u8]> = std::fs::read(Pack::of([land()]).path()).unwrap().into();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/world.pack", listener.local_addr().unwrap());
        let is_up = Arc::new(AtomicBool::new(false));
        let answers = is_up.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().filter(|_| answers.load(Ordering::SeqCst)) {
                let file = file.clone();
                std::thread::spawn(move || serve(stream, &file));
            }
        });

        let options = RemoteOptions::default().retries(0, Duration::ZERO);
        let plugin = FarfieldPlugin::open(address)
            .configure(|builder| builder.configure_loader(|it| it.remote(options)));
        let mut rig = Rig::threaded(minimal_app(), plugin);
        rig.viewer(VILLAGE);
        rig.run_until(|rig| !rig.errors().is_empty());
        rig.assert_one_error("waits for the network");
        assert!(rig.errors()[0].is_passing() && rig.status().is_loading());

        is_up.store(true, Ordering::SeqCst);
        rig.settle();
        assert_eq!((rig.status(), rig.errors().len()), (Status::Ready, 1));
        assert_eq!(rig.actors(), VILLAGERS);
    }
}
