//! Fits operands to the roles of a form.

use super::body::Labels;
use crate::forms::{Field, Mnemonic, Of, Role, legal_forms};
use crate::model::{Base, Call, Function, Held, Item, Offset, Operand, Slice, Symbol, SymbolId};
use crate::problem::{Problem, Span, count};
use crate::syntax::{Literal, Token};
use crate::types::{DataType, Shape, Space};

/// An operand whose names are resolved, before any form is tried on it.
pub struct Term<'a> {
    pub kind: TermKind<'a>,
    pub span: Span,
}

pub enum TermKind<'a> {
    Held {
        held: Held,
        swizzled: bool,
    },
    KernelParam(usize),
    Symbol(SymbolId),
    Word(Token<'a>),
    Number(Literal<'a>),
    Not(Box<Term<'a>>),
    Address(Box<(Term<'a>, Option<Term<'a>>)>),
    Call(Box<Term<'a>>, Vec<Term<'a>>),
    /// It has been reported.
    Faulty,
}

impl Term<'_> {
    fn is_faulty(&self) -> bool {
        match &self.kind {
            TermKind::Faulty => true,
            TermKind::Not(term) => term.is_faulty(),
            TermKind::Address(parts) => parts.0.is_faulty() || parts.1.as_ref().is_some_and(Term::is_faulty),
            TermKind::Call(target, args) => target.is_faulty() || args.iter().any(Term::is_faulty),
            _ => false,
        }
    }
}

type Fitted<T> = Result<T, Problem>;

/// Where an instruction stands.
pub struct Context<'a> {
    pub text: &'a str,
    pub symbols: &'a [Symbol],
    pub function: SymbolId,
    pub labels: &'a Labels<'a>,
    pub mnemonic: Token<'a>,
}

