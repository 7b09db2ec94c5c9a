//! Queued work on borrowed host memory.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use gpu_intrinsics::DeviceCopy;

use super::{Stream, end_of_copy};
use crate::{
    Elements, ElementsMut, Result, lock,
    memory::{Binding, Bindings, Copying, Epilogue, needs_scope},
    timeline::Timeline,
};

/// Queues work on host memory that is borrowed for `'env`. [`Stream::scope`] makes one.
pub struct Scope<'env> {
    stream: &'env Stream,
    /// The mutex also makes `'env` invariant, so that it cannot shrink to a borrow inside the closure.
    epilogues: Mutex<Vec<Epilogue<'env>>>,
}

impl Stream {
    /// Lends host memory to queued work, and waits for the stream before it returns or unwinds.
    ///
    /// As with [`std::thread::scope`], that wait is what makes the borrows sound: no value stands for it that
    /// could be forgotten. The stream's own methods can be used inside too.
    ///
    /// ```
    /// use gpu_runtime::prelude::*;
    ///
    /// let device = Device::best()?;
    /// let (input, mut output) = (device.pinned(3u8, 1000)?, device.pinned(0u8, 1000)?);
    /// let mut buffer = device.zeros::<u8>(1000)?;
    /// let stream = device.stream()?;
    /// stream.scope(|scope| {
    ///     scope.upload(&input, &mut buffer)?;
    ///     stream.fill(&mut buffer.view_mut(..1)?, 9)?;
    ///     scope.download(&buffer, &mut output)
    /// })?;
    /// assert_eq!(output[..2], [9, 3]);
    /// # Ok::<(), gpu_runtime::Error>(())
    /// ```
    ///
    /// Memory that does not outlive the scope is refused:
    ///
    /// ```compile_fail,E0597
    /// # let device = gpu_runtime::Device::cpu();
    /// # let mut buffer = device.zeros::<u8>(1)?;
    /// device.stream()?.scope(|scope| {
    ///     let short_lived = vec![1];
    ///     scope.upload(&short_lived, &mut buffer)
    /// })?;
    /// # Ok::<(), gpu_runtime::Error>(())
    /// ```
    pub fn scope<'env, R>(&'env self, queue_work: impl FnOnce(&Scope<'env>) -> Result<R>) -> Result<R> {
        /// Stops the work when `queue_work` unwinds. It is dropped before the scope's epilogues.
        struct Guard<'a>(&'a Arc<Timeline>);

        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                _ = self.0.end().reach();
            }
        }

        let scope = Scope { stream: self, epilogues: Mutex::default() };
        let guard = Guard(self.timeline()?);
        let queued = queue_work(&scope);
        // After the closure's own error, a fault stays for the next wait.
        let value = queued?;
        let finished = self.synchronize();
        std::mem::forget(guard);
        finished.map(|()| value)
    }
}

impl<'env> Scope<'env> {
    /// Queues a copy from host memory to a buffer or view, which is only borrowed for this call.
    pub fn upload<T: DeviceCopy, const M: usize, const N: usize>(
        &self,
        source: &'env (impl Elements<T, M> + ?Sized),
        target: &mut (impl ElementsMut<T, N> + ?Sized),
    ) -> Result<()> {
        let (mut source, target) =
            (source.__bind(), on_device(target.__bind_mut(), "the target of an upload")?);
        lock(&self.epilogues).extend(source.epilogue.take());
        self.copy(&Copying::new([source, target], [M, N])?)
    }

    /// Queues a copy to host memory from a buffer or view, which is only borrowed for this call.
    pub fn download<T: DeviceCopy, const M: usize, const N: usize>(
        &self,
        source: &(impl Elements<T, M> + ?Sized),
        target: &'env mut (impl ElementsMut<T, N> + ?Sized),
    ) -> Result<()> {
        let (source, mut target) =
            (on_device(source.__bind(), "the source of a download")?, target.__bind_mut());
        lock(&self.epilogues).extend(target.epilogue.take());
        self.copy(&Copying::new([source, target], [M, N])?)
    }

    /// Keeps the epilogues of work that is about to be queued until the scope has waited, and gives the stream for it.
    pub(crate) fn adopt(&self, bindings: &mut Bindings<'env>) -> &Stream {
        lock(&self.epilogues).extend(bindings.epilogues.drain(..));
        self.stream
    }

    pub(crate) fn device(&self) -> &crate::Device {
        self.stream.device()
    }

    /// Queues a copy whose end on the host is borrowed for `'env`, and whose epilogue the scope has.
    fn copy(&self, copy: &Copying<'_>) -> Result<()> {
        // SAFETY: the transfer is that of the bindings, and the scope waits before `'env` ends.
        unsafe { self.stream.transfer(&copy.bindings, copy.transfer(), end_of_copy) }
    }
}

fn on_device<'a>(binding: Binding<'a>, what: &str) -> Result<Binding<'a>> {
    if binding.is_on_host() { Err(needs_scope(what)) } else { Ok(binding) }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").field("stream", self.stream).finish_non_exhaustive()
    }
}
