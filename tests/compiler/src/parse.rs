//! Reads the IR as [`Function`]'s `Display` writes it. A `;` starts a comment.

use std::{collections::HashMap, panic::Location, str::FromStr};

use gpu_compiler::{
    FaultKind, Message, Passing, Site,
    ir::{
        Address, Allocation, AllocationId, AllocationKind, Coordinate, Expr, Function, Label, Note, Region,
        Shuffle, Stmt, ValueId, WarpOp, mnemonic,
    },
    scalar::{AtomicOp, Op, Type, Word},
};

/// The printed form has no places, so everything is put down to this one.
const SITE: Site = Location::caller();
/// Nor has it messages.
const MESSAGE: Message =
    Message { kind: FaultKind::Panic, write: |words, out| std::fmt::write(out, format_args!("{words:?}")) };

/// A function, with the names that its source gave to values.
pub struct Parsed {
    /// It has not been verified.
    pub function: Function,
    /// Each `%name`, in the order of the definitions.
    pub names: Vec<(String, ValueId)>,
}

/// The error names the line.
pub fn parse(source: &str) -> Result<Parsed, String> {
    let mut parser = Parser {
        lines: source.lines(),
        line: 0,
        tokens: Vec::new(),
        function: Function::default(),
        known: HashMap::new(),
        names: Vec::new(),
    };
    // As in a trace, value 0 is undefined.
    parser.function.add(Expr::Undefined, Type::U32, SITE);
    let body = parser.block(false).map_err(|why| format!("line {}: {why}", parser.line))?;
    Ok(Parsed { function: Function { body, ..parser.function }, names: parser.names })
}

/// A number of this type. One that starts with `0x` is its bits.
pub fn parse_word(text: &str, ty: Type) -> Result<Word, String> {
    Ok(match (text.strip_prefix("0x"), ty) {
        (Some(bits), _) => Word::from_str_radix(bits, 16).map_err(|error| error.to_string())?,
        (_, Type::F32) => number::<f32>(text)?.to_bits().into(),
        (_, Type::F64) => number::<f64>(text)?.to_bits(),
        _ => number::<i128>(text)? as Word,
    })
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a number of the right kind"))
}

fn one_of<T: Copy + std::fmt::Debug>(all: &[T], name: &str) -> Result<T, String> {
    all.iter().copied().find(|&one| mnemonic(one) == name).ok_or_else(|| format!("`{name}` is unknown here"))
}

/// The user's name in `%name.2` or `@name`, which is nothing in `%7`.
fn user_name(token: &str) -> &'static str {
    token[1..].split('.').next().filter(|name| name.parse::<u32>().is_err()).unwrap_or("").to_owned().leak()
}

struct Parser<'a> {
    lines: std::str::Lines<'a>,
    line: usize,
    /// What is left of the line, last token first.
    tokens: Vec<&'a str>,
    function: Function,
    /// What each name and each leaf stands for.
    known: HashMap<&'a str, ValueId>,
    names: Vec<(String, ValueId)>,
}