impl Context<'_> {
    /// The first reading that the terms fit, or the problems with the one that they fit best.
    pub fn fit<'m>(
        &self,
        readings: &'m [Mnemonic],
        terms: &[Term],
    ) -> Result<(&'m Mnemonic, Vec<Operand>), Vec<Problem>> {
        let opcode = readings[0].form.opcode;
        let readings = readings.iter().filter(|reading| opcode != "return" || self.suits_result(reading));
        let mut fewest: Option<Vec<Problem>> = None;
        for reading in readings.clone().filter(|reading| reading.form.operands.len() == terms.len()) {
            match self.fit_reading(reading, terms) {
                Ok(operands) => return Ok((reading, operands)),
                Err(found) if fewest.as_ref().is_none_or(|fewest| found.len() < fewest.len()) => fewest = Some(found),
                Err(_) => {}
            }
        }
        let wanted = readings.map(|reading| reading.form.operands.len()).next().unwrap_or(0);
        let found = fewest.unwrap_or_else(|| vec![self.miscounted(wanted, terms)]);
        Err(found.into_iter().map(|problem| problem.notes(legal_forms(opcode))).collect())
    }

    /// Whether a form of `return` has a value just if the function has a result.
    fn suits_result(&self, reading: &Mnemonic) -> bool {
        reading.form.operands.contains(&Role::Returned) == self.function().signature.result.is_some()
    }

    fn function(&self) -> &Function {
        self.symbols[self.function].function().expect("a body belongs to a function")
    }

    fn miscounted(&self, wanted: usize, terms: &[Term]) -> Problem {
        let name = self.mnemonic.text;
        let span = terms.get(wanted).map_or(self.mnemonic.span, |extra| extra.span);
        let message = match self.function().signature.result {
            _ if !name.starts_with("return") || name.ends_with("cond") && terms.is_empty() => {
                format!("`{name}` takes {}, not {}", count(wanted, "operand"), terms.len())
            }
            Some(result) => format!("`{name}` needs one `{result}` value in this function"),
            None => format!("`{name}` takes no value in a kernel or a `void` function"),
        };
        Problem::new(span, message)
    }

    fn fit_reading(&self, mnemonic: &Mnemonic, terms: &[Term]) -> Result<Vec<Operand>, Vec<Problem>> {
        let (mut operands, mut problems) = (Vec::with_capacity(terms.len()), Vec::new());
        for (&role, term) in mnemonic.form.operands.iter().zip(terms).filter(|(_, term)| !term.is_faulty()) {
            match self.operand(mnemonic, role, term) {
                Ok(operand) => operands.push(operand),
                Err(problem) => problems.push(problem),
            }
        }
        if operands.len() < terms.len() {
            return Err(problems);
        }
        self.agreement(mnemonic, &operands, terms).map(|()| operands).map_err(|problem| vec![problem])
    }

    /// The rules that tie two operands together.
    fn agreement(&self, mnemonic: &Mnemonic, operands: &[Operand], terms: &[Term]) -> Fitted<()> {
        match operands {
            [Operand::Register(dst), Operand::Immediate(..)]
                if dst.shape.count > 1 && mnemonic.form.opcode == "mov" =>
            {
                Err(self.unexpected(&terms[1], "a register, to fill several elements"))
            }
            [.., receiver, Operand::Call(Call { target: Base::Symbol(callee), .. })] => {
                let result = self.symbols[*callee].function().and_then(|callee| callee.signature.result);
                let received = if let Operand::Register(slice) = receiver { Some(slice.shape) } else { None };
                if result == received {
                    return Ok(());
                }
                let wanted = result.map_or("`void`".to_owned(), Shape::described);
                Err(self
                    .unexpected(&terms[terms.len() - 2], &wanted)
                    .related(self.symbols[*callee].span, "the function"))
            }
            _ => Ok(()),
        }
    }

    fn operand(&self, mnemonic: &Mnemonic, role: Role, term: &Term) -> Fitted<Operand> {
        match (role, &term.kind) {
            (Role::Dst(of) | Role::Update(of), _) => self.writable(term, self.register(mnemonic, of, term, "")?),
            (Role::Src(of), TermKind::Number(literal)) => self.immediate(of.resolve(mnemonic), literal),
            (Role::Src(of), _) if of.resolve(mnemonic).shape.count == 1 => {
                self.register(mnemonic, of, term, " or an immediate").map(Operand::from)
            }
            (Role::Src(of) | Role::Reg(of), _) => self.register(mnemonic, of, term, "").map(Operand::from),
            (Role::Condition, TermKind::Not(negated)) => self.predicate(negated).map(Operand::Not),
            (Role::Condition, _) => self.predicate(term).map(Operand::Register),
            (Role::Address, TermKind::Address(parts)) => self.address(mnemonic, &parts.0, parts.1.as_ref()),
            (Role::ParamAddress, TermKind::Address(parts)) => {
                self.param(mnemonic, &parts.0, parts.1.as_ref(), term.span)
            }
            (Role::Address | Role::ParamAddress, _) => Err(self.unexpected(term, "an address in brackets")),
            (Role::Addressable, _) => self.addressable(mnemonic, term),
            (Role::Pointer, _) => self.base(term, mnemonic.space(Field::From)).map(|base| match base {
                Base::Held(held) => held.into(),
                Base::Symbol(id) => Operand::Symbol(id),
            }),
            (Role::Label, TermKind::Word(name)) => self.labels.find(*name).map(Operand::Label),
            (Role::Label, _) => Err(self.unexpected(term, "a label")),
            (Role::Receiver, TermKind::Word(word)) if word.text == "void" => Ok(Operand::Void),
            (Role::Receiver, _) => self.writable(term, self.passable(term, "a register or `void`")?),
            (Role::Callee, TermKind::Call(target, args)) => self.call(target, args, term.span).map(Operand::Call),
            (Role::Callee, _) => Err(self.unexpected(term, "a function with its arguments in parentheses")),
            (Role::Returned, _) => self.returned(term),
        }
    }

    /// "`iadd.32b` needs ... here, but `%h` is ...".
    fn unexpected(&self, term: &Term, wanted: &str) -> Problem {
        let found = match &term.kind {
            TermKind::Held { held, swizzled: true } if held.shape().count > 1 => {
                format!("{} elements of {} bits", held.shape().count, held.shape().bits)
            }
            TermKind::Held { held, swizzled: true } => format!("a `{}` element", held.shape()),
            TermKind::Held { held, .. } => held.shape().described(),
            TermKind::KernelParam(_) => "a kernel parameter, which only `ld.param` can read".to_owned(),
            TermKind::Symbol(id) => self.symbols[*id].described(),
            TermKind::Word(_) | TermKind::Faulty => "a bare name".to_owned(),
            TermKind::Number(_) => "an immediate".to_owned(),
            TermKind::Not(_) => "negated".to_owned(),
            TermKind::Address(_) => "an address".to_owned(),
            TermKind::Call(..) => "a call".to_owned(),
        };
        let (mnemonic, text) = (self.mnemonic.text, &self.text[term.span.range()]);
        Problem::new(term.span, format!("`{mnemonic}` needs {wanted} here, but `{text}` is {found}"))
    }

    fn writable(&self, term: &Term, held: Held) -> Fitted<Operand> {
        match held {
            Held::Register(slice) => Ok(Operand::Register(slice)),
            Held::Special(_) => {
                Err(Problem::new(term.span, format!("`{}` is read-only", &self.text[term.span.range()])))
            }
        }
    }

    /// A whole register or a single element.
    fn plain(term: &Term) -> Option<Held> {
        match term.kind {
            TermKind::Held { held, swizzled } if !swizzled || held.shape().count == 1 => Some(held),
            _ => None,
        }
    }

    fn shaped(&self, term: &Term, shape: Shape, or_else: &str) -> Fitted<Held> {
        let held = Self::plain(term).filter(|held| held.shape() == shape);
        held.ok_or_else(|| self.unexpected(term, &(shape.described() + or_else)))
    }

    fn predicate(&self, term: &Term) -> Fitted<Slice> {
        match Self::plain(term) {
            Some(Held::Register(slice)) if slice.shape == Shape::PREDICATE => Ok(slice),
            _ => Err(self.unexpected(term, "a predicate")),
        }
    }

    fn register(&self, mnemonic: &Mnemonic, of: Of, term: &Term, or_else: &str) -> Fitted<Held> {
        let shape = of.resolve(mnemonic).shape;
        match (of, &term.kind) {
            (Of::Span, &TermKind::Held { held, .. }) if held.shape().total_bits() == shape.bits => Ok(held),
            (Of::Piece, TermKind::Held { swizzled: true, .. }) => {
                Err(self.unexpected(term, "a register with no swizzle"))
            }
            (Of::Container, _) => {
                let least = (mnemonic.number + mnemonic.elements()).max(2);
                let held = Self::plain(term).filter(|held| held.shape().bits == 32 && held.shape().count >= least);
                held.ok_or_else(|| self.unexpected(term, &format!("a vector of at least {least} `.32b` elements")))
            }
            _ => self.shaped(term, shape, or_else),
        }
    }

    fn immediate(&self, ty: DataType, literal: &Literal) -> Fitted<Operand> {
        let bits = ty.shape.bits;
        if ty.shape.count > 1 {
            return Err(
                self.unexpected(&Term { kind: TermKind::Number(*literal), span: literal.span }, &ty.shape.described())
            );
        }
        match (ty.format(), literal.hex_digits()) {
            (Some(format), None) => Ok(Operand::Decimal(literal.decimal()?, format)),
            (Some(_), Some(digits)) if literal.negative || digits.len() != bits as usize / 4 => Err(literal
                .problem(&format!("is no {bits}-bit float, which has {} hexadecimal digits and no sign", bits / 4))),
            _ => Ok(Operand::Immediate(literal.integer_of(bits)? as u128 & u128::MAX >> (128 - bits), bits)),
        }
    }

    /// A variable in `space`, or a register with an address in it. No space means a variable's own, or else generic.
    fn base(&self, term: &Term, space: Option<Space>) -> Fitted<Base> {
        let wanted = space.unwrap_or(Space::Generic);
        if let TermKind::Symbol(id) = term.kind
            && self.symbols[id].variable().is_some_and(|variable| space.is_none() || variable.space == wanted)
        {
            return Ok(Base::Symbol(id));
        }
        let or_else = match wanted {
            Space::Generic => " with a generic address from `addrcast`".to_owned(),
            _ => format!(" or a `.{}` variable", wanted.name()),
        };
        self.shaped(term, Shape::scalar(wanted.address_bits()), &or_else).map(Base::Held)
    }

    /// An immediate of `bits` bits, or a register of 32 bits or of `bits`.
    fn offset(&self, term: Option<&Term>, bits: u32) -> Fitted<Offset> {
        let Some(term) = term else { return Ok(Offset::Fixed(0)) };
        if let TermKind::Number(literal) = term.kind {
            let value = literal.integer_of(bits)?;
            return Ok(Offset::Fixed(if bits == 32 { (value as i32).into() } else { value as i64 }));
        }
        let narrow = Self::plain(term).filter(|held| held.shape() == Shape::scalar(32));
        narrow.map_or_else(|| self.shaped(term, Shape::scalar(bits), " or an immediate"), Ok).map(Offset::Held)
    }

    fn address(&self, mnemonic: &Mnemonic, base_term: &Term, offset: Option<&Term>) -> Fitted<Operand> {
        let base = self.base(base_term, mnemonic.space(Field::Addrspace))?;
        let bits = match base {
            Base::Held(held) => held.shape().bits,
            Base::Symbol(id) => {
                // With no space in the mnemonic, the variable's must be one that could have been written there.
                let space = self.symbols[id].variable().map_or(Space::Generic, |variable| variable.space);
                if !mnemonic.form.slots[0].admits(space.name()) {
                    return Err(self.unexpected(base_term, "an address in another space"));
                }
                space.address_bits()
            }
        };
        Ok(Operand::Memory(base, self.offset(offset, bits)?))
    }

    fn param(&self, mnemonic: &Mnemonic, base: &Term, offset: Option<&Term>, span: Span) -> Fitted<Operand> {
        let (&TermKind::KernelParam(index), Some(kernel)) = (&base.kind, &self.function().kernel) else {
            return Err(self.unexpected(base, "a kernel parameter"));
        };
        let (param, offset) = (&kernel.params[index], self.offset(offset, 32)?);
        let shape = Of::Vector.resolve(mnemonic).shape;
        let (bytes, align) = (shape.total_bits() / 8, shape.alignment());
        match offset {
            Offset::Fixed(at) if at < 0 || at + i64::from(bytes) > param.bytes.into() => {
                let (read, size) = (count(bytes, "byte"), count(param.bytes, "byte"));
                Err(Problem::new(
                    span,
                    format!("reading {read} at {at} is out of bounds: `%{}` has {size}", param.name),
                ))
            }
            Offset::Fixed(at) if at % i64::from(align) != 0 => {
                Err(Problem::new(span, format!("offset {at} is misaligned: this load needs a multiple of {align}")))
            }
            _ => Ok(Operand::Param(index, offset)),
        }
    }

    fn addressable(&self, mnemonic: &Mnemonic, term: &Term) -> Fitted<Operand> {
        let bits = mnemonic.data_type(Field::Type).shape.bits;
        let fits = |id: SymbolId| match &self.symbols[id].item {
            Item::Variable(variable) => variable.space.address_bits() == bits,
            Item::Function(function) => function.kernel.is_none() && bits == 64,
        };
        match term.kind {
            TermKind::Symbol(id) if fits(id) => Ok(Operand::Symbol(id)),
            _ if bits == 32 => Err(self.unexpected(term, "a `.shared` or `.private` variable")),
            _ => Err(self.unexpected(term, "a function, or a `.global` or `.const` variable")),
        }
    }

    /// A register that can be an argument or a result.
    fn passable(&self, term: &Term, wanted: &str) -> Fitted<Held> {
        Self::plain(term).filter(|held| held.shape() != Shape::PREDICATE).ok_or_else(|| self.unexpected(term, wanted))
    }

    fn call(&self, target: &Term, args: &[Term], span: Span) -> Fitted<Call> {
        let callee = if let TermKind::Symbol(id) = target.kind { Some((id, &self.symbols[id])) } else { None };
        let Some((id, symbol @ Symbol { item: Item::Function(Function { signature, kernel: None, .. }), .. })) = callee
        else {
            let target = Base::Held(self.shaped(target, Shape::scalar(64), " or a function")?);
            let args = args.iter().map(|arg| self.passable(arg, "a register")).collect::<Fitted<_>>()?;
            return Ok(Call { target, args });
        };
        let args = if args.len() == signature.params.len() {
            args.iter().zip(&signature.params).map(|(arg, &shape)| self.shaped(arg, shape, "")).collect()
        } else {
            let wanted = count(signature.params.len(), "argument");
            Err(Problem::new(span, format!("`@{}` takes {wanted}, not {}", symbol.name, args.len())))
        };
        Ok(Call {
            target: Base::Symbol(id),
            args: args.map_err(|problem| problem.related(symbol.span, "the function"))?,
        })
    }

    fn returned(&self, term: &Term) -> Fitted<Operand> {
        let shape = self.function().signature.result.expect("only a function with a result gets this form");
        match &term.kind {
            TermKind::Number(literal) => self.immediate(DataType { shape, ..DataType::bits(shape.bits) }, literal),
            _ => self.shaped(term, shape, "").map(Operand::from),
        }
    }
}
