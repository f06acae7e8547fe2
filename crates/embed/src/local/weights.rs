//! Reading tensors from a safetensors file, one at a time.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use half::{bf16, f16};
use rten_simd::SimdOp;
use rten_vecmath::Sum;
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use super::folder::{Folder, WEIGHTS};
use super::matrix::Matrix;
use crate::Result;

const MAX_HEADER_BYTES: u64 = 16 << 20;
/// A model with a head keeps its encoder under the architecture's name.
const PREFIXES: [&str; 3] = ["", "bert.", "roberta."];

pub(super) struct Weights<'a> {
    folder: &'a Folder,
    file: Arc<Mutex<File>>,
    index: Metadata,
    data_start: u64,
}

/// A matrix that stays in its file. The table of a large vocabulary is most of a model, and a text
/// needs only a few of its rows.
pub(super) struct Table {
    file: Arc<Mutex<File>>,
    start: u64,
    precision: Precision,
    rows: usize,
    columns: usize,
}

#[derive(Clone, Copy)]
enum Precision {
    F32,
    F16,
    Bf16,
}

impl<'a> Weights<'a> {
    pub(super) fn open(folder: &'a Folder) -> Result<Self> {
        let mut file = folder.open(WEIGHTS)?;
        let (index, data_start) = read_header(&mut file).map_err(|error| {
            let cause = format!("it is not a whole safetensors file: {error}");
            folder.error(WEIGHTS, cause)
        })?;
        Ok(Self {
            folder,
            file: Arc::new(Mutex::new(file)),
            index,
            data_start,
        })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.index.info(name).is_some()
    }

    pub(super) fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        self.read(name, &[Some(length)])
    }

    /// A matrix of `columns`, and of `rows` if that is given.
    pub(super) fn matrix(&self, name: &str, rows: Option<usize>, columns: usize) -> Result<Matrix> {
        Ok(Matrix::new(
            self.read(name, &[rows, Some(columns)])?,
            columns,
        ))
    }

    pub(super) fn table(&self, name: &str, columns: usize) -> Result<Table> {
        self.find(name, &[None, Some(columns)])
    }

    fn read(&self, name: &str, shape: &[Option<usize>]) -> Result<Vec<f32>> {
        let table = self.find(name, shape)?;
        let mut numbers = Vec::with_capacity(table.rows * table.columns);
        table
            .append(0, table.rows, &mut numbers)
            .map_err(|error| self.folder.error(WEIGHTS, error))?;
        // Quantising would hide such a number. The sum is the quickest way to find one.
        if !Sum::new(&numbers).dispatch().is_finite() {
            let cause = format!("the tensor {name} holds a number that is not finite");
            return Err(self.folder.error(WEIGHTS, cause));
        }
        Ok(numbers)
    }

    fn find(&self, name: &str, shape: &[Option<usize>]) -> Result<Table> {
        let fault = |cause: &str| {
            self.folder
                .error(WEIGHTS, format!("the tensor {name} {cause}"))
        };
        let info = PREFIXES
            .iter()
            .find_map(|prefix| self.index.info(&format!("{prefix}{name}")))
            .ok_or_else(|| fault("is missing"))?;
        let precision = match info.dtype {
            Dtype::F32 => Precision::F32,
            Dtype::F16 => Precision::F16,
            Dtype::BF16 => Precision::Bf16,
            other => return Err(fault(&format!("is {other}, not F32, F16 or BF16"))),
        };
        let fits = info.shape.len() == shape.len()
            && info
                .shape
                .iter()
                .zip(shape)
                .all(|(&size, wanted)| size > 0 && wanted.is_none_or(|wanted| wanted == size));
        match info.shape.split_last() {
            Some((&columns, rows)) if fits => Ok(Table {
                file: Arc::clone(&self.file),
                start: self.data_start + info.data_offsets.0 as u64,
                precision,
                rows: rows.iter().product(),
                columns,
            }),
            _ => Err(fault(&format!(
                "has the shape {:?}, which does not fit config.json",
                info.shape
            ))),
        }
    }
}

impl Table {
    /// Adds `count` rows to `numbers`, starting with row `first`.
    pub(super) fn append(
        &self,
        first: usize,
        count: usize,
        numbers: &mut Vec<f32>,
    ) -> io::Result<()> {
        if first + count > self.rows {
            return Err(io::Error::other(format!(
                "the tokenizer gave the id {first}, and the weights have {} tokens",
                self.rows
            )));
        }
        let row_bytes = match self.precision {
            Precision::F32 => 4 * self.columns,
            Precision::F16 | Precision::Bf16 => 2 * self.columns,
        };
        let mut bytes = vec![0; count * row_bytes];
        {
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(self.start + (first * row_bytes) as u64))?;
            file.read_exact(&mut bytes)?;
        }
        let halves = bytes.as_chunks().0.iter();
        match self.precision {
            Precision::F32 => {
                numbers.extend(bytes.as_chunks().0.iter().map(|&n| f32::from_le_bytes(n)));
            }
            Precision::F16 => numbers.extend(halves.map(|&n| f16::from_le_bytes(n).to_f32())),
            Precision::Bf16 => numbers.extend(halves.map(|&n| bf16::from_le_bytes(n).to_f32())),
        }
        Ok(())
    }
}

/// The index of the tensors, and where their data starts.
fn read_header(file: &mut File) -> io::Result<(Metadata, u64)> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER_BYTES {
        return Err(io::Error::other("it does not start with a header"));
    }
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header)?;
    let index: Metadata = serde_json::from_slice(&header)?;
    let data_start = 8 + length;
    let expected = data_start.saturating_add(index.data_len() as u64);
    let found = file.metadata()?.len();
    if found != expected {
        return Err(io::Error::other(format!(
            "it has {found} bytes, not {expected}"
        )));
    }
    Ok((index, data_start))
}
