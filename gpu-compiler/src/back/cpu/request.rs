//! What generated code asks of the host: to report a fault, to print, or to compute a function for rare arguments.
//!
//! The first exchange slot has a bit for each lane that is concerned, and the operands have the slots that follow.

use super::frame::{EXCHANGE_SLOT, MAX_GANG};
use crate::{
    fault::Message,
    scalar::{Op, Type, Word, eval},
    signature::Site,
};

/// How a slot holds a word for each lane.
#[derive(Clone)]
pub enum Operand {
    /// The first lane's, to which each lane adds its offset within the type.
    Linear(Type, Vec<i64>),
    Lanes(Type),
}

#[derive(Clone)]
pub enum Request {
    /// Of a barrier that the gangs of a block disagree about, only the site and the message count.
    Fault {
        site: Site,
        message: Message,
        words: Vec<Operand>,
    },
    Print {
        message: Message,
        words: Vec<Operand>,
    },
    /// The results replace the first operand.
    Evaluate {
        op: Op,
        ty: Type,
    },
}

/// What the host is left to do.
pub enum Response {
    Fault(Site, Message, String),
    Print(String),
    Nothing,
}

fn bytes(slot: usize, ty: Type, lane: usize) -> std::ops::Range<usize> {
    let start = slot * EXCHANGE_SLOT as usize + lane * ty.size();
    start..start + ty.size()
}

fn read(exchange: &[u8], slot: usize, ty: Type, lane: usize) -> Word {
    let mut word = [0; 8];
    word[..ty.size()].copy_from_slice(&exchange[bytes(slot, ty, lane)]);
    ty.wrap(Word::from_le_bytes(word))
}

fn text(message: Message, words: &[Operand], exchange: &[u8], lane: usize) -> String {
    let word = |(index, operand): (usize, &Operand)| match operand {
        Operand::Linear(ty, offsets) => {
            ty.wrap(read(exchange, 1 + index, Type::U64, 0).wrapping_add_signed(offsets[lane]))
        }
        &Operand::Lanes(ty) => read(exchange, 1 + index, ty, lane),
    };
    message.text(&Vec::from_iter(words.iter().enumerate().map(word)))
}

impl Request {
    /// `exchange` is the frame's exchange slots.
    pub fn serve(&self, exchange: &mut [u8]) -> Response {
        let bits = read(exchange, 0, Type::U64, 0);
        let mut lanes = (0..MAX_GANG).filter(|lane| bits >> lane & 1 != 0);
        match *self {
            Request::Fault { site, message, ref words } => {
                Response::Fault(site, message, text(message, words, exchange, lanes.next().unwrap_or(0)))
            }
            Request::Print { message, ref words } => {
                Response::Print(lanes.map(|lane| text(message, words, exchange, lane)).collect())
            }
            Request::Evaluate { op, ty } => {
                for lane in lanes {
                    let [a, b] = [1, 2].map(|slot| read(exchange, slot, ty, lane));
                    let result =
                        if op.is_unary() { eval::unary(op, ty, a) } else { eval::binary(op, ty, a, b) };
                    exchange[bytes(1, ty, lane)].copy_from_slice(&result.to_le_bytes()[..ty.size()]);
                }
                Response::Nothing
            }
        }
    }
}
