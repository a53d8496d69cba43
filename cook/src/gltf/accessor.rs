//! Checked reading of accessors. An element is read on its own, so using a little of a large one
//! costs little.

use super::json::{self, Document, Int};
use crate::error::{CookError, Result, ensure};

/// A document with its buffers read.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub document: &'a Document,
    pub buffers: &'a [Vec<u8>],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: Int) -> Result<Self> {
        Ok(match code.0 {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(CookError::invalid(format_args!("{code} is no component type"))),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// The value that stands for 1 when normalised.
    pub fn unit(self) -> f64 {
        match self {
            Self::I8 => 127.0,
            Self::U8 => 255.0,
            Self::I16 => 32_767.0,
            Self::U16 => 65_535.0,
            Self::U32 => u32::MAX.into(),
            Self::F32 => 1.0,
        }
    }

    #[inline]
    fn read(self, bytes: &[u8], at: usize) -> f64 {
        match self {
            Self::I8 => (bytes[at] as i8).into(),
            Self::U8 => bytes[at].into(),
            Self::I16 => i16::from_le_bytes(bytes.as_chunks().0[at]).into(),
            Self::U16 => u16::from_le_bytes(bytes.as_chunks().0[at]).into(),
            Self::U32 => u32::from_le_bytes(bytes.as_chunks().0[at]).into(),
            Self::F32 => f32::from_le_bytes(bytes.as_chunks().0[at]).into(),
        }
    }
}

/// Elements at a stride, all known to lie within `bytes`.
#[derive(Clone, Copy)]
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
}

pub struct Accessor<'a> {
    pub count: usize,
    pub width: usize,
    pub component: Component,
    normalized: bool,
    dense: Option<Elements<'a>>,
    /// The elements that are replaced, in order, each with its bytes.
    sparse: Vec<(usize, &'a [u8])>,
}

impl<'a> Data<'a> {
    pub fn view(&self, index: Int) -> Result<&'a [u8]> {
        let view = index.of(&self.document.buffer_views, "buffer view")?;
        let part = || format!("buffer view {index}");
        let buffer =
            view.buffer.of(self.buffers, "buffer").map_err(|error| error.in_part(part()))?;
        let bytes =
            buffer.get(view.byte_offset.0..).and_then(|rest| rest.get(..view.byte_length.0));
        let (which, length) = (view.buffer, buffer.len());
        bytes.ok_or_else(|| {
            CookError::invalid(format_args!(
                "{} runs past the {length} bytes of buffer {which}",
                part()
            ))
        })
    }

    /// An accessor whose elements have one of the given numbers of components.
    pub fn accessor(&self, index: Int, widths: &[usize]) -> Result<Accessor<'a>> {
        let accessor = index.of(&self.document.accessors, "accessor")?;
        self.open(accessor, widths).map_err(|error| error.in_part(format_args!("accessor {index}")))
    }

    fn open(&self, accessor: &json::Accessor, widths: &[usize]) -> Result<Accessor<'a>> {
        const SHAPES: [(&str, usize); 5] =
            [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let width = SHAPES.iter().find(|it| it.0 == accessor.shape).map_or(0, |it| it.1);
        ensure!(
            widths.contains(&width),
            "its type is {}, where {} is needed",
            accessor.shape,
            SHAPES.iter().find(|it| it.1 == widths[0]).map_or("", |it| it.0)
        );
        let (component, count) = (Component::from_code(accessor.component_type)?, accessor.count.0);
        let size = component.size() * width;
        let dense =
            accessor.buffer_view.map(|view| self.elements(view, accessor.byte_offset, count, size));

        let mut sparse = Vec::new();
        if let Some(json::Sparse { count: Int(replaced), indices, values }) =
            accessor.sparse.as_deref()
        {
            let kind = Component::from_code(indices.component_type)?;
            ensure!(kind.is_unsigned(), "its sparse indices are not unsigned integers");
            let indices =
                self.elements(indices.buffer_view, indices.byte_offset, *replaced, kind.size())?;
            let values = self.elements(values.buffer_view, values.byte_offset, *replaced, size)?;
            for at in 0..*replaced {
                let element = kind.read(&indices.bytes[at * indices.stride..], 0) as usize;
                ensure!(element < count, "sparse index {element} is past its {count} elements");
                sparse.push((element, &values.bytes[at * values.stride..]));
            }
            sparse.sort_by_key(|(element, _)| *element);
        }
        Ok(Accessor {
            count,
            width,
            component,
            normalized: accessor.normalized,
            dense: dense.transpose()?,
            sparse,
        })
    }

    fn elements(
        &self,
        index: Int,
        Int(offset): Int,
        count: usize,
        size: usize,
    ) -> Result<Elements<'a>> {
        let view = self.view(index)?;
        let stride = self.document.buffer_views[index.0].byte_stride.filter(|stride| stride.0 != 0);
        let stride = stride.map_or(size, |stride| stride.0);
        ensure!(
            stride >= size,
            "the stride of buffer view {index} is {stride}, less than an element's {size} bytes"
        );
        let needed =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        match view.get(offset..).and_then(|rest| rest.get(..needed)) {
            Some(bytes) => Ok(Elements { bytes, stride }),
            None => Err(CookError::invalid(format_args!(
                "its {count} elements run past the {} bytes of buffer view {index}",
                view.len()
            ))),
        }
    }
}

impl<'a> Accessor<'a> {
    /// Over elements that lie side by side.
    pub fn packed(bytes: &'a [u8], component: Component, width: usize, normalized: bool) -> Self {
        let stride = component.size() * width;
        let (count, dense) = (bytes.len() / stride, Some(Elements { bytes, stride }));
        Self { count, width, component, normalized, dense, sparse: Vec::new() }
    }

    /// The stored numbers of element `at`, which is below `count`. Components past its width are 0.
    #[inline]
    pub fn raw<const N: usize>(&self, at: usize) -> [f64; N] {
        let bytes =
            match (self.sparse.binary_search_by_key(&at, |(element, _)| *element), self.dense) {
                (Ok(found), _) => self.sparse[found].1,
                (_, Some(dense)) => &dense.bytes[at * dense.stride..],
                (_, None) => return [0.0; N],
            };
        std::array::from_fn(
            |lane| if lane < self.width { self.component.read(bytes, lane) } else { 0.0 },
        )
    }

    /// As `raw`, but scaled if the accessor is normalised.
    #[inline]
    pub fn get<const N: usize>(&self, at: usize) -> [f64; N] {
        let raw = self.raw(at);
        if !self.normalized || self.component == Component::F32 {
            return raw;
        }
        raw.map(|value| (value / self.component.unit()).max(-1.0))
    }

    pub fn gather<const N: usize>(&self, elements: &[u32]) -> Vec<[f32; N]> {
        elements.iter().map(|&at| self.get(at as usize).map(|value| value as f32)).collect()
    }
}
