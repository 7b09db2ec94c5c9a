//! A command queue that knows whether its commands succeeded.
//!
//! OpenCL reports a command's failure only in the status of that command's event. `clFinish` and later markers
//! may well succeed, so every event is kept until its status has been read.

use std::{
    collections::VecDeque,
    mem::take,
    ptr::null,
    sync::{Arc, Mutex},
};

use opencl3::{
    command_queue as cl,
    error_codes::{CL_OUT_OF_RESOURCES, error_text},
    event::{self, CL_COMPLETE},
    types::{cl_command_queue, cl_event},
};

use super::handles::{Handle, check, check_process};
use crate::{Error, Result, error::WATCHDOG, lock};

/// From so many events on, each new command lets go of those that have ended.
const KEPT_EVENTS: usize = 64;

pub(crate) struct Queue {
    pub handle: Handle,
    /// Those since the last marker or `finish`.
    commands: Mutex<Commands>,
}

#[derive(Default)]
struct Commands {
    /// Each with the call that queued it.
    events: VecDeque<(&'static str, Arc<Handle>)>,
    /// The first among the events that were let go.
    failure: Option<Error>,
}

/// A marker, with the commands since the one before.
pub(crate) struct Event {
    pub(super) marker: Arc<Handle>,
    commands: Commands,
}

/// Whether an event's command has ended, or how it failed.
pub(super) fn is_complete(call: &'static str, event: &Handle) -> Result<bool> {
    check_process()?;
    let status = event::get_event_info(event.raw, event::CL_EVENT_COMMAND_EXECUTION_STATUS);
    let code = i32::from(check("clGetEventInfo", status)?);
    let cause = match code {
        CL_COMPLETE.. => return Ok(code == CL_COMPLETE),
        // PoCL gives this for any failure, and the code's name would mislead.
        -1 => String::new(),
        CL_OUT_OF_RESOURCES => {
            format!(" with CL_OUT_OF_RESOURCES, which may mean a stray access or a time limit. {WATCHDOG}")
        }
        _ => format!(" with {}", error_text(code)),
    };
    Err(Error::Driver { call, code, message: format!("the device abandoned the command{cause}") })
}

impl Commands {
    fn outcome(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.events.iter().try_for_each(|(call, event)| is_complete(call, event).map(drop))
    }

    fn forget_ended(&mut self) {
        while let Some((call, event)) = self.events.front()
            && let outcome @ (Ok(true) | Err(_)) = is_complete(call, event)
        {
            self.failure = self.failure.take().or(outcome.err());
            self.events.pop_front();
        }
    }
}

impl Queue {
    pub fn new(handle: Handle) -> Self {
        Self { handle, commands: Mutex::default() }
    }

    /// Queues a command, and returns its event.
    ///
    /// # Safety
    /// `enqueue` must give up the event that it returns.
    pub(super) unsafe fn enqueue(
        &self,
        call: &'static str,
        enqueue: impl FnOnce(cl_command_queue) -> Result<cl_event, i32>,
    ) -> Result<Arc<Handle>> {
        check_process()?;
        // SAFETY: the caller passes its reference on.
        let event =
            Arc::new(unsafe { Handle::new(check(call, enqueue(self.handle.raw))?, event::release_event) });
        let mut commands = lock(&self.commands);
        if commands.events.len() >= KEPT_EVENTS {
            commands.forget_ended();
        }
        commands.events.push_back((call, event.clone()));
        Ok(event)
    }

    pub(super) fn flush(&self) -> Result<()> {
        check_process()?;
        check("clFlush", cl::flush(self.handle.raw))
    }

    /// Waits for all commands, and returns the first failure of those since the last marker.
    pub(super) fn finish(&self) -> Result<()> {
        check_process()?;
        let finished = check("clFinish", cl::finish(self.handle.raw));
        take(&mut *lock(&self.commands)).outcome().and(finished)
    }

    pub(super) fn record(&self) -> Result<Event> {
        // SAFETY: the queue is alive, and the event is new.
        let marker =
            unsafe { self.enqueue(MARKER, |queue| cl::enqueue_marker_with_wait_list(queue, 0, null())) }?;
        Ok(Event { marker, commands: take(&mut *lock(&self.commands)) })
    }
}

const MARKER: &str = "clEnqueueMarkerWithWaitList";

impl Event {
    pub(super) fn is_reached(&self) -> Result<bool> {
        is_complete(MARKER, &self.marker).map_err(|error| self.blame(error))
    }

    pub(super) fn wait(&self) -> Result<()> {
        check_process()?;
        check("clWaitForEvents", event::wait_for_events(&[self.marker.raw]))
            .map_err(|error| self.blame(error))
    }

    /// The first failure of the commands before the marker, once that is reached.
    pub(super) fn outcome(&self) -> Result<()> {
        self.commands.outcome()
    }

    /// A marker fails because a command did, whose own status says more.
    fn blame(&self, error: Error) -> Error {
        self.outcome().err().unwrap_or(error)
    }
}
