//! Living beside the caller's tokio.

use farfield::World;
use farfield_tests::Blueprint;
use tokio::runtime::Builder;

use crate::support::*;

#[test]
fn a_world_is_opened_and_dropped_inside_a_runtime_of_one_thread() {
    let server = farfield_test_server::Server::start();
    let address = server.put(PATH, Blueprint::strip(3, 100).build());
    Builder::new_current_thread().build().unwrap().block_on(async {
        assert_eq!(World::open(&address).unwrap().map_name(), "map");
    });
}

#[test]
fn requests_run_on_the_runtime_that_is_given_and_fail_when_it_ends() {
    let pack = Pack::new(1, 5, 100_000);
    let (server, runtime) =
        (pack.serve(), Builder::new_current_thread().enable_all().build().unwrap());
    let loader = mount(&server.url(PATH), options().runtime(runtime.handle().clone()));
    let ticket = loader.load("p2");
    // Nothing drives that runtime yet.
    assert!(ticket.wait(std::time::Duration::from_millis(50)).is_err());
    assert_eq!(server.connections(), 0);
    assert!(runtime.block_on(ticket).unwrap().bytes()[..] == *pack.package(2));
    drop(runtime);
    assert_says(&pack.load(&loader, 4).unwrap_err(), "runtime has shut down");
}
