//! Rust never sees a `bool` or an enum with invalid bytes, whatever a device left in memory.

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(u8)]
enum Odd {
    Three = 3,
    Nine = 9,
}

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(u8)]
enum Payload {
    Number(u8) = 1,
    Flag(bool) = 2,
    Nested(Odd) = 4,
}

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
struct Holder {
    odd: [Odd; 2],
    payload: Payload,
}

/// Looks at the bytes, since the compiler may assume the validity of a typed value.
#[track_caller]
fn assert_valid(holders: &[Holder]) {
    for holder in holders {
        // SAFETY: a `Holder` is four bytes, none of them padding in any variant.
        let bytes = unsafe { (&raw const *holder).cast::<[u8; 4]>().read_volatile() };
        assert!(
            matches!(bytes, [3 | 9, 3 | 9, 1, _] | [3 | 9, 3 | 9, 2, 0 | 1] | [3 | 9, 3 | 9, 4, 3 | 9]),
            "{bytes:?}"
        );
    }
}

/// Counts the arms taken, which must be one for each `match`.
#[device]
fn arms_taken(holder: Holder) -> u32 {
    let mut arms = 0;
    match holder.odd[1] {
        Odd::Three => arms += 1,
        Odd::Nine => arms += 1,
    }
    match holder.payload {
        Payload::Number(n) => arms += 1 + (n as u32 >> 8),
        Payload::Flag(flag) => arms += flag as u32 + !flag as u32,
        Payload::Nested(odd) => arms += (odd == Odd::Three) as u32 + (odd == Odd::Nine) as u32,
    }
    arms
}

#[kernel]
fn inspect(from: &[Holder], to: &mut [Holder], arms: &mut [u32]) {
    let i = global_id().x;
    to[i] = from[i];
    arms[i] = arms_taken(from[i]);
}

/// Leaves shared memory full of bytes that are valid for none of the types here.
#[kernel]
fn litter(out: &mut [u8]) {
    let bytes = shared::<[u8; 1024]>();
    for k in (thread_idx().x..1024).step_by(64) {
        bytes[k] = 0xa7;
    }
    sync_threads();
    out[global_id().x] = bytes[1023 - thread_idx().x];
}

#[kernel]
fn unwritten(holders: &mut [Holder], flags: &mut [bool], arms: &mut [u32]) {
    let (i, t) = (global_id().x, thread_idx().x);
    let (holder, flag) = (shared::<[Holder; 64]>()[t], shared::<[bool; 64]>()[t]);
    (holders[i], flags[i]) = (holder, flag);
    arms[i] = arms_taken(holder) + flag as u32 + !flag as u32;
}

#[kernel]
fn racing(targets: &[usize], holders: &mut [Holder]) {
    let i = global_id().x;
    holders[targets[i % 2]].payload = match i % 3 {
        0 => Payload::Number(0xa7),
        1 => Payload::Flag(true),
        _ => Payload::Nested(Odd::Nine),
    };
}

on_every_backend! {
    fn zeros_of_an_enum_with_no_zero(device: &Device) -> Result<()> {
        let (zeros, mut copy, mut arms) = (device.zeros::<Holder>(40)?, device.zeros::<Holder>(40)?, [0; 40]);
        assert_valid(&zeros.to_vec()?);
        inspect(&zeros, &mut copy, &mut arms).launch(device, 40)?;
        assert_valid(&copy.to_vec()?);
        assert_eq!(arms, [2; 40]);
        Ok(())
    }
}

// The emulator reports these two kernels instead.
on_backends! {
    [cpu, opencl, cuda]

    fn unwritten_shared_memory(device: &Device) -> Result<()> {
        let mut holders = device.zeros::<Holder>(128)?.to_vec()?;
        let (mut flags, mut arms) = ([false; 128], [0; 128]);
        litter(&mut [0; 128]).launch(device, Grid::new(2, 64))?;
        unwritten(&mut holders, &mut flags, &mut arms).launch(device, Grid::new(2, 64))?;
        assert_valid(&holders);
        // SAFETY: a `bool` is one initialised byte.
        let bytes = unsafe { (&raw const flags).cast::<[u8; 128]>().read_volatile() };
        assert!(bytes.iter().all(|&byte| byte < 2), "{bytes:?}");
        assert_eq!(arms, [3; 128]);
        Ok(())
    }

    fn torn_writes(device: &Device) -> Result<()> {
        let mut holders = device.zeros::<Holder>(2)?.to_vec()?;
        racing(&[0, 1], &mut holders).launch(device, 20_000)?;
        assert_valid(&holders);
        Ok(())
    }
}
