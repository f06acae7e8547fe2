//! Values in the type that PostgreSQL expects at each placeholder.

use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::database::Value;

type Failure = Box<dyn Error + Sync + Send>;

impl ToSql for Value<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        match (*self, kind) {
            (Self::Null, _) => Ok(IsNull::Yes),
            (Self::Integer(number), &Type::BOOL) => (number != 0).to_sql(kind, out),
            (Self::Integer(number), _) => number.to_sql_checked(kind, out),
            (Self::Real(number), _) => number.to_sql_checked(kind, out),
            (Self::Text(text), &Type::BYTEA) => text.as_bytes().to_sql(kind, out),
            // Only a name that is looked for can hold a NUL here, and no stored name has one.
            (Self::Text(text), _) if text.contains('\0') => Ok(IsNull::Yes),
            (Self::Text(text), _) => text.to_sql_checked(kind, out),
            (Self::Bytes(bytes), _) => bytes.to_sql_checked(kind, out),
            (Self::Vector(vector), _) => {
                pgvector::Vector::from(vector.to_vec()).to_sql_checked(kind, out)
            }
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Result<Self, Failure> {
        Ok(match *kind {
            Type::BOOL => Self::Integer(bool::from_sql(kind, raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::FLOAT8 => Self::Real(f64::from_sql(kind, raw)?),
            Type::TEXT => Self::Text(str::from_utf8(raw)?),
            Type::BYTEA => Self::Bytes(raw),
            _ => return Err(format!("a column has the type {kind}").into()),
        })
    }

    fn from_sql_null(_: &Type) -> Result<Self, Failure> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
