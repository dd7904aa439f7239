//! Gives each element of a signature its rows and columns. Stages that two compilers have built must agree on them.

use std::cmp::Reverse;

use chiaro_direct3d::{Interpolation, Port};

use crate::semantic::Treatment;
use crate::signature::Element;
use crate::{Fault, Options, Result};

const ROWS: u32 = 32;
pub const MOST_ELEMENTS: usize = 4 * 4 * ROWS as usize;

/// Which neighbours an element that may be indexed goes on in.
const ABOVE: u8 = 1;
const BELOW: u8 = 2;

pub fn overflow(port: &Port) -> Fault {
    Fault::at(
        port.span,
        format!("`{}` does not fit: a signature has {ROWS} rows, and two for clip and cull distances", port.semantic),
    )
}

/// What packing knows of an element.
#[derive(Clone, Copy)]
struct Piece {
    rows: u32,
    columns: u32,
    treatment: Treatment,
    interpolation: Interpolation,
    is_narrow: bool,
}

#[derive(Clone, Copy, Default)]
struct Row {
    cells: [Option<Treatment>; 4],
    style: Option<(Interpolation, bool)>,
    indexing: u8,
    /// No element that may be indexed can join it any more.
    is_fixed: bool,
}

impl Piece {
    fn indexing(self, row: u32) -> u8 {
        (if row > 0 { ABOVE } else { 0 }) | if row + 1 < self.rows { BELOW } else { 0 }
    }

    fn is_system(self) -> bool {
        matches!(self.treatment, Treatment::System | Treatment::Generated)
    }

    /// Its place in the order from left to right.
    fn rank(treatment: Treatment) -> Treatment {
        if treatment == Treatment::Distance { Treatment::System } else { treatment }
    }
}

struct Grid(Vec<Row>);

impl Grid {
    fn new(rows: u32) -> Self {
        Self(vec![Row::default(); rows as usize])
    }

    fn fits(&self, piece: Piece, top: u32, left: u32) -> bool {
        let fits_row = |(index, row): (u32, &Row)| {
            let (own, rank) = (piece.indexing(index), Piece::rank(piece.treatment));
            let is_in_order = (0..).zip(row.cells).all(|(column, cell)| match cell.map(Piece::rank) {
                None => true,
                Some(other) if column < left => other <= rank,
                Some(other) => column >= left + piece.columns && other >= rank,
            });
            let disturbs = row.indexing != 0 && piece.is_system()
                || row.is_fixed && own & !row.indexing != 0
                || piece.treatment == Treatment::Tessellation && row.indexing & !own != 0;
            is_in_order && !disturbs && row.style.is_none_or(|style| style == (piece.interpolation, piece.is_narrow))
        };
        let rows = self.0.get(top as usize..).and_then(|rows| rows.get(..piece.rows as usize));
        left + piece.columns <= 4 && rows.is_some_and(|rows| (0..).zip(rows).all(fits_row))
    }

    fn put(&mut self, piece: Piece, (top, left): (u32, u32)) -> Option<(u32, u32)> {
        self.fits(piece, top, left).then_some(())?;
        for (index, row) in (0..piece.rows).zip(&mut self.0[top as usize..]) {
            row.cells[left as usize..][..piece.columns as usize].fill(Some(piece.treatment));
            row.style = Some((piece.interpolation, piece.is_narrow));
            row.indexing |= piece.indexing(index);
            row.is_fixed |= piece.is_system() || piece.treatment == Treatment::Tessellation;
        }
        Some((top, left))
    }

    /// At the first place where it fits.
    fn add(&mut self, piece: Piece) -> Option<(u32, u32)> {
        let first = if piece.treatment == Treatment::Tessellation && piece.rows > 1 { 3 } else { 0 };
        (0..ROWS).flat_map(|top| (first..4).map(move |left| (top, left))).find_map(|place| self.put(piece, place))
    }
}

/// The input assembler gives each element rows of its own.
pub fn pack(elements: &mut [Element], is_assembled: bool, options: &Options) -> Result {
    let piece_of = |Element { port, treatment, .. }: &Element| Piece {
        rows: port.rows,
        columns: port.columns,
        treatment: *treatment,
        interpolation: port.interpolation,
        is_narrow: options.has_16_bit_types && port.component.bits() == 16,
    };
    for stream in 0..4 {
        let is_packed =
            |element: &&mut Element| element.port.stream == stream && element.treatment <= Treatment::Target;
        let mut elements: Vec<_> =
            elements.iter_mut().filter(is_packed).map(|element| (piece_of(element), &mut element.port)).collect();
        if options.packs_tightly && !is_assembled {
            elements.sort_by_key(|&(piece, _)| {
                (tight_rank(piece), piece.interpolation, Reverse((piece.rows, piece.columns)))
            });
        }
        elements.sort_by_key(|(_, port)| port.place.is_none());
        // Distances are packed among themselves, into rows that the others keep out of.
        let (mut grid, mut distances, mut distance_rows) = (Grid::new(ROWS), Grid::new(2), Vec::new());
        let is_distance = |piece: &&(Piece, _)| piece.0.treatment == Treatment::Distance;
        let has_tall_distance = elements.iter().filter(is_distance).any(|(piece, _)| piece.rows > 1);
        let mut whole = Grid::new(2);
        elements.iter().filter(is_distance).for_each(|&(piece, _)| _ = whole.add(piece));
        for (piece, port) in elements {
            let place = match (port.place, piece.treatment) {
                (Some(place), _) => grid.put(piece, place),
                (_, Treatment::Target) => Some((port.index, 0)),
                _ if is_assembled => grid.add(Piece { columns: 4, ..piece }),
                (_, Treatment::Distance) => distances.add(piece).and_then(|(row, column)| {
                    while distance_rows.len() <= row as usize {
                        let used = whole.0[distance_rows.len()].cells.iter().flatten().count() as u32;
                        let (rows, columns) =
                            if has_tall_distance { (2, 4) } else { (1, if options.packs_tightly { used } else { 4 }) };
                        let (top, left) = grid.add(Piece { rows, columns, ..piece })?;
                        distance_rows.extend((top..top + rows).map(|row| (row, left)));
                    }
                    Some((distance_rows[row as usize].0, distance_rows[row as usize].1 + column))
                }),
                _ => grid.add(piece),
            };
            port.place = Some(place.ok_or_else(|| overflow(port))?);
        }
    }
    Ok(())
}

fn tight_rank(piece: Piece) -> u32 {
    match piece.treatment {
        Treatment::Arbitrary | Treatment::System if piece.columns == 4 => 0,
        Treatment::Tessellation if piece.rows > 1 => 1,
        Treatment::Arbitrary => 2,
        Treatment::System | Treatment::Tessellation => 3,
        Treatment::Distance => 4,
        _ => 5,
    }
}
