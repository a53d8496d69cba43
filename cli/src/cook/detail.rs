//! The flags of `cook` for giant meshes and distant detail.

use farfield_cook::Cooker;

#[derive(clap::Args)]
pub struct DetailFlags {
    /// Keep giant meshes whole, instead of cutting them along the grid
    #[arg(long)]
    no_split: bool,
    /// Make no proxies, so that nothing is shown beyond the range
    #[arg(long, conflicts_with_all = ["proxy_error", "horizon"])]
    no_proxies: bool,
    /// How far proxies may stray, in metres per kilometre of distance [default: 3]
    #[arg(long, value_name = "METRES_PER_KM")]
    proxy_error: Option<f64>,
    /// How far off the coarsest proxies are shown [default: across the whole map]
    #[arg(long, value_name = "METRES")]
    horizon: Option<f64>,
}

impl DetailFlags {
    pub fn apply(&self, cooker: Cooker) -> Cooker {
        let cooker = cooker.split_meshes(!self.no_split).proxies(!self.no_proxies);
        let cooker = self.proxy_error.into_iter().fold(cooker, Cooker::proxy_error);
        self.horizon.into_iter().fold(cooker, Cooker::horizon)
    }
}
