//! A named GPU's limits.

use gpu_runtime::SharedSlice;

use crate::*;

#[kernel]
fn room<const N: usize>(mut sized: SharedSlice<u8>) {
    shared::<[u8; N]>()[0] = 1;
    sized[0] = 1;
}

#[test]
fn what_is_too_large_for_the_card_is_refused() -> Result<()> {
    let (t4, h100) = (Device::with_id("emulator:T4")?, Device::with_id("emulator:h100")?);
    let one = Grid::new(1, 1);
    let refused = |result| matches!(result, Err(Error::InvalidLaunch(_)));

    room::<16>((64 << 10) - 16).launch(&t4, one)?;
    assert!(refused(room::<16>(64 << 10).launch(&t4, one)));
    room::<16>(200 << 10).launch(&h100, one)?;

    room::<50_000>(1).launch(&Device::emulator(), one)?;
    assert!(refused(room::<50_000>(1).launch(&h100, one)));

    room::<16>(1).launch(&Device::emulator(), Grid::new(1, (1, 1, 65)))?;
    assert!(refused(room::<16>(1).launch(&t4, Grid::new(1, (1, 1, 65)))));

    assert!(matches!(t4.zeros::<u8>(17 << 30), Err(Error::OutOfMemory(text)) if text.contains("16 GiB")));
    Ok(())
}

#[test]
fn an_id_gives_its_device_back_or_lists_the_choices() -> Result<()> {
    let device = Device::with_id("emulator:a100,overflow")?;
    assert_eq!(device.info().id, "emulator:overflow,a100");
    assert_eq!(Device::with_id(&device.info().id)?, device);
    assert_ne!(device, Device::emulator());
    let error = Device::with_id("emulator:voodoo").unwrap_err().to_string();
    assert!(error.contains("h100") && error.contains("overflow"), "{error}");
    Ok(())
}
