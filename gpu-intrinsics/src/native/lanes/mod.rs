use super::Start;
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    Baseline,
    Avx2,
    Avx512,
}
impl Isa {
    pub const ALL: [Isa; 3] = [Isa::Baseline, Isa::Avx2, Isa::Avx512];
    pub fn is_available(self) -> bool {
        self != Isa::Avx512
    }
}
pub const fn starts<E: crate::form::Entry>() -> [Start; 3] {
    [super::thread::start::<E>; 3]
}
pub fn tile(_: crate::Dim3) -> [usize; 2] {
    [1, 1]
}
