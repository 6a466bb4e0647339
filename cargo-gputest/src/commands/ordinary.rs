//! `cargo gputest ordinary`.

use crate::args::{CargoArgs, OrdinaryArgs};
use crate::discover::archive;
use crate::error::{Error, Exit};
use crate::nextest::{self, UserArgs};

pub fn ordinary(args: OrdinaryArgs) -> Result<Exit, Error> {
    let packages = CargoArgs {
        package: args.package,
        ..CargoArgs::default()
    };
    let unpacked = archive::open_ordinary_tests(&args.archive_file, &packages)?;
    let user = UserArgs::new(&args.nextest);
    nextest::run_ordinary_tests(
        &unpacked.nextest,
        &unpacked.build,
        &user,
        unpacked.scratch.path(),
    )
}
