//! Values on their way into a statement and out of a row.

use ctxmem_message::{LocalTime, Message};
use ctxmem_recall::Entry;
use jiff::Timestamp;

use crate::records::vectors::UnitVector;
use crate::{
    Action, Error, Kind, MemoryId, Metadata, RequestOutcome, RequestSource, RequestUsage, Result,
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Vector(&'a [f32]),
}

/// A time as text of a fixed width, so that it sorts.
pub(crate) fn stamp(time: Timestamp) -> String {
    format!("{time:.9}")
}

/// What a placeholder takes.
pub(crate) trait Bind {
    fn value(&self) -> Value<'_>;
}

/// What a column gives.
pub(crate) trait Column<'a>: Sized {
    fn read(value: Value<'a>) -> Result<Self>;
}

/// The values of a statement's placeholders.
pub(crate) trait Params {
    fn values(&self) -> Vec<Value<'_>>;
}

macro_rules! bind {
    ($($kind:ty: $own:ident => $value:expr;)*) => {$(
        impl Bind for $kind {
            fn value(&self) -> Value<'_> {
                let $own = self;
                $value
            }
        }
    )*};
}

// Large numbers saturate: `usize::MAX` is a limit that means "all", and no row has such an id.
bind! {
    Value<'_>: value => *value;
    bool: flag => Value::Integer(i64::from(*flag));
    u32: number => Value::Integer(i64::from(*number));
    i64: number => Value::Integer(*number);
    u64: number => Value::Integer(i64::try_from(*number).unwrap_or(i64::MAX));
    usize: number => Value::Integer(i64::try_from(*number).unwrap_or(i64::MAX));
    MemoryId: id => Value::Integer(i64::try_from(id.get()).unwrap_or(i64::MAX));
    Kind: kind => Value::Text(kind.into());
    Action: action => Value::Text(action.into());
    RequestSource: source => Value::Text(source.into());
    RequestOutcome: outcome => Value::Text(outcome.into());
    UnitVector: vector => Value::Vector(vector.as_slice());
    f32: number => Value::Real(f64::from(*number));
    str: text => Value::Text(text);
    String: text => Value::Text(text);
    [u8]: bytes => Value::Bytes(bytes);
    Vec<u8>: bytes => Value::Bytes(bytes);
    [u8; 8]: bytes => Value::Bytes(bytes);
    [u8; 16]: bytes => Value::Bytes(bytes);
}

impl<T: Bind + ?Sized> Bind for &T {
    fn value(&self) -> Value<'_> {
        (**self).value()
    }
}

impl<T: Bind> Bind for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, Bind::value)
    }
}

macro_rules! column {
    ($($kind:ty: $($form:pat => $read:expr),+;)*) => {$(
        impl<'a> Column<'a> for $kind {
            fn read(value: Value<'a>) -> Result<Self> {
                let read = match value {
                    $($form => $read,)+
                    _ => None,
                };
                read.ok_or_else(|| Error::damaged("a column holds the wrong kind of value"))
            }
        }
    )*};
}

column! {
    bool: Value::Integer(number) => Some(number != 0);
    u32: Value::Integer(number) => number.try_into().ok();
    i64: Value::Integer(number) => Some(number);
    u64: Value::Integer(number) => number.try_into().ok();
    usize: Value::Integer(number) => number.try_into().ok();
    MemoryId: Value::Integer(number) => number.try_into().ok().map(MemoryId::new);
    f32: Value::Real(number) => Some(number as f32);
    // PostgreSQL's text cannot hold a NUL, so there the user's words are bytes.
    &'a str: Value::Text(text) => Some(text), Value::Bytes(bytes) => str::from_utf8(bytes).ok();
    &'a [u8]: Value::Bytes(bytes) => Some(bytes);
    Vec<u8>: Value::Bytes(bytes) => Some(bytes.to_vec());
    u128: Value::Bytes(bytes) => bytes.try_into().ok().map(u128::from_be_bytes);
    Timestamp: Value::Text(text) => text.parse().ok();
    LocalTime: Value::Text(text) => text.parse().ok();
    Kind: Value::Text(text) => text.parse().ok();
    Action: Value::Text(text) => text.parse().ok();
    RequestSource: Value::Text(text) => text.parse().ok();
    RequestOutcome: Value::Text(text) => text.parse().ok();
    RequestUsage: Value::Text(text) => serde_json::from_str(text).ok();
}

impl Column<'_> for String {
    fn read(value: Value<'_>) -> Result<Self> {
        <&str>::read(value).map(str::to_owned)
    }
}

impl Column<'_> for Message {
    fn read(value: Value<'_>) -> Result<Self> {
        serde_json::from_str(<&str>::read(value)?)
            .map_err(|cause| Error::damaged(format_args!("a message cannot be read: {cause}")))
    }
}

impl Column<'_> for Metadata {
    fn read(value: Value<'_>) -> Result<Self> {
        serde_json::from_str(<&str>::read(value)?).map_err(Error::damaged)
    }
}

impl Column<'_> for Entry {
    fn read(value: Value<'_>) -> Result<Self> {
        Self::from_bytes(<&[u8]>::read(value)?).map_err(Error::damaged)
    }
}

impl<'a, T: Column<'a>> Column<'a> for Option<T> {
    fn read(value: Value<'a>) -> Result<Self> {
        match value {
            Value::Null => Ok(None),
            value => T::read(value).map(Some),
        }
    }
}

impl<T: Bind, const N: usize> Params for [T; N] {
    fn values(&self) -> Vec<Value<'_>> {
        self.iter().map(Bind::value).collect()
    }
}

impl Params for Vec<Value<'_>> {
    fn values(&self) -> Vec<Value<'_>> {
        self.clone()
    }
}

impl Params for () {
    fn values(&self) -> Vec<Value<'_>> {
        Vec::new()
    }
}

/// For a tuple of this length, and of every shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Bind, $($rest: Bind),*> Params for ($first, $($rest),*) {
            #[allow(non_snake_case, reason = "each value is named for its type")]
            fn values(&self) -> Vec<Value<'_>> {
                let ($first, $($rest),*) = self;
                vec![$first.value(), $($rest.value()),*]
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S);
