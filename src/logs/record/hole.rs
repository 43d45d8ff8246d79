//! The parts of a line that vary between lines of one shape.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Hole {
    /// The inside of a JSON string.
    String,
    /// A JSON number or word.
    Scalar,
    /// Text with no control character, and none of the scan's needles.
    Plain,
    /// Text with no space or control character, which starts with no quote. If it is empty, it is null.
    Word,
    /// A JSON object or array, whatever it holds.
    Nested,
    /// Has no bytes: the one before it starts a wanted object or array.
    Opens,
    /// Has no bytes: it ends that object or array.
    Closes,
    /// Has no bytes: the fixed text is longer than a window.
    Nothing,
    /// The line is over.
    End,
}

/// A hole in a line, and the slot of its field.
pub type Placed = (Range<usize>, Hole, usize);
