//! Builders that assemble vectors from lanes and split them into registers.

use mcc_ir::{Build, Builder, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use crate::Target;

/// The mask of a shuffle.
pub type Mask = SmallVec<i32, 16>;

/// One lane of a vector, one member of a pair, or a scalar (lane 0).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Lane {
    pub value: Value,
    pub index: u32,
}

/// Register number `index`, of type `ty`, of a vector.
pub fn register_of(builder: &mut Builder<'_>, whole: Value, ty: Type, index: u32) -> Value {
    if builder.ty(whole) == ty {
        return whole;
    }
    if !ty.is_scalable() {
        let lanes = (index * ty.lanes()..).take(ty.lanes() as usize).map(|index| Lane { value: whole, index });
        return assemble(builder, &lanes.collect::<SmallVec<Lane, 16>>());
    }
    builder.emit(Operation::new(Opcode::ExtractVector, ty).with_payload(index * ty.lanes()), &[whole])
}

/// A power of two of vectors of one type, end to end.
pub fn concatenate(builder: &mut Builder<'_>, vectors: &[Value]) -> Value {
    let part = builder.ty(vectors[0]);
    if !part.is_scalable() {
        let lanes = vectors.iter().flat_map(|&value| (0..part.lanes()).map(move |index| Lane { value, index }));
        return assemble(builder, &lanes.collect::<SmallVec<Lane, 16>>());
    }
    if let [only] = vectors {
        return *only;
    }
    let ty = part.with_lanes(part.lanes() * vectors.len() as u32);
    let poison = builder.function.poison(ty);
    (0..).zip(vectors).fold(poison, |whole, (index, &vector)| {
        builder.emit(Operation::new(Opcode::InsertVector, ty).with_payload(index * part.lanes()), &[whole, vector])
    })
}

/// The vector of these lanes of fixed vectors.
pub fn assemble(builder: &mut Builder<'_>, lanes: &[Lane]) -> Value {
    let first = lanes[0].value;
    let ty = builder.ty(first);
    let second = lanes.iter().map(|lane| lane.value).find(|&value| value != first);
    if lanes.iter().all(|lane| lane.value == first || Some(lane.value) == second && builder.ty(lane.value) == ty) {
        let mask: Mask =
            lanes.iter().map(|lane| (lane.index + u32::from(lane.value != first) * ty.lanes()) as i32).collect();
        return match second {
            Some(second) => builder.shuffle(first, second, &mask),
            None => permute(builder, first, mask),
        };
    }
    if lanes.len() > 2 && lanes.len().is_multiple_of(2) {
        let (low, high) = lanes.split_at(lanes.len() / 2);
        let halves = [assemble(builder, low), assemble(builder, high)];
        return concatenate(builder, &halves);
    }
    let poison = builder.function.poison(ty.vector(lanes.len() as u32));
    (0..).zip(lanes).fold(poison, |vector, (index, &lane)| {
        let scalar = extract(builder, lane, ty.element());
        builder.insert_lane(vector, index, scalar)
    })
}

/// A shuffle of one vector. If all the lanes lie in one of its registers, that is taken out first.
fn permute(builder: &mut Builder<'_>, mut vector: Value, mut mask: Mask) -> Value {
    let ty = builder.ty(vector);
    let per_register = (Target::VECTOR_BITS / ty.bits().max(8)) as i32;
    let start = mask[0] / per_register * per_register;
    let register = start..start + per_register;
    let mut masks: SmallVec<Mask, 2> = SmallVec::new();
    if register.end <= ty.lanes() as i32 && mask.iter().all(|lane| register.contains(lane)) {
        mask.iter_mut().for_each(|lane| *lane -= start);
        masks.push(register.collect());
    }
    masks.push(mask);
    for mask in masks {
        if !mask.iter().copied().eq(0..builder.ty(vector).lanes() as i32) {
            let poison = builder.function.poison(builder.ty(vector));
            vector = builder.shuffle(vector, poison, &mask);
        }
    }
    vector
}

/// The scalar, of type `element`, in a lane.
pub fn extract(builder: &mut Builder<'_>, Lane { value, index }: Lane, element: Type) -> Value {
    match builder.ty(value) {
        ty if ty.is_compound() => builder.extract_value(value, index, element),
        ty if ty.is_vector() => builder.extract_lane(value, index),
        _ => value,
    }
}
