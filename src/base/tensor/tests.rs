use std::any::Any;
use std::hash::{BuildHasher, RandomState};
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::{ByOrigin, DType, Encoding, Formula, Tensor};

#[derive(PartialEq)]
struct Times(f64);

impl Formula for Times {
    fn element(&self, _: DType, sources: &[Tensor], index: usize) -> f64 {
        sources[0].get(index) * self.0
    }

    fn is_same_as(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

fn times(source: &Tensor, factor: f64, dtype: DType) -> Tensor {
    Tensor::derive(Box::new(Times(factor)), vec![source.clone()], dtype, source.shape()).unwrap()
}

const TYPES: [DType; 12] = {
    use DType::*;
    [F32, F16, F64, Bool, I8, I16, I32, I64, U8, U16, U32, U64]
};

#[track_caller]
fn assert_indistinguishable(held: &Tensor, wide: &Tensor) {
    assert!(!held.is_wide() && wide.is_wide());
    let hasher = RandomState::new();
    for dtype in TYPES {
        let (held, wide) = (held.cast(dtype), wide.cast(dtype));
        assert_eq!(held, wide);
        assert_eq!(hasher.hash_one(&held), hasher.hash_one(&wide), "{dtype}");
        assert_eq!((held.to_bytes(), held.saturated_words()), (wide.to_bytes(), wide.saturated_words()));
        assert_eq!((held.as_f32(), held.as_i64()), (wide.as_f32(), wide.as_i64()));
    }
}

#[test]
fn narrow_elements_behave_as_wide_ones() {
    let bytes = [0, 1, 0x80, 0xc2, 0xff, 0x7b, 0x34, 0x92];
    use Encoding::*;
    for encoding in [Bool, I8, U8, I16, U16, I32, F16] {
        let shape = [64 / encoding.bits()];
        let wide = Tensor::from_bytes(encoding.dtype(), &shape, &bytes).unwrap();
        assert_indistinguishable(&Tensor::narrow(encoding, &shape, bytes.to_vec()), &wide);
    }
}

#[test]
fn types_that_only_constants_have_are_read() {
    assert_eq!(Tensor::narrow(Encoding::I4, &[3], vec![0x78, 0x0f]).as_i64().unwrap(), [-8, 7, -1]);
    assert_eq!(Tensor::narrow(Encoding::U4, &[3], vec![0x78, 0x0f]).as_i64().unwrap(), [8, 7, 15]);
    assert_eq!(Tensor::narrow(Encoding::Bf16, &[2], vec![0x80, 0x3f, 0x20, 0xc0]).as_f32().unwrap(), [1.0, -2.5]);
}

#[test]
fn deferred_elements_behave_as_wide_ones() {
    let source = Tensor::from_fn(DType::F32, &[4096], |index| index as f64 - 300.0).unwrap();
    for dtype in TYPES.into_iter().filter(|dtype| !matches!(dtype, DType::I64 | DType::U64)) {
        let wide = Tensor::from_fn(dtype, &[4096], |index| source.get(index) * 0.37).unwrap();
        assert_indistinguishable(&times(&source, 0.37, dtype), &wide);
    }
}

#[test]
fn a_deferred_tensor_is_known_by_its_formula_and_sources() {
    let [ones, twos] = [1, 2].map(|byte| Tensor::narrow(Encoding::I8, &[4096], vec![byte; 4096]));
    let key = |source, factor| ByOrigin(times(source, factor, DType::F32));
    assert_eq!(key(&ones, 3.0), key(&ones, 3.0));
    assert_ne!(key(&ones, 3.0), key(&ones, 4.0));
    assert_ne!(key(&ones, 3.0), key(&twos, 3.0));
    assert_eq!(key(&ones, 2.0).0, key(&twos, 1.0).0);
}

#[test]
fn a_long_chain_of_formulas_does_not_nest() {
    let ones = Tensor::narrow(Encoding::I8, &[4096], vec![1; 4096]);
    let last = (0..101).fold(ones, |tensor, _| times(&tensor, -1.0, DType::F32));
    assert!(last.steps() <= 16);
    assert_eq!(last.get(4095), -1.0);
}

const _: fn() = || {
    fn keeps_its_auto_traits<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    keeps_its_auto_traits::<Tensor>();
};
