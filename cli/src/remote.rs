//! How `fly`, `inspect` and `budget` reach an archive that is at an address.

use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield_loader::{Archive, Loader, RemoteOptions, is_address};

use crate::cache::CacheFlags;
use crate::failure::{Failure, Result};
use crate::limits;
use crate::units::parse_time;

pub const HEADING: &str = "For an https://, http:// or s3:// address";

#[derive(Clone, Default, clap::Args)]
pub struct Remote {
    /// Send this header, or each line of @FILE; repeat it for several
    #[arg(long = "header", value_name = "'NAME: VALUE'|@FILE", help_heading = HEADING)]
    headers: Vec<String>,

    /// Trust the certificates in this PEM file too; repeat it for several
    #[arg(long = "ca-cert", value_name = "FILE", help_heading = HEADING)]
    certificates: Vec<PathBuf>,

    /// Retry a request that brings no byte for this long [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = parse_time, help_heading = HEADING)]
    stall_timeout: Option<Duration>,

    /// The S3 service [default: AWS_ENDPOINT_URL, else Amazon's]
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    s3_endpoint: Option<String>,

    /// The bucket's region [default: AWS_REGION, else us-east-1]
    #[arg(long, value_name = "REGION", help_heading = HEADING)]
    s3_region: Option<String>,

    /// Sign nothing, even if AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are set
    #[arg(long, help_heading = HEADING)]
    s3_anonymous: bool,

    /// Get keys for the role of this machine in the cloud, from its metadata address
    #[arg(long, conflicts_with = "s3_anonymous", help_heading = HEADING)]
    s3_instance_credentials: bool,

    #[command(flatten)]
    pub cache: CacheFlags,
}

impl Remote {
    /// Opens a file or an address, for blocking reads.
    pub fn open(&self, path: &Path) -> Result<Archive> {
        match is_address(path) {
            true => {
                let (address, options) = (path.to_string_lossy(), self.options()?);
                Ok(match self.cache.get() {
                    Some(cache) => {
                        Archive::open_cached(&address, &options, cache, limits::archive())?
                    }
                    None => Archive::open_remote(&address, &options, limits::archive())?,
                })
            }
            false => limits::open(path),
        }
    }

    /// Mounts a file or an address.
    pub fn mount(&self, loader: &Loader, path: &Path) -> Result {
        match is_address(path) {
            true => loader.mount_remote(&path.to_string_lossy(), &self.options()?)?,
            false => loader.mount(path)?,
        };
        Ok(())
    }

    fn options(&self) -> Result<RemoteOptions> {
        let unreadable =
            |path: &Path, why| Failure::at(path, format_args!("cannot read it: {why}"));
        let mut options = RemoteOptions::default();
        for header in &self.headers {
            let lines = match header.strip_prefix('@').map(Path::new) {
                Some(file) => std::fs::read_to_string(file).map_err(|why| unreadable(file, why))?,
                None => header.clone(),
            };
            for line in lines.lines().filter(|line| !line.trim().is_empty()) {
                // The text is not shown, since it may be a secret.
                let malformed = || Failure::usage("a header is given as 'NAME: VALUE'");
                let (name, value) = line.split_once(':').ok_or_else(malformed)?;
                options = options.header(name.trim(), value.trim());
            }
        }
        for file in &self.certificates {
            let pem = std::fs::read(file).map_err(|why| unreadable(file, why))?;
            options = options.root_certificates(pem);
        }
        options = self.stall_timeout.into_iter().fold(options, RemoteOptions::stall_timeout);
        options = self.s3_endpoint.iter().fold(options, RemoteOptions::s3_endpoint);
        options = self.s3_region.iter().fold(options, RemoteOptions::s3_region);
        Ok(match (self.s3_anonymous, self.s3_instance_credentials) {
            (true, _) => options.s3_anonymous(),
            (_, true) => options.s3_instance_credentials(),
            _ => options,
        })
    }
}