impl<'a> Parser<'a> {
    /// Goes to the next line that says something, and returns whether there is one.
    fn advance(&mut self) -> Result<bool, String> {
        if let Some(token) = self.tokens.pop() {
            return Err(format!("`{token}` is too much"));
        }
        for line in self.lines.by_ref() {
            self.line += 1;
            let code = line.split(';').next().unwrap_or("");
            self.tokens = code.rsplit([' ', ',', '[', ']', '(', ')']).filter(|it| !it.is_empty()).collect();
            if !self.tokens.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn token(&mut self) -> Result<&'a str, String> {
        self.tokens.pop().ok_or_else(|| "the line ends too soon".into())
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.tokens.pop_if(|token| *token == wanted).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<(), String> {
        self.eat(wanted).then_some(()).ok_or_else(|| format!("`{wanted}` is missing"))
    }

    fn numbered<T: FromStr>(&mut self, sigil: &str) -> Result<T, String> {
        number(self.token()?.strip_prefix(sigil).ok_or_else(|| format!("`{sigil}` is missing"))?)
    }

    /// All that is left of the line.
    fn rest<T>(&mut self, mut one: impl FnMut(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        std::iter::from_fn(|| (!self.tokens.is_empty()).then(|| one(self))).collect()
    }

    fn block(&mut self, is_nested: bool) -> Result<Vec<Stmt>, String> {
        let mut block = Vec::new();
        while self.advance()? {
            match self.token()? {
                "}" if is_nested => return Ok(block),
                name if name.starts_with('@') => self.allocation(name)?,
                first => block.push(self.statement(first)?),
            }
        }
        if is_nested { Err("`}` is missing".into()) } else { Ok(block) }
    }

    fn nested(&mut self) -> Result<Vec<Stmt>, String> {
        self.expect("{")?;
        self.block(true)
    }

    fn allocation(&mut self, name: &'a str) -> Result<(), String> {
        self.expect("=")?;
        let mut kind = match self.token()? {
            "local" => AllocationKind::Local,
            "shared" => AllocationKind::Shared,
            "table" => AllocationKind::Table([].into()),
            "argument" => AllocationKind::Argument(self.numbered("")?, self.passing()?),
            other => return Err(format!("`{other}` is no kind of allocation")),
        };
        self.expect("size")?;
        let (size, mut types) = (self.numbered("")?, Vec::new());
        self.expect("of")?;
        while let Some(ty) = self.tokens.last().and_then(|name| one_of(Type::ALL, name).ok()) {
            self.tokens.pop();
            types.push(ty);
        }
        let has_variable_layout = self.eat("like_local") || kind == AllocationKind::Local;
        let overlaps = self.eat("overlaps");
        if let AllocationKind::Table(bytes) = &mut kind {
            self.expect("=")?;
            let scalars = self.rest(|this| match leaf(this.token()?)? {
                (Expr::Const(word), ty) => Ok(word.to_le_bytes()[..ty.size()].to_vec()),
                _ => Err("a table holds constants".into()),
            })?;
            *bytes = scalars.concat().into();
        }
        let id = AllocationId(self.function.allocations.len() as u32);
        self.function.allocations.push(Allocation {
            kind,
            name: user_name(name),
            size,
            types,
            overlaps,
            has_variable_layout,
        });
        self.known.insert(name, self.function.add(Expr::Allocation(id), Type::U32, SITE));
        Ok(())
    }

    fn passing(&mut self) -> Result<Passing, String> {
        match self.token()? {
            word @ ("global" | "mutable") => {
                self.expect("rank")?;
                Ok(Passing::Global { rank: self.numbered("")?, mutable: word == "mutable" })
            }
            word => one_of(&[Passing::Value, Passing::Constant, Passing::Shared], word),
        }
    }

    fn value(&mut self) -> Result<ValueId, String> {
        let token = self.token()?;
        if !self.known.contains_key(token) {
            let (expr, ty) = leaf(token)?;
            self.known.insert(token, self.function.add(expr, ty, SITE));
        }
        Ok(self.known[token])
    }

    fn address(&mut self) -> Result<Address, String> {
        Ok(Address { allocation: self.value()?, offset: self.value()? })
    }

    /// An operand that the operation may have no use for.
    fn value_if(&mut self, is_used: bool) -> Result<ValueId, String> {
        if is_used { self.value() } else { Ok(ValueId(0)) }
    }

    fn note(&mut self) -> Result<(usize, Vec<ValueId>), String> {
        let (note, words): (usize, _) = (self.numbered("#")?, self.rest(Self::value)?);
        let notes = &mut self.function.notes;
        notes.resize(notes.len().max(note + 1), Note { message: MESSAGE, site: SITE, words: 0 });
        notes[note].words = words.len();
        Ok((note, words))
    }

    fn statement(&mut self, first: &'a str) -> Result<Stmt, String> {
        Ok(match first {
            "set" => Stmt::Assign(self.rest(|this| {
                let variable = this.value()?;
                this.expect("=")?;
                Ok((variable, this.value()?))
            })?),
            "store" => Stmt::Store(self.address()?, self.value()?, SITE),
            "block" | "loop" => Stmt::Region(Region {
                label: Label(self.numbered("'")?),
                repeats: first == "loop",
                first_allocation: AllocationId(self.function.allocations.len() as u32),
                body: self.nested()?,
            }),
            "exit" => Stmt::Exit {
                label: Label(self.numbered("'")?),
                unless: self.eat("unless").then(|| self.value()).transpose()?,
            },
            "if" => Stmt::If {
                test: self.value()?,
                then: self.nested()?,
                otherwise: if self.eat("else") { self.nested()? } else { Vec::new() },
            },
            "check" => {
                let test = self.value()?;
                self.expect("else")?;
                self.note().map(|(note, words)| Stmt::Check { test, note, words })?
            }
            "print" => self.note().map(|(note, words)| Stmt::Print { note, words })?,
            "barrier" => Stmt::Barrier(SITE),
            "fence" => Stmt::Fence,
            "lockstep" => {
                let result = self.tokens.contains(&"=").then(|| self.value()).transpose()?;
                self.eat("=");
                let Expr::Warp(op, value, by) = self.expr()? else {
                    return Err("only a warp operation is in lockstep".into());
                };
                let ty = match op {
                    WarpOp::Shuffle(_) => self.function[value].ty,
                    WarpOp::Ballot | WarpOp::Barrier => Type::U32,
                    _ => Type::Bool,
                };
                let result = result.unwrap_or_else(|| self.function.add(Expr::Phi, ty, SITE));
                Stmt::Lockstep { op, result, operands: [value, by] }
            }
            "guarded" => Stmt::Guarded(self.nested()?),
            "vote" => Stmt::Vote,
            _ => match first.strip_suffix(':').filter(|name| name.starts_with('%')) {
                Some(name) => Stmt::Let(self.definition(name)?),
                None => return Err(format!("no statement starts with `{first}`")),
            },
        })
    }

    /// A pure value may be defined in several scopes, under one name.
    fn definition(&mut self, name: &'a str) -> Result<ValueId, String> {
        let ty = one_of(Type::ALL, self.token()?)?;
        self.expect("=")?;
        let expr = self.expr()?;
        let value = *self.known.entry(name).or_insert_with(|| {
            let value = self.function.add(expr, ty, SITE);
            self.function.values[value.0 as usize].name = user_name(name);
            self.names.push((name.into(), value));
            value
        });
        if (self.function[value].expr, self.function[value].ty) != (expr, ty) {
            return Err(format!("`{name}` has another definition"));
        }
        if self.eat("->") {
            let targets =
                self.rest(|this| match this.value().map(|target| this.function[target].expr)? {
                    Expr::Allocation(id) => Ok(id),
                    _ => Err("only an allocation can be pointed to".into()),
                })?;
            self.function.points_to.insert(value, targets);
        }
        Ok(value)
    }

    fn expr(&mut self) -> Result<Expr, String> {
        use Shuffle::{Down, Lane, Up, Xor};
        Ok(match self.token()? {
            "phi" => Expr::Phi,
            "healthy" => Expr::Healthy,
            "read" => Expr::Read(self.address()?),
            "load" => Expr::Load(self.address()?),
            "atomic" => {
                let (op, address) = (one_of(AtomicOp::ALL, self.token()?)?, self.address()?);
                Expr::Atomic(
                    op,
                    address,
                    self.value_if(op != AtomicOp::Load)?,
                    self.value_if(op == AtomicOp::CompareExchange)?,
                )
            }
            "warp" => {
                let bare = [WarpOp::Barrier, WarpOp::IsWhole, WarpOp::Converged, WarpOp::BlockConverged];
                let op = one_of(
                    &[
                        &[Lane, Up, Down, Xor].map(WarpOp::Shuffle)[..],
                        &[WarpOp::Ballot, WarpOp::AnyInBlock],
                        &bare,
                    ]
                    .concat(),
                    self.token()?,
                )?;
                let value = self.value_if(!bare.contains(&op))?;
                Expr::Warp(op, value, self.value_if(matches!(op, WarpOp::Shuffle(_)))?)
            }
            "exact" => Expr::Exact(one_of(Op::ALL, self.token()?)?, self.value()?, self.value()?),
            "mul_add" => Expr::MulAdd(self.value()?, self.value()?, self.value()?),
            "select" => Expr::Select(self.value()?, self.value()?, self.value()?),
            "cast" => Expr::Cast(self.value()?),
            "reinterpret" => Expr::Reinterpret(self.value()?),
            "is_local" => Expr::IsLocal(self.value()?),
            name => match one_of(Op::ALL, name)? {
                op if op.is_unary() => Expr::Unary(op, self.value()?),
                op if op.is_comparison() => Expr::Compare(op, self.value()?, self.value()?),
                op => Expr::Binary(op, self.value()?, self.value()?),
            },
        })
    }
}

fn leaf(token: &str) -> Result<(Expr, Type), String> {
    use Coordinate::{BlockDim, BlockIdx, GlobalId, GlobalSize, GridDim, ThreadIdx};
    let (text, ty) = token.split_once(':').unwrap_or((token, "u64"));
    let ty = one_of(Type::ALL, ty)?;
    let expr = match text.split('.').collect::<Vec<_>>()[..] {
        ["true" | "false"] => return Ok((Expr::Const((text == "true").into()), Type::Bool)),
        ["undefined"] => Expr::Undefined,
        _ if text.starts_with(['%', '@']) => return Err(format!("`{text}` is not defined")),
        ["extent", parameter, axis] => Expr::Extent(number(parameter)?, number(axis)?),
        [name, axis @ ("x" | "y" | "z")] => Expr::Coordinate(
            one_of(&[ThreadIdx, BlockIdx, BlockDim, GridDim, GlobalId, GlobalSize], name)?,
            usize::from(axis.as_bytes()[0] - b'x'),
        ),
        _ => Expr::Const(parse_word(text, ty)?),
    };
    Ok((expr, ty))
}
